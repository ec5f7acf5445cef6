import { describe, expect, it } from "vitest";
import { HOUR, systemClock } from "../../src/base/clock.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import * as onDiscord from "../discord/support.ts";
import { OPEN, run } from "../docking/running.ts";
import * as onSlack from "../slack/support.ts";
import { eventually } from "../support/waiting.ts";
import { newDatabase, serverUrl } from "./support.ts";

const SETTINGS = { agent: ({ text }) => `re: ${text}`, config: { session: { reset: { mode: "none" } } } };

describe.skipIf(!serverUrl)("two gateways that start after downtime", () => {
  it.each([
    ["Discord", "built", onDiscord],
    ["Slack", "socket", onSlack],
    ["Slack", "http", onSlack],
  ])("answer what %s (%s) missed once and in order, though one stops midway", async (_, mode, platform) => {
    const { ANN, startRig, adapterFor } = platform;
    const [url, rig] = await Promise.all([newDatabase(), startRig()]);
    const start = async (clock = systemClock) =>
      run(await adapterFor(mode, rig, OPEN), { ...SETTINGS, clock, store: postgresStore({ url }) });
    const earlier = await start({ ...systemClock, now: () => Date.now() - HOUR });
    if (platform === onDiscord) await onDiscord.online(rig);
    rig.dm(ANN, "hello", { at: Date.now() - HOUR });
    await rig.next();
    await earlier.gateway.close();

    const missed = Array.from({ length: 30 }, (_, n) => `missed ${n}`);
    for (const [n, text] of missed.entries()) rig.dm(ANN, text, { lost: true, at: Date.now() - HOUR / 2 + n * 5000 });
    const [first, second] = await Promise.all([start(), start()]);
    await eventually(() => expect(rig.sent.length).toBeGreaterThan(5));
    const stores = (hawser) => hawser.receipts.includes("stored");
    const [stopped, other] = stores(first) ? [first, second] : [second, first];
    await stopped.gateway.close();
    await eventually(() => expect(other.received.map(({ text }) => text)).toEqual(expect.arrayContaining(missed)));
    await eventually(() => expect(rig.sent.at(-1).text).toBe("re: missed 29"));
    await other.gateway.close();
    expect(rig.sent.map(({ text }) => text)).toEqual(["hello", ...missed].map((text) => `re: ${text}`));
  });
});
