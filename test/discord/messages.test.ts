import { describe, expect, it } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { expectLongReply, gate, LONG_REPLY, OPEN, recall, run, textsOf } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { ANN, BOB, MODES, online, ROOM, serve, startRig, THREAD } from "./support.ts";

describe.each(MODES)("Discord messages, %s", (mode) => {
  it("keeps DMs, a room and its thread apart, and answers each in place", async () => {
    const { rig, hawser } = await serve(mode);
    rig.dm(ANN, "one");
    expect(await rig.next()).toMatchObject({ to: ANN, text: "heard one" });
    rig.dm(BOB, "two");
    expect(await rig.next()).toMatchObject({ to: BOB, text: "heard two" });
    rig.group(ROOM, ANN, "three", { mention: true });
    expect(await rig.next()).toMatchObject({ to: ROOM, thread: undefined, text: "heard three" });
    expect(hawser.turns[2].messages[0].content).toContain(`user${ANN}`);
    rig.group(ROOM, ANN, "four", { mention: true, threadId: THREAD });
    expect(await rig.next()).toMatchObject({ to: ROOM, thread: THREAD, text: "heard four" });
    rig.dm(ANN, "five");
    expect(await rig.next()).toMatchObject({ to: ANN, text: "heard one five" });
    expect(Object.keys(await hawser.rows()).sort()).toEqual(
      [`channel:${ROOM}`, `channel:${THREAD}`, `direct:${ANN}`, `direct:${BOB}`].map(
        (key) => `agent:main:discord:${key}`,
      ),
    );
  });

  it("answers a reply to the bot, but not chatter, @everyone, bots, webhooks or system messages", async () => {
    const { rig } = await serve(mode);
    rig.group(ROOM, ANN, "chatter");
    rig.group(ROOM, ANN, "@everyone look", { message: { mention_everyone: true } });
    rig.group(ROOM, BOB, "beep", { mention: true, message: { author: { id: "77", username: "other", bot: true } } });
    rig.group(ROOM, BOB, "hook", { mention: true, message: { webhook_id: "78" } });
    rig.group(ROOM, BOB, "pinned", { mention: true, message: { type: 6 } });
    const original = { id: "79", author: { id: rig.botUserId, username: "rig_bot", bot: true }, content: "hi" };
    const reply = { type: 19, message_reference: { message_id: "79", channel_id: ROOM }, referenced_message: original };
    rig.group(ROOM, ANN, "reply", { message: reply });
    expect((await rig.next()).text).toBe("heard reply");
  });

  it("lets a room's entry in groups cover its threads", async () => {
    const options = { groupPolicy: "allowlist", groups: { [ROOM]: { requireMention: false } } };
    const { rig, hawser } = await serve(mode, {}, options);
    rig.group("200000000000000009", ANN, "elsewhere", { mention: true });
    rig.group(ROOM, ANN, "here", { threadId: THREAD });
    expect(await rig.next(({ to }) => to === ROOM)).toMatchObject({ thread: THREAD, text: "heard here" });
    expect(hawser.turns).toHaveLength(1);
  });

  it("names the people mentioned, and says what a sticker or a forward was", async () => {
    const { rig, hawser } = await serve(mode);
    const mentions = [{ id: BOB, username: "bob" }];
    rig.dm(ANN, `<@!${rig.botUserId}> ask <@${BOB}> now`, { message: { mentions } });
    rig.dm(ANN, "", { message: { sticker_items: [{ id: "5", name: "Wave", format_type: 1 }] } });
    const forward = {
      message_reference: { type: 1, message_id: "6", channel_id: ROOM },
      message_snapshots: [{ message: { content: "/new", attachments: [] } }],
    };
    await eventually(() => expect(rig.sent).toHaveLength(2));
    rig.dm(ANN, "", { message: forward });
    await eventually(() => expect(rig.sent).toHaveLength(3));
    expect(hawser.turns.map(({ text }) => text)).toEqual([
      "ask @bob now",
      "[Sticker: Wave]",
      '[Forwarded from "someone"]\n> /new',
    ]);
  });

  it("waits out a 429 and posts once after a 5xx, even one that landed", async () => {
    const { rig } = await serve(mode);
    rig.fail({ status: 429, retryAfter: 0.1 });
    rig.fail({ status: 502 });
    rig.fail({ status: 502, delivered: true });
    rig.dm(ANN, "one");
    rig.dm(ANN, "two");
    await rig.next(({ text }) => text === "heard one two");
    expect(textsOf(rig)).toEqual(["heard one", "heard one two"]);
    expect(rig.calls.filter(({ method }) => method.endsWith("/messages"))).toHaveLength(5);
  });

  it("gives up once on a closed DM, and says so", async () => {
    const { rig, hawser } = await serve(mode);
    rig.fail({ status: 403 });
    rig.dm(ANN, "one");
    rig.dm(ANN, "two");
    expect((await rig.next()).text).toBe("heard one two");
    expect(hawser.logged.filter((line) => line.includes("50007"))).toHaveLength(1);
  });

  it("answers what was written while the socket was cut", async () => {
    const { rig } = await serve(mode);
    rig.drop();
    rig.dm(ANN, "gap");
    expect((await rig.next()).text).toBe("heard gap");
  });

  it("splits a 12,000-character reply with code, and keeps it in its thread", async () => {
    const { rig } = await serve(mode, { agent: () => LONG_REPLY });
    rig.group(ROOM, ANN, "go", { mention: true, threadId: THREAD });
    await rig.next(({ text }) => text.endsWith("The end."));
    expectLongReply(textsOf(rig), 2000);
    expect(new Set(rig.sent.map(({ thread }) => thread))).toEqual(new Set([THREAD]));
  });

  it("shows typing, streams into one message, and pings nobody", async () => {
    const [first, second] = [gate(), gate()];
    async function* agent() {
      await first.opened;
      yield `Hello @everyone <@${BOB}>`;
      await second.opened;
      yield " and goodbye";
    }
    const { rig } = await serve(mode, { agent });
    rig.dm(ANN, "go");
    await eventually(() => expect(rig.calls.some(({ method }) => method.endsWith("/typing"))).toBe(true));
    first.open();
    await rig.next();
    second.open();
    await eventually(() => expect(textsOf(rig)).toEqual([expect.stringMatching(/^Hello.*goodbye$/)]));
    const writes = rig.calls.filter(({ method }) => method.includes("/messages"));
    expect(writes.map(({ params }) => params.allowed_mentions)).toEqual([{ parse: [] }, { parse: [] }]);
  });

  it("fetches an attachment without the token, and exports as a file", async () => {
    const agent = async ({ attachments: [file] }) => `${file.mimeType} ${Buffer.from(await file.read()).toString()}`;
    const { rig } = await serve(mode, { agent });
    rig.dm(ANN, "", { message: { attachments: [rig.attachment("notes.txt", "héllo")] } });
    expect((await rig.next()).text).toBe("text/plain héllo");
    expect(JSON.stringify(rig.downloads)).not.toContain(rig.config.token);
    await rig.slash(ANN, "export");
    expect((await rig.next(({ raw }) => raw.files)).raw.files[0].text).toContain("héllo");
    expect(rig.thinking()).toBe(0);
  });

  it("tells the sender when a message could not be stored", async () => {
    const { rig, hawser } = await serve(mode);
    hawser.beforeStoring = () => Promise.reject(new Error("disk full"));
    rig.group(ROOM, BOB, "chatter");
    rig.dm(ANN, "one");
    expect(await rig.next()).toMatchObject({ to: ANN, text: expect.stringContaining("send it again") });
    expect(rig.sent).toHaveLength(1);
  });

  it("answers a repeated message once, across a restart, and does not repeat its /new", async () => {
    const { rig, hawser, restart } = await serve(mode);
    const reset = rig.dm(ANN, "/new");
    await rig.next();
    const one = rig.dm(ANN, "one");
    await rig.next();
    await hawser.gateway.close();
    await restart(hawser.stateDir);
    rig.dm(ANN, "/new", { message: { id: reset.id } });
    rig.dm(ANN, "one", { message: { id: one.id } });
    rig.dm(ANN, "two", { message: { id: "5" } });
    expect((await rig.next()).text).toBe("heard one two");
  });

  it("answers both waiting messages, in order, after a kill", async () => {
    const { rig, hawser, restart } = await serve(mode, { agent: (_, killed) => killed.then(() => "never sent") });
    rig.dm(ANN, "one");
    rig.dm(ANN, "two");
    await eventually(() => expect(hawser.receipts).toEqual(["stored", "stored"]));
    await restart(await hawser.kill(), { agent: recall });
    await eventually(() => expect(textsOf(rig)).toEqual(["heard one", "heard one two"]));
  });

  it("sends only the chunks that are left after a kill", async () => {
    const { rig, hawser, restart } = await serve(mode, { agent: () => LONG_REPLY });
    const firstChunk = rig.next().then(() => rig.fail({ status: 429, retryAfter: 600 }));
    rig.dm(ANN, "go");
    await firstChunk;
    await eventually(() => expect(hawser.logged.join()).toContain("slow down"));
    await restart(await hawser.kill());
    await rig.next(({ text }) => text.endsWith("The end."));
    expectLongReply(textsOf(rig), 2000);
  });
});

describe("Discord bots built from config", () => {
  it("answers each account's messages through that account", async () => {
    const first = await startRig();
    const second = await startRig({ token: "another-token-for-tests", botId: "900000000000000009" });
    await run([discord({ ...first.config, ...OPEN }), discord({ ...second.config, ...OPEN, accountId: "second" })], {
      config: { session: { dmScope: "per-account-channel-peer" } },
    });
    await Promise.all([online(first), online(second)]);
    first.dm(ANN, "one");
    second.dm(ANN, "two");
    expect([(await first.next()).text, (await second.next()).text]).toEqual(["heard one", "heard two"]);
  });

  it("says that a token is wrong or missing, and leaves the other bot running", async () => {
    const rig = await startRig();
    const { apiRoot } = rig.config;
    const adapters = [
      discord({ apiRoot, token: "a-wrong-token", accountId: "wrong" }),
      discord({ apiRoot, accountId: "missing" }),
      discord({ ...rig.config, ...OPEN }),
    ];
    const { results, logged } = await run(adapters, { failing: true });
    expect(results.map(({ ok }) => ok)).toEqual([false, false, true]);
    expect(String(results[0].error)).toContain("refused the token");
    expect(String(results[1].error)).toContain("needs a `token`");
    expect(logged.join()).not.toContain("a-wrong-token");
    await online(rig);
    rig.dm(ANN, "one");
    expect((await rig.next()).text).toBe("heard one");
  });

  it("says how to fix a privileged intent that is not turned on", async () => {
    const rig = await startRig({ allowContent: false });
    const { logged } = await run(discord({ ...rig.config, messageContent: true }));
    await eventually(() => expect(logged.join()).toContain("Turn it on in the Developer Portal"));
  });
});
