import { describe, expect, it } from "vitest";
import { chatSdk } from "../../adapters/chat-sdk/index.ts";
import { WEBHOOK_URL } from "../rig/chat-sdk/platform.mjs";
import { eventually } from "../support/waiting.ts";
import { bridged, PLATFORMS, serve, startRig } from "./support.ts";

describe.each(PLATFORMS)("Chat SDK's %s adapter, with a gateway,", (platform) => {
  it("answers all of a burst of five, in one session", async () => {
    const { rig, ann, turns, texts } = await serve(platform);
    const burst = ["one", "two", "three", "four", "five"];
    expect(await Promise.all(burst.map((text) => rig.dm(ann, text)))).toEqual([200, 200, 200, 200, 200]);
    await eventually(() => expect(texts().sort()).toEqual(burst.map((text) => `re: ${text}`).sort()));
    expect(new Set(turns.map(({ session }) => session.id)).size).toBe(1);
  });

  it("answers a redelivery once, even after a restart", async () => {
    const { rig, ann, texts, gateway, start } = await serve(platform);
    await rig.dm(ann, "once");
    expect(await rig.redeliver()).toBe(200);
    await rig.next();
    await gateway.close();
    expect(await rig.redeliver()).toBe(503);
    await start();
    expect(await rig.redeliver()).toBe(200);
    await rig.dm(ann, "next");
    await eventually(() => expect(texts()).toEqual(["re: once", "re: next"]));
  });

  it("refuses a wrong signature, and stores nothing", async () => {
    const { rig, ann, texts, store } = await serve(platform);
    expect(await rig.dm(ann, "forged", { forged: true })).toBe(401);
    expect(await store.seen()).toEqual([]);
    await rig.dm(ann, "genuine");
    await eventually(() => expect(texts()).toEqual(["re: genuine"]));
  });

  it("answers 503 while the disk is full, and takes the redelivery", async () => {
    const { rig, ann, texts, disk, logged } = await serve(platform);
    disk.isFull = true;
    expect(await rig.dm(ann, "kept")).toBe(503);
    expect(await Promise.all([rig.redeliver(), rig.redeliver()])).toEqual([503, 503]);
    expect(logged.join()).toContain("ENOSPC");
    disk.isFull = false;
    expect(await rig.redeliver()).toBe(200);
    await eventually(() => expect(texts()).toEqual(["re: kept"]));
  });

  it("waits out a 429, longer each time, and keeps the order", async () => {
    const { rig, ann, texts, clock } = await serve(platform);
    const waits: number[] = [];
    const after = clock.after.bind(clock);
    clock.after = (ms, action) => (waits.push(ms), after(ms, action));
    for (const _ of [1, 2]) rig.fail("rate-limit");
    await rig.dm(ann, "first");
    await rig.dm(ann, "second");
    for (const [index, wait] of [1000, 2000].entries()) {
      await eventually(() => expect([rig.tries.length, waits.includes(wait)]).toEqual([index + 1, true]));
      await clock.advance(wait - 1);
      expect(rig.tries).toHaveLength(index + 1);
      await clock.advance(1);
    }
    await eventually(() => expect(texts()).toEqual(["re: first", "re: second"]));
  });

  it("keeps a reply while its token is refused", async () => {
    const { rig, ann, texts, clock, logged } = await serve(platform);
    rig.fail("bad-login");
    await rig.dm(ann, "hello");
    await eventually(() => expect(logged.join()).toContain("will be tried again"));
    await clock.advance("1s");
    await eventually(() => expect(texts()).toEqual(["re: hello"]));
  });

  it("pairs a stranger, and takes its policy from the config", async () => {
    const { users } = await startRig(platform);
    const config = { channels: { [platform]: { allowFrom: [users.ann] } } };
    const { rig, ann, bob, turns } = await serve(platform, { config, options: { dmPolicy: undefined } });
    await rig.dm(bob, "hello");
    expect(await rig.next()).toMatchObject({ to: bob, text: expect.stringMatching(/pairing/i) });
    await rig.dm(ann, "/whoami");
    expect(await rig.next()).toMatchObject({ to: ann, text: expect.stringContaining(`${platform}:${ann}`) });
    expect(turns).toEqual([]);
  });

  it("keeps no note of a person who is forgotten", async () => {
    const { rig, ann, bob, gateway, store } = await serve(platform);
    for (const user of [ann, bob]) await rig.dm(user, "hello").then(() => rig.next());
    await gateway.forget(`${platform}:${ann}`);
    const kept = JSON.stringify([store.recordTables().map((name) => [...store.records(name)]), await store.seen()]);
    expect([kept.includes(ann), kept.includes(bob)]).toEqual([false, true]);
  });

  it("leaves brackets alone, and keeps its secrets out of replies", async () => {
    const { rig, ann } = await serve(platform, { agent: ({ text }) => text });
    const secret = rig.config.accessToken ?? rig.config.authToken;
    await rig.dm(ann, `Try /new [model] ${secret ?? ""}`);
    expect((await rig.next()).text).toBe(`Try /new [model]${secret ? " [secret]" : ""}`);
  });

  it("offers buttons, or what to type", async () => {
    const send = `Yes, ${"and more besides, ".repeat(20)}please`;
    const agent = ({ text }) =>
      text === "ask" ? { text: "Go on?", buttons: [{ label: "Yes", send }] } : `re: ${text}`;
    const { rig, ann } = await serve(platform, { agent });
    await rig.dm(ann, "ask");
    const { text, buttons } = await rig.next();
    if (platform === "twilio") return expect([text, buttons]).toEqual([expect.stringContaining(send), undefined]);
    await rig.press(ann, "Yes");
    await rig.redeliver();
    await rig.dm(ann, "end");
    await eventually(() => expect(rig.sent.map((each) => each.text)).toEqual(["Go on?", `re: ${send}`, "re: end"]));
  });
});

it("answers 503 until it is connected, and 413 to a huge body", async () => {
  const rig = await startRig("twilio");
  await bridged("twilio", rig);
  expect(await rig.dm(rig.users.ann, "early")).toBe(503);
  const { channel } = await serve("twilio");
  const huge = new Request(WEBHOOK_URL, { method: "POST", body: "x".repeat(5 * 2 ** 20) });
  expect((await channel.webhook(huge)).status).toBe(413);
});

it("says what it expects when it is given something else", () => {
  expect(() => chatSdk((() => {}) as any)).toThrow("takes a Chat SDK adapter");
});
