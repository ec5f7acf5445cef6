// What a message points at, through the real SDKs and the stand-ins.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { FakeClock } from "../../src/testing/index.ts";
import * as onDiscord from "../discord/support.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import * as onSlack from "../slack/support.ts";
import { eventually } from "../support/waiting.ts";
import { callsTo, fakeHost, hostBot, startPolling, startRig } from "../telegram/set-up.ts";

const question = (hawser) => hawser.turns.at(-1).messages.at(-1).content;
const ok = { agent: () => "ok" };

/** Writes a first part, and ends when it is told to or stopped. */
function writing() {
  const rest = gate();
  async function* agent() {
    yield "First part";
    await rest.opened;
    yield ", **second** part";
  }
  return { agent, finish: rest.open };
}

describe("Telegram", () => {
  async function serve(settings = ok, rig?) {
    rig ??= await startRig();
    return { rig, hawser: await run(telegram({ ...rig.config, ...OPEN }), settings) };
  }

  it("gives a reply both texts, and attaches the first message of the answer to the question", async () => {
    const { rig, hawser } = await serve({ agent: () => "word ".repeat(1000) });
    const earlier = rig.group(-5, 2, "We sail at nine").message;
    const asked = rig.group(-5, 1, "translate this", { mention: true, message: { reply_to_message: earlier } });
    await eventually(() => expect(rig.sent).toHaveLength(2));
    expect(question(hawser)).toBe('User1 (telegram:1): translate this\n[In reply to "User2"]\n> We sail at nine');
    expect(callsTo(rig, "sendMessage").map((call) => call.reply_parameters)).toEqual([
      { message_id: asked.message.message_id, allow_sending_without_reply: true },
      undefined,
    ]);
  });

  it.each(["built", "mounted"])("makes one turn of a comment and its forward in a room, %s", async (mode) => {
    const rig = await startRig();
    const forward_origin = { type: "user", sender_user: { first_name: "Cy" } };
    rig.group(-5, 1, "true?", { mention: true, message: { date: 1 } });
    rig.group(-5, 1, "/new", { message: { date: 1, forward_origin } });
    const bot = hostBot(rig);
    const hawser = mode === "built" ? (await serve(ok, rig)).hawser : await run(telegram(bot, OPEN), ok);
    if (mode === "mounted") startPolling(bot);
    await rig.next();
    expect(hawser.turns.map(({ text }) => text)).toEqual(['true?\n[Forwarded from "Cy"]\n> /new']);
  });

  it("makes one turn of a long paste", async () => {
    const rig = await startRig();
    const parts = ["a".repeat(4096), "b".repeat(4090), "the end"];
    for (const part of parts) rig.dm(1, part, { message: { date: 1 } });
    const { hawser } = await serve(ok, rig);
    await rig.next();
    expect(hawser.turns.map(({ text }) => text)).toEqual([parts.join("\n")]);
  });

  it("does not wait for more after a long text that comes alone, and takes later parts as meant for it too", async () => {
    const rig = await startRig();
    const say = (text, more = {}) => rig.group(-5, 1, text, { ...more, message: { date: 1 } });
    say("a".repeat(3900), { mention: true });
    const first = gate();
    // The clock stands still, so any wait would be for ever.
    const { hawser } = await serve({ agent: () => first.opened.then(() => "ok"), clock: new FakeClock() }, rig);
    await eventually(() => expect(hawser.turns).toHaveLength(1));
    for (const text of ["b".repeat(4096), "the end"]) say(text);
    await eventually(() => expect(hawser.receipts).toEqual(["stored", "stored", "stored"]));
    first.open();
    await eventually(() => expect(rig.sent).toHaveLength(2));
    expect(hawser.turns.map(({ text }) => text)).toEqual(["a".repeat(3900), `${"b".repeat(4096)}\nthe end`]);
  });

  it("sets no time limit on an upload that is shorter than four minutes", async () => {
    const adapter = telegram((await startRig()).config);
    await adapter.listen(fakeHost(adapter));
    const timer = vi.spyOn(globalThis, "setTimeout");
    onTestFinished(() => timer.mockRestore());
    const file = { name: "a.txt", mimeType: "text/plain", data: Buffer.from("a"), text: "a" };
    await adapter.sendFile({ chatType: "direct", peerId: "1" }, file);
    expect(timer.mock.calls.map(([, ms]) => ms).filter((ms) => ms >= 30_000)).toEqual([240_000, 240_000]);
  });

  it("shows a draft in a DM, and then one message", async () => {
    const { agent, finish } = writing();
    const { rig } = await serve({ agent });
    rig.dm(1, "go");
    await eventually(() =>
      expect(callsTo(rig, "sendMessageDraft")).toMatchObject([{ text: "First part", can_stop: true }]),
    );
    finish();
    expect((await rig.next()).text).toBe("First part, second part");
    expect(callsTo(rig, "editMessageText")).toEqual([]);
  });

  it("takes a draft's stop button as /stop", async () => {
    const { rig, hawser } = await serve({ agent: writing().agent });
    const { chat } = rig.dm(1, "go").message;
    const { draft_id } = await eventually(() => callsTo(rig, "sendMessageDraft")[0] ?? expect.fail());
    rig.push({ stopped_message_generation: { chat, draft_id } });
    expect((await rig.next()).text).toMatch(/stopped/i);
    expect(hawser.turns[0].signal.aborted).toBe(true);
  });
});

describe.each(onDiscord.MODES)("Discord, %s", (mode) => {
  const { ANN, BOB, ROOM, THREAD } = onDiscord;

  it("gives a reply both texts, and attaches the answer to the question", async () => {
    const { rig, hawser } = await onDiscord.serve(mode, ok);
    const embeds = [{ title: "Tides", fields: [{ name: "High", value: "9:00" }] }];
    const earlier = rig.group(ROOM, BOB, "We sail at nine", { message: { embeds } });
    const asked = rig.group(ROOM, ANN, `put this in <#${ROOM}>`, { mention: true, replyTo: earlier.id });
    expect((await rig.next()).raw.message_reference).toEqual({ message_id: asked.id, fail_if_not_exists: false });
    expect(question(hawser)).toMatch(
      /: put this in #chat-\d+\n\[In reply to "user\d+2"\]\n> We sail at nine\n> Tides\n> High: 9:00$/,
    );
  });

  it("answers a ping of its own role, and reads the thread that it is called into", async () => {
    const { rig, hawser } = await onDiscord.serve(mode, ok);
    for (let n = 0; n < 60; n++) rig.group(ROOM, BOB, `line ${n}`, { threadId: THREAD });
    rig.group(ROOM, ANN, `<@&${rig.botRoleId}> sum up`, {
      threadId: THREAD,
      message: { mention_roles: [rig.botRoleId] },
    });
    await rig.next();
    expect(hawser.turns[0].text).toBe("sum up");
    expect(
      question(hawser)
        .match(/(?<=line )\d+/g)
        .map(Number),
    ).toEqual([0, ...Array.from({ length: 50 }, (_, n) => n + 10)]);
  });
});

describe.each(["socket", "mounted"] as const)("Slack, %s", (mode) => {
  const { ANN, BOB, ROOM } = onSlack;
  const methods = (rig) => rig.calls.map(({ method }) => method).filter((method) => method.startsWith("chat."));

  it("reads someone else's thread once, with names, and not again after a reset", async () => {
    const { rig, hawser } = await onSlack.serve(mode, ok);
    const threadId = rig.group(ROOM, BOB, "", { lost: true, message: { text: `Ask <@${ANN}> in <#C0OTHER>` } }).id;
    for (let n = 0; n < 130; n++) rig.group(ROOM, BOB, `line ${n}`, { threadId, lost: true });
    rig.group(ROOM, ANN, "sum up", { threadId, mention: true });
    await rig.next();
    expect(question(hawser)).toMatch(
      /^userU0ANN \(slack:U0ANN\): sum up\n\[In reply to "userU0BOB"\]\n> Ask @userU0ANN in #general\n.*\n> line 80\n[^]*line 129$/,
    );
    for (const text of ["!new", "hello"]) {
      rig.group(ROOM, ANN, text, { threadId, mention: true });
      await rig.next();
    }
    expect(question(hawser)).toBe("userU0ANN (slack:U0ANN): hello");
  });

  it("reads a shared message, a pasted table, and a file from another organisation", async () => {
    const { rig, hawser } = await onSlack.serve(mode, ok);
    const cell = (text) => ({
      type: "rich_text",
      elements: [{ type: "rich_text_section", elements: [{ type: "text", text }] }],
    });
    const table = { type: "table", rows: [[cell("Tide"), { type: "raw_text", text: "9:00" }]] };
    const { id } = rig.file("log.txt", "Calm seas");
    for (const [message, expected] of [
      [{ attachments: [{ is_share: true, author_name: "Cy", text: "!new" }] }, '[Forwarded from "Cy"]\n> !new'],
      [{ attachments: [{ blocks: [table] }] }, "| Tide | 9:00 |"],
      [{ files: [{ id, file_access: "check_file_info" }] }, "[Attached: log.txt (text/plain)]"],
    ]) {
      rig.dm(ANN, "", { message });
      await rig.next();
      expect(question(hawser)).toBe(expected);
    }
    expect(JSON.stringify(hawser.turns.at(-1).modelMessages)).toContain("Calm seas");
  });

  it("quotes the message that a DM's thread is under, and answers without it if Slack refuses", async () => {
    const { rig, hawser } = await onSlack.serve(mode, { agent: () => "We sail at nine" });
    rig.dm(ANN, "when?");
    const threadId = (await rig.next()).id;
    rig.dm(ANN, "translate this", { threadId });
    await rig.next();
    expect(question(hawser)).toBe("translate this\n[In reply to the assistant]\n> We sail at nine");
    rig.fail({ method: "conversations.replies" });
    rig.dm(ANN, "again", { threadId });
    await rig.next();
    expect(question(hawser)).toBe("again");
  });

  it("keeps a private answer to its caller, in the thread once that has replies", async () => {
    const agent = () => ({ text: "ok", buttons: [{ label: "Who", send: "/whoami" }] });
    const { rig, hawser } = await onSlack.serve(mode, { agent });
    const forAnn = { to: ROOM, raw: { method: "chat.postEphemeral", user: ANN } };
    rig.group(ROOM, ANN, "!whoami", { mention: true });
    expect(await rig.next()).toMatchObject({ ...forAnn, thread: undefined });
    const threadId = rig.group(ROOM, ANN, "hi", { mention: true }).id;
    const answer = await rig.next();
    rig.group(ROOM, ANN, "!whoami", { threadId });
    expect(await rig.next()).toMatchObject({ ...forAnn, thread: threadId });
    await rig.press(ANN, answer, "Who");
    expect(await rig.next()).toMatchObject({ ...forAnn, thread: threadId });
    await hawser.gateway.send(`slack:channel:${ROOM}`, agent());
    await rig.press(ANN, await rig.next(), "Who");
    expect(await rig.next()).toMatchObject({ ...forAnn, thread: undefined });
  });

  it("streams Markdown in a thread", async () => {
    const { agent, finish } = writing();
    const { rig } = await onSlack.serve(mode, { agent });
    rig.group(ROOM, ANN, "go", { mention: true });
    await rig.next();
    finish();
    await eventually(() => expect(methods(rig)).toEqual(["chat.startStream", "chat.stopStream"]));
    expect(rig.sent.map(({ text }) => text)).toEqual(["First part, **second** part"]);
  });

  it("falls back to edits and to mrkdwn when they are refused", async () => {
    const { agent, finish } = writing();
    const { rig } = await onSlack.serve(mode, { agent });
    rig.fail({ method: "chat.startStream", status: 400, error: "channel_type_not_supported" });
    rig.fail({ method: "chat.update", status: 400, error: "invalid_arguments" });
    rig.group(ROOM, ANN, "go", { mention: true });
    await rig.next();
    finish();
    await eventually(() => expect(rig.sent.map(({ text }) => text)).toEqual(["First part, *second* part"]));
  });

  it("posts the answer in place of its preview rather than wait out a rate limit", async () => {
    const { agent, finish } = writing();
    const { rig } = await onSlack.serve(mode, { agent });
    rig.dm(ANN, "go");
    await rig.next();
    rig.fail({ method: "chat.update", retryAfter: 3600 });
    finish();
    await eventually(() => expect(rig.sent.map(({ text }) => text)).toEqual(["First part, **second** part"]));
  });

  it("takes the stop button as /stop", async () => {
    const { rig, hawser } = await onSlack.serve(mode, { agent: writing().agent });
    const thread_ts = rig.group(ROOM, ANN, "go", { mention: true }).id;
    await rig.next();
    rig.emit({ type: "agent_session_stopped", channel: ROOM, user: ANN, thread_ts, event_ts: "1.2" });
    expect((await rig.next()).text).toMatch(/stopped/i);
    expect(hawser.turns[0].signal.aborted).toBe(true);
    await eventually(() => expect(rig.streams()).toBe(0));
  });
});
