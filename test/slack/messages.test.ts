import { describe, expect, it } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { expectLongReply, gate, LONG_REPLY, recall, textsOf } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { ANN, BOB, MODES, ROOM, serve, startRig } from "./support.ts";

describe.each(MODES)("Slack messages, %s", (mode) => {
  it("keeps two people's DMs apart, and a DM's thread in the DM's session", async () => {
    const { rig } = await serve(mode);
    const { id } = rig.dm(ANN, "one");
    expect(await rig.next()).toMatchObject({ to: ANN, thread: undefined, text: "heard one" });
    rig.dm(BOB, "two");
    expect(await rig.next()).toMatchObject({ to: BOB, text: "heard two" });
    rig.dm(ANN, "three", { threadId: id });
    expect(await rig.next()).toMatchObject({ to: ANN, thread: id, text: "heard one three" });
  });

  it.each(["first", "last"])("answers a mention once, in its thread, with app_mention %s", async (mention) => {
    const { rig, hawser } = await serve(mode);
    const { id } = rig.group(ROOM, ANN, "one", { mention });
    expect(await rig.next()).toMatchObject({ to: ROOM, thread: id, text: "heard one" });
    await eventually(() => expect(hawser.receipts.toSorted()).toEqual(["duplicate", "stored"]));
    expect(Object.keys(await hawser.rows())).toEqual([`agent:main:slack:channel:c0room:thread:${id}`]);
    expect(rig.sent).toHaveLength(1);
  });

  it("carries a mention's thread on without mentions, also after a restart, and shares nothing with the next", async () => {
    const { rig, hawser, restart } = await serve(mode);
    const { id: threadId } = rig.group(ROOM, ANN, "root", { mention: true });
    await rig.next();
    rig.group(ROOM, ANN, "do the second one", { threadId });
    expect(await rig.next()).toMatchObject({ thread: threadId, text: "heard root one" });
    expect(hawser.turns[1].messages[1]).toEqual({ role: "assistant", content: "heard root" });
    const second = rig.group(ROOM, ANN, "apart", { mention: true });
    expect(await rig.next()).toMatchObject({ thread: second.id, text: "heard apart" });
    await hawser.gateway.close();
    await restart(hawser.stateDir);
    rig.group(ROOM, BOB, "later", { threadId });
    expect(await rig.next()).toMatchObject({ thread: threadId, text: "heard root one later" });
  });

  it("stays out of chatter, people's own threads, asides, edits and bots' posts", async () => {
    const { rig, hawser } = await serve(mode);
    const { id: ours } = rig.group(ROOM, ANN, "root", { mention: true });
    await rig.next();
    const { id: theirs } = rig.group(ROOM, ANN, "chatter");
    rig.group(ROOM, BOB, "more", { threadId: theirs });
    rig.group(ROOM, BOB, "", { threadId: ours, message: { text: `<@${ANN}> aside` } });
    rig.group(ROOM, BOB, "beep", { threadId: ours, message: { bot_id: "B0OTHER" } });
    rig.group(ROOM, BOB, "joined", { threadId: ours, message: { subtype: "channel_join" } });
    const edited = { user: ANN, text: `<@${rig.botUserId}> /new`, ts: "1.2", thread_ts: ours, edited: { ts: "1.3" } };
    rig.emit({ type: "message", subtype: "message_changed", channel: ROOM, ts: "1.3", message: edited });
    rig.emit({ type: "app_mention", channel: ROOM, ...edited });
    await eventually(() => expect(hawser.receipts.filter((receipt) => receipt === "ignored")).toHaveLength(4));
    rig.group(ROOM, BOB, "last", { threadId: ours, message: { subtype: "thread_broadcast" } });
    expect((await rig.next()).text).toBe("heard root last");
  });

  it("decodes tags and entities, and learns who is speaking", async () => {
    const { rig, hawser } = await serve(mode);
    const text = `<@${rig.botUserId}> <#C1|dev> <!here> <http://a.b|a.b> <https://a.b/?x&amp;y|docs> &lt;@U1&gt; &amp;lt;`;
    const { id: threadId } = rig.group(ROOM, ANN, "", { message: { text } });
    await rig.next();
    expect(hawser.turns[0].text).toBe("#dev @here a.b docs (https://a.b/?x&y) <@U1> &lt;");
    await eventually(async () => {
      rig.group(ROOM, ANN, "again", { threadId });
      await rig.next();
      expect(hawser.turns.at(-1).messages.at(-1).content).toContain(`user${ANN}`);
    });
    expect(rig.calls.filter(({ method }) => method === "users.info")).toHaveLength(1);
  });

  it("waits out a 429 and a 5xx, in order, and gives up once on a refusal", async () => {
    const { rig, hawser } = await serve(mode, { agent: ({ text }) => text });
    rig.fail({ status: 400, error: "messages_tab_disabled" });
    rig.fail({ status: 429, retryAfter: 1 });
    rig.fail({ status: 502 });
    for (const [index, text] of ["one", "two", "three"].entries()) {
      rig.dm(ANN, text);
      await eventually(() => expect(hawser.receipts).toHaveLength(index + 1));
    }
    await rig.next(({ text }) => text === "three");
    expect(textsOf(rig)).toEqual(["two", "three"]);
    expect(rig.calls.filter(({ method }) => method === "chat.postMessage")).toHaveLength(5);
    expect(hawser.logged.filter((line) => line.includes("messages_tab_disabled"))).toHaveLength(1);
  });

  it("splits a 12,000-character reply with code, and keeps it in its thread", async () => {
    const { rig } = await serve(mode, { agent: () => LONG_REPLY });
    const { id } = rig.group(ROOM, ANN, "go", { mention: true });
    await rig.next(({ text }) => text.endsWith("The end."));
    expectLongReply(textsOf(rig), 4000);
    expect(new Set(rig.sent.map(({ thread }) => thread))).toEqual(new Set([id]));
  });

  it("shows a status, streams into one message, and pings nobody", async () => {
    const [first, second] = [gate(), gate()];
    async function* agent() {
      await first.opened;
      yield `Hello <!channel> <@${BOB}>`;
      await second.opened;
      yield " and goodbye";
    }
    const { rig } = await serve(mode, { agent });
    rig.dm(ANN, "go", { threadId: "1.1" });
    await eventually(() => expect(rig.calls.map(({ method }) => method)).toContain("assistant.threads.setStatus"));
    first.open();
    expect((await rig.next()).text).not.toMatch(/<[!@]/);
    second.open();
    await eventually(() => expect(textsOf(rig)).toEqual([`Hello <\u200B!channel> <\u200B@${BOB}> and goodbye`]));
    expect(rig.streams()).toBe(0);
  });

  it("reads files from Slack alone, and exports as a file", async () => {
    const read = (file) => file.read().then((bytes) => Buffer.from(bytes).toString(), String);
    const agent = async ({ attachments }) => (await Promise.all(attachments.map(read))).join("\n");
    const { rig } = await serve(mode, { agent });
    const elsewhere = await startRig();
    const files = [rig.file("a.txt", "héllo"), rig.file("b.txt", undefined), elsewhere.file("c.txt", "bait")];
    rig.dm(ANN, "", { message: { subtype: "file_share", files } });
    expect((await rig.next()).text).toMatch(/^héllo\n.*files:read.*\n.*c.txt is not kept on Slack\)$/);
    expect(elsewhere.downloads).toEqual([]);
    await rig.slash(ANN, "hawser", "export");
    expect(await rig.next(({ raw }) => raw.files)).toMatchObject({
      to: ANN,
      raw: { files: [{ text: expect.stringContaining("héllo") }] },
    });
  });

  it("answers an event seen only as a retry, and one retried after five minutes and a restart, once each", async () => {
    let skipped = 0;
    const clock = { ...systemClock, now: () => Date.now() + skipped };
    const { rig, hawser, restart } = await serve(mode, { clock, config: { session: { reset: { mode: "none" } } } });
    const reset = rig.dm(ANN, "!new");
    await rig.next();
    rig.dm(ANN, "one", { retry: 1 });
    expect((await rig.next()).text).toBe("heard one");
    await hawser.gateway.close();
    skipped = 301_000;
    const { receipts } = await restart(hawser.stateDir);
    rig.repeat();
    rig.dm(ANN, "!new", { retry: 3, message: { ts: reset.id } });
    await eventually(() => expect(receipts.slice(0, 2)).toEqual(["duplicate", "duplicate"]));
    rig.dm(ANN, "two");
    expect((await rig.next()).text).toBe("heard one two");
  });

  it("acknowledges while the agent works, and answers both messages in order after a kill", async () => {
    const { rig, hawser, restart } = await serve(mode, { agent: (_, killed) => killed.then(() => "never sent") });
    for (const [index, text] of ["one", "two"].entries()) {
      rig.dm(ANN, text);
      await eventually(() => expect([hawser.receipts.length, rig.pending()]).toEqual([index + 1, 0]));
    }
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
    expectLongReply(textsOf(rig), 4000);
  });

  it("makes a question in an idle thread the first entry of its new session", async () => {
    let skipped = 0;
    const clock = { ...systemClock, now: () => Date.now() + skipped };
    const config = { session: { reset: { mode: "none" }, resetByType: { thread: { mode: "idle", idleMinutes: 60 } } } };
    const { rig, hawser } = await serve(mode, { clock, config });
    const { id: threadId } = rig.group(ROOM, ANN, "old", { mention: true });
    await rig.next();
    skipped = 61 * 60_000;
    rig.group(ROOM, ANN, "question", { threadId, mention: true });
    expect((await rig.next(({ text }) => text.includes("heard question"))).thread).toBe(threadId);
    await hawser.gateway.close();
    expect(hawser.turns.map(({ messages }) => messages.length)).toEqual([1, 1]);
  });

  it("follows a channel to its new id", async () => {
    const { rig, hawser } = await serve(mode);
    const { id: threadId } = rig.group("G0OLD", ANN, "before", { mention: true });
    await rig.next();
    rig.emit({ type: "channel_id_changed", old_channel_id: "G0OLD", new_channel_id: "C0NEW" });
    await eventually(() => expect(hawser.moves).toEqual([["G0OLD", "C0NEW"]]));
    rig.group("C0NEW", ANN, "after", { threadId, mention: true });
    expect(await rig.next()).toMatchObject({ to: "C0NEW", text: "heard before after" });
  });
});
