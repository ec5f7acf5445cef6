import { describe, expect, it } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { slack } from "../../adapters/slack/index.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import * as onDiscord from "./support.ts";
import { newDatabase, serverUrl } from "../postgres/support.ts";
import * as onSlack from "../slack/support.ts";
import { OPEN, run } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";

describe.skipIf(!serverUrl)("two gateways on one database", () => {
  it.each([
    ["Discord", discord, onDiscord],
    ["Slack", slack, onSlack],
  ])("hold one socket to %s, which the second takes over", async (_, adapter: any, { startRig, ANN }) => {
    const [url, rig] = [await newDatabase(), await startRig()];
    const start = () => run(adapter({ ...rig.config, ...OPEN }), { store: postgresStore({ url }) });
    const first = await start();
    await eventually(() => expect(rig.connected()).toBe(1));
    const second = await start();
    rig.dm(ANN, "one");
    expect((await rig.next()).text).toBe("heard one");
    expect([rig.connected(), second.receipts]).toEqual([1, []]);

    await first.gateway.close();
    // Sent again until it arrives, since Discord keeps nothing for a bot that has no socket.
    rig.dm(ANN, "two");
    await eventually(() => (rig.repeat(), expect(second.receipts).toContain("stored")));
    expect((await rig.next()).text).toBe("heard one two");
    await eventually(() => expect(rig.connected()).toBe(1));
  });
});
