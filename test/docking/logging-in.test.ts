import { expect, it, onTestFinished } from "vitest";
import { createGateway, memoryStore } from "../../src/index.ts";
import { FakeChannel, FakeClock } from "../../src/testing/index.ts";
import { silentLogger } from "../support/loggers.mjs";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { gate, OPEN } from "./running.ts";

/** Asks on Telegram for a dock to a Discord bot whose login has not ended, as after a restart. */
async function dockDuring(login: Promise<void>) {
  const clock = new FakeClock();
  const config = { session: { identityLinks: { alice: ["telegram:1", "discord:2"] } } };
  const settings = {
    config,
    clock,
    logger: silentLogger,
    store: memoryStore(),
    stateDir: tempDir(),
    api: false,
  } as const;
  const gateway = createGateway({ agent: () => "hi", ...settings });
  onTestFinished(() => gateway.close({ drainMs: 0 }));
  const [telegram, discord] = [new FakeChannel("telegram", OPEN), new FakeChannel("discord", OPEN)];
  discord.listen = () => login;
  void gateway.connect(discord);
  await gateway.connect(telegram);
  await telegram.deliver({ text: "/dock-discord", origin: { chatType: "direct", peerId: "1", chatId: "1" } });
  // Another person's command is behind it, so by its answer the dock has been looked at.
  await telegram.deliver({ text: "/dock-nowhere", origin: { chatType: "direct", peerId: "9", chatId: "9" } });
  await telegram.until(() => telegram.messages.find(({ to }) => to.peerId === "9"));
  const answers = () => telegram.messages.filter(({ to }) => to.peerId === "1").map(({ text }) => text);
  expect([answers(), discord.messages]).toEqual([[], []]);
  return { clock, answers };
}

it("waits for a bot that is still logging in, and then docks", async () => {
  const login = gate();
  const { answers } = await dockDuring(login.opened);
  login.open();
  await eventually(() => expect(answers()).toEqual([expect.stringContaining("Docked")]));
});

it("refuses once that login fails", async () => {
  const login = gate();
  const { answers } = await dockDuring(login.opened.then(() => Promise.reject(new Error("No route"))));
  login.open();
  await eventually(() => expect(answers()).toEqual([expect.stringContaining("not connected")]));
});

it("refuses once that login has taken ten seconds", async () => {
  const { answers, clock } = await dockDuring(new Promise(() => {}));
  await clock.advance("10s");
  await eventually(() => expect(answers()).toEqual([expect.stringContaining("not connected")]));
});
