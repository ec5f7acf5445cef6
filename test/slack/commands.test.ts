import { describe, expect, it, vi } from "vitest";
import { slack, slackManifest } from "../../adapters/slack/index.ts";
import { storeBeforeAck } from "../../adapters/slack/store-before-ack.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { gate, MODELS, OPEN, run } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { adapterFor, ANN, BOB, hostApp, MODES, ROOM, serve, startRig } from "./support.ts";

describe.each(MODES)("Slack commands, %s", (mode) => {
  it("a native /hawser new in a DM resets that conversation and no other", async () => {
    const { rig, hawser } = await serve(mode);
    const say = async (user, text) => (rig.dm(user, text), (await rig.next()).text);
    await say(BOB, "other");
    await say(ANN, "marker");
    for (const name of ["new", "status"]) {
      expect(await rig.slash(ANN, "hawser", name)).toEqual({ acked: true });
      expect(await rig.next()).toMatchObject({ to: ANN, raw: { method: "chat.postMessage" } });
    }
    expect([await say(ANN, "after"), await say(BOB, "again")]).toEqual(["heard after", "heard other again"]);
    expect(Object.keys(await hawser.rows())).toHaveLength(2);
  });

  it("answers every command that the manifest lists, and none reaches the agent", async () => {
    const { rig, hawser } = await serve(mode);
    await rig.slash(ANN, "hawser");
    const names = [...(await rig.next()).text.matchAll(/^\W*\/([\w-]+)/gm)].map(([, name]) => name);
    expect(names).toEqual(expect.arrayContaining(["new", "status"]));
    const manifest: any = slackManifest(names.map((name) => ({ name, description: name })));
    const [{ command, usage_hint }] = manifest.features.slash_commands;
    for (const name of usage_hint.split(" | ")) {
      expect(await rig.slash(ANN, command, name), name).toEqual({ acked: true });
      expect((await rig.next()).to, name).toBe(ANN);
    }
    expect(hawser.turns).toEqual([]);
  });

  it("takes !new and @bot /new in a thread for that thread alone, but not !nice work", async () => {
    const { rig } = await serve(mode);
    const say = (text, options) => (rig.group(ROOM, ANN, text, options), rig.next());
    const { thread: other } = await say("other", { mention: true });
    const { thread: threadId } = await say("marker", { mention: true });
    expect((await say("!new", { threadId })).thread).toBe(threadId);
    expect((await say("one", { threadId })).text).toBe("heard one");
    await say("/new", { threadId, mention: true });
    expect((await say("!nice work", { threadId })).text).toBe("heard work");
    expect((await say("again", { threadId: other })).text).toBe("heard other again");
  });

  it("reports no reset for /hawser new at a room's top level, and says what to type", async () => {
    const { rig, hawser } = await serve(mode);
    const { id: threadId } = rig.group(ROOM, ANN, "marker", { mention: true });
    await rig.next();
    await rig.slash(ANN, "hawser", "NEW", { chatId: ROOM });
    expect(await rig.next()).toMatchObject({
      text: expect.stringMatching(/^Nothing was changed.*Type !new in the thread/),
      raw: { response_type: "ephemeral" },
    });
    rig.group(ROOM, ANN, "again", { threadId });
    expect((await rig.next()).text).toBe("heard marker again");
    expect(Object.keys(await hawser.rows())).toHaveLength(1);
  });

  it("answers an unknown word without asking the model", async () => {
    const { rig, hawser } = await serve(mode);
    await rig.slash(ANN, "hawser", "frobnicate", { chatId: ROOM });
    await rig.next();
    expect(hawser.turns).toEqual([]);
  });

  it("shows only the sender an answer in their DM with someone else", async () => {
    const { rig } = await serve(mode);
    await rig.slash(ANN, "hawser", "status", { chatId: "D0TWOPEOPLE" });
    expect(await rig.next()).toMatchObject({ to: "D0TWOPEOPLE", raw: { response_type: "ephemeral" } });
    rig.fail({ status: 400, error: "expired_url" });
    await rig.slash(ANN, "hawser", "status", { chatId: "D0TWOPEOPLE" });
    expect((await rig.next()).to).toBe(ANN);
  });

  it("retries a response_url after a 429, and keeps the audience once it is spent", async () => {
    const { rig } = await serve(mode);
    rig.fail({ status: 429, retryAfter: 0.1 });
    rig.fail({ status: 400, error: "used_url" });
    await rig.slash(ANN, "hawser", "whoami", { chatId: ROOM });
    expect(await rig.next()).toMatchObject({ to: ROOM, raw: { method: "chat.postEphemeral", user: ANN } });
  });

  it("takes a model and a prompt", async () => {
    const { rig, hawser } = await serve(mode, { config: MODELS });
    await rig.slash(ANN, "hawser", "new model-b sum this &amp; that");
    await rig.next(({ text }) => text === "heard that");
    expect(hawser.turns[0]).toMatchObject({ text: "sum this & that", model: { id: "model-b" } });
  });

  it("says in time that a slow store does not have a command yet, and answers after it", async () => {
    const rig = await startRig({ ackTimeoutMs: 30_000 });
    const hawser = await run(await adapterFor(mode, rig, OPEN));
    const store = gate();
    hawser.beforeStoring = () => store.opened;
    expect(await rig.slash(ANN, "hawser", "status")).toEqual({ acked: true });
    expect((await rig.next()).text).toContain("If no answer follows");
    store.open();
    expect((await rig.next()).to).toBe(ANN);
  });

  it("says when a command could not be stored", async () => {
    const { rig, hawser } = await serve(mode);
    hawser.beforeStoring = () => Promise.reject(new Error("disk full"));
    expect(await rig.slash(ANN, "hawser", "new")).toEqual({ acked: true });
    expect((await rig.next()).text).toContain("send it again");
  });
});

describe("mounted on a host's Bolt app", () => {
  it("leaves the host its commands, what `when` refuses, and the whole app once closed", async () => {
    const rig = await startRig();
    const app = hostApp(rig);
    app.command("/ping", ({ ack }) => ack("pong"));
    const hawser = await run(slack(app, { ...OPEN, when: ({ text }) => text !== "mine" }));
    app.message("mine", ({ say }) => say("the host's").then(() => {}));
    await app.start();
    await rig.slash(ANN, "ping");
    rig.dm(ANN, "mine");
    rig.dm(ANN, "yours");
    const texts = () => (rig.sent.map(({ text }) => text) as string[]).sort();
    await eventually(() => expect(texts()).toEqual(["heard yours", "pong", "the host's"]));
    await hawser.gateway.close();
    rig.dm(ANN, "mine too");
    await eventually(() => expect(texts()).toEqual(["heard yours", "pong", "the host's", "the host's"]));
    expect(hawser.receipts).toEqual(["stored"]);
  });

  it("has Slack send again what was not stored, and gives it to the host's listeners once", async () => {
    const rig = await startRig({ ackTimeoutMs: 500 });
    const app = hostApp(rig);
    const heard: string[] = [];
    app.message(async ({ message }: any) => void heard.push(message.text));
    const hawser = await run(slack(app, OPEN));
    await app.start();
    hawser.beforeStoring = () => {
      hawser.beforeStoring = undefined;
      throw new Error("disk full");
    };
    rig.dm(ANN, "one");
    expect((await rig.next()).text).toBe("heard one");
    expect(heard).toEqual(["one"]);
  });

  it("acknowledges what the host's global middleware keeps, and apologises if it is passed on later and not stored", async () => {
    const rig = await startRig({ ackTimeoutMs: 30_000 });
    const [app, slow] = [hostApp(rig), gate()];
    app.use(async ({ payload, next }: any) => (payload.text === "kept" ? undefined : void slow.opened.then(next)));
    const hawser = await run(slack(app, OPEN));
    await app.start();
    hawser.beforeStoring = () => Promise.reject(new Error("disk full"));
    rig.dm(BOB, "kept");
    rig.dm(ANN, "slow");
    await eventually(() => expect(rig.pending()).toBe(0));
    slow.open();
    expect(await rig.next()).toMatchObject({
      to: ANN,
      text: expect.stringContaining("If no answer follows, please send it again"),
    });
    expect(rig.sent).toHaveLength(1);
  });

  it("acknowledges nothing while the host's global middleware is slow, and gives it each event once", async () => {
    const rig = await startRig({ ackTimeoutMs: 30_000 });
    const [app, slow] = [hostApp(rig), gate()];
    const [passedOn, acked] = [vi.fn(), vi.fn()];
    app.use(({ next }) => (passedOn(), slow.opened.then(next)));
    const clock = new FakeClock();
    const stored: string[] = [];
    const store = async ({ type }: { type: string }) => void stored.push(type);
    storeBeforeAck(app, { clock, log: console } as any, { store, apologise: async () => {} });
    const event = { type: "message", channel: "D1", user: ANN, text: "slow" };
    const ack = async () => void acked(stored.length);
    const deliver = () => app.processEvent({ body: { event_id: "Ev1", event: { ...event } }, ack });

    const deliveries = [deliver()];
    await eventually(() => expect(passedOn).toHaveBeenCalled());
    await clock.advance("1m");
    deliveries.push(deliver());
    slow.open();
    await Promise.all(deliveries);
    await deliver();
    expect(acked.mock.calls).toEqual([[1], [1], [1]]);
    expect(passedOn).toHaveBeenCalledOnce();
  });
});

it("writes a manifest with one command and the scopes of its events", () => {
  const manifest: any = slackManifest([{ name: "status", description: "Show" }], { name: "n".repeat(50) });
  expect(manifest.features.slash_commands).toMatchObject([{ command: "/hawser", usage_hint: "status" }]);
  expect(manifest.display_information.name).toHaveLength(35);
  expect(manifest.features.app_home).toMatchObject({
    messages_tab_enabled: true,
    messages_tab_read_only_enabled: false,
  });
  expect(manifest.settings.event_subscriptions.bot_events).toContain("channel_id_changed");
  expect(manifest.oauth_config.scopes.bot).toEqual(expect.arrayContaining(["channels:read", "groups:read"]));
  for (const kind of ["im", "mpim", "channels", "groups"]) {
    expect(manifest.settings.event_subscriptions.bot_events).toContain(`message.${kind}`);
    expect(manifest.oauth_config.scopes.bot).toContain(`${kind}:history`);
  }
});
