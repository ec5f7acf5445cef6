import { expect, it, onTestFinished } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { pause, systemClock } from "../../src/base/clock.ts";
import { standby } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { ANN, online, startRig } from "./support.ts";

async function standingBy() {
  const rig = await startRig();
  const adapter = discord(rig.config);
  const host = standby();
  await adapter.listen(host);
  onTestFinished(() => adapter.close?.());
  return { rig, adapter, host };
}

it("sends to a user who has never written, from a gateway that holds no socket", async () => {
  const { rig, adapter } = await standingBy();
  const to = { channel: "discord", accountId: "default", chatType: "direct", peerId: ANN } as const;
  await adapter.send(to, { text: "hello", plain: false, nonce: "1" });
  expect(rig.sent).toMatchObject([{ to: ANN, text: "hello" }]);
  expect([adapter.botId, rig.sockets()]).toEqual([rig.botUserId, 0]);
});

it("gives the socket up and takes it again", async () => {
  const { rig, host } = await standingBy();
  for (const text of ["one", "two"]) {
    const stop = host.lead();
    await online(rig);
    rig.dm(ANN, text);
    await eventually(() => expect(host.received.at(-1)?.text).toBe(text));
    await stop();
    await eventually(() => expect(rig.sockets()).toBe(0));
  }
  expect(host.received).toHaveLength(2);
});

it.each(["while logging in", "between two connections"])("leaves no socket when stopped %s", async (moment) => {
  const { rig, host } = await standingBy();
  const stop = host.lead();
  if (moment === "between two connections") {
    await online(rig);
    rig.drop();
    await online(rig, 0);
  }
  await stop();
  // What must not happen has no event to wait for. discord.js reconnects after half a second.
  await pause(systemClock, 800);
  await eventually(() => expect(rig.sockets()).toBe(0));
});
