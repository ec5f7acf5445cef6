import { randomUUID } from "node:crypto";
import { createGateway } from "hawser";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { HOUR } from "../../src/base/clock.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { inboxLane } from "../../src/inbox/job.ts";
import { archiveName } from "../../src/sessions/transcript.ts";
import { configuredStore } from "../../src/store/open.ts";
import { ALICE_LINKED, keysOf, lastPrompt, link, slowAgent, startChat } from "../support/dialogue.ts";
import { filesIn, tempDir } from "../support/temp.ts";

const NEVER_RESET = { reset: { mode: "none" } };
const file = (text) => ({ name: "note.txt", mimeType: "text/plain", data: new TextEncoder().encode(text) });
const after = (chat, ms) => ({ at: new Date(chat.clock.now() + ms) });
async function pass(chat, time) {
  await chat.clock.advance(time);
  await chat.gateway.idle();
}

const allTextIn = (folder) =>
  filesIn(folder)
    .map(({ text }) => text)
    .join("\n");

describe("send", () => {
  it("follows a dock, and is in the history unless it is told not to be", async () => {
    const chat = await startChat({ session: ALICE_LINKED });
    await chat.alice.on("telegram").says("/dock_discord");
    await chat.gateway.send("telegram:1", "It has shipped.");
    await chat.gateway.send("telegram:1", "Your code is 1234.", { record: false });
    await chat.alice.on("discord").says("when?");
    expect(chat.alice.on("discord").replies.slice(-3)).toEqual(["It has shipped.", "Your code is 1234.", "re: when?"]);
    expect(lastPrompt(chat)).toContain("It has shipped.");
    expect(lastPrompt(chat)).not.toContain("1234");
  });

  it("does not wait for a running turn, and reaches the thread that an origin names", async () => {
    const slow = slowAgent();
    const chat = await startChat({ channels: { slack: { groupPolicy: "open" } } }, { agent: slow.agent });
    const thread = chat.alice.on("slack").in("C1", { threadId: "7.7" });
    await thread.sends("slow");
    await chat.gateway.send((await slow.started).origin, "Meanwhile.");
    expect(await thread.hears("Meanwhile.")).toBe("Meanwhile.");
  });

  it("fires once and in order at its time, late after a restart, unless it is cancelled", async () => {
    const chat = await startChat();
    const replies = () => chat.alice.on("telegram").replies;
    await chat.gateway.send("telegram:alice", "third", after(chat, 72 * HOUR));
    await chat.gateway.send("telegram:alice", { files: [file("second")] }, after(chat, 48 * HOUR));
    const first = await chat.gateway.send("telegram:alice", "first", after(chat, 1000));
    const never = await chat.gateway.send("telegram:alice", { files: [file("never")] }, after(chat, HOUR));
    await pass(chat, 999);
    expect(replies()).toEqual([]);
    await pass(chat, 1);
    expect(replies()).toEqual(["first"]);
    expect(await Promise.all([first, never, never].map(({ id }) => chat.gateway.cancel(id)))).toEqual([
      false,
      true,
      false,
    ]);
    await chat.gateway.close();
    await chat.clock.advance("4d");
    for (let starts = 0; starts < 2; starts++) await chat.restart().then(() => chat.gateway.idle());
    expect(replies()).toEqual(["first", "second", "third"]);
    expect(await chat.store.files.owners()).toEqual([]);
  });

  it.each([
    [["telegram", "hi"], /Expected a recipient/],
    [["telegramm:1", "hi"], /No bot is connected on "telegramm".*"telegram"/],
    [[{}, "hi"], /origin of a message/],
    [["telegram:1", " "], /empty/],
    [["telegram:1", { buttons: [{ label: "a" }] }], /"send" or "url"/],
    [["telegram:1", "hi", { at: "tomorrow" }], /valid Date/],
    [["telegram:1", "hi", new Date()], /such as \{ at: date \}/],
    [["telegram:1", "hi", { when: new Date() }], /no option "when"/],
  ])("refuses %j, and stores nothing", async (args, cause) => {
    const chat = await startChat();
    await expect(chat.gateway.send(...args)).rejects.toThrow(cause);
    expect([await chat.store.lanes(), await keysOf(chat)]).toEqual([[], []]);
  });
});

describe("ask", () => {
  it("runs a turn in their session, whose prompt is not taken for their words", async () => {
    const chat = await startChat({ session: NEVER_RESET });
    await chat.alice.on("telegram").says("my bike is red");
    await chat.gateway.ask("telegram:alice", "Remind them.", after(chat, 24 * HOUR));
    await pass(chat, "1d");
    expect(chat.alice.on("telegram").lastReply).toBe("re: Remind them.");
    expect(chat.turns.at(-1).kind).toBe("ask");
    expect(lastPrompt(chat)).toMatch(/my bike is red\n\[System\] Remind them\.$/);
  });

  it("reaches a member's own session, in a room where each has one", async () => {
    const chat = await startChat({
      channels: { telegram: { groups: { "-1": { scope: "sender", allowFrom: ["*"] } } } },
    });
    await chat.alice.on("telegram").in("-1").says("my own words");
    await chat.gateway.send(chat.turns[0].origin, "It has shipped.");
    await chat.gateway.ask(chat.turns[0].origin, "Remind them.", after(chat, HOUR));
    await pass(chat, "1h");
    expect(await keysOf(chat)).toEqual([chat.turns[0].session.key]);
    expect(lastPrompt(chat)).toMatch(/my own words[^]*It has shipped[^]*Remind them/);
  });

  it("takes an origin that came back from a database, and refuses one that would block the schedule", async () => {
    const chat = await startChat({ channels: { telegram: { groupPolicy: "open" } } });
    const origin = { channel: "telegram", accountId: "default", chatType: "group", peerId: "alice", chatId: "-1" };
    for (const slip of [{ topicId: 7 }, { chatId: " " }, { chatType: "room" }])
      await expect(chat.gateway.ask({ ...origin, ...slip }, "No.", after(chat, HOUR))).rejects.toThrow(/origin/);
    await expect(chat.gateway.ask("telegram:group: ", "No.", after(chat, HOUR))).rejects.toThrow(/empty id/);
    await chat.gateway.ask({ ...origin, threadId: null, topicId: null }, "Remind them.", after(chat, HOUR));
    await pass(chat, "1h");
    expect(chat.turns.map(({ session }) => session.key)).toEqual(["agent:main:telegram:group:-1"]);
  });

  it("waits for its bot after a start, and so for the middleware and the policy that come with it", async () => {
    const chat = await startChat();
    for (const to of ["telegram:1", "telegram:2"]) await chat.gateway.ask(to, "Remind them.", after(chat, HOUR));
    await chat.gateway.close();
    await chat.clock.advance("2h");
    const asked = [];
    const agent = ({ origin, text }) => (asked.push([origin.peerId, text]), "Hello.");
    const gateway = createGateway({ agent, store: chat.store, clock: chat.clock, stateDir: tempDir(), api: false });
    onTestFinished(() => gateway.close());
    await gateway.idle();
    gateway.use((ctx, next) => ((ctx.text += " Be kind."), next()));
    chat.channel("telegram").options = { dmPolicy: "allowlist", allowFrom: ["2"] };
    await gateway.connect(chat.channel("telegram"));
    await gateway.idle();
    expect(asked).toEqual([["2", "Remind them. Be kind."]]);
  });

  it("runs nothing for someone who has been shut out since", async () => {
    const allow = (allowFrom) => ({ channels: { telegram: { dmPolicy: "allowlist", allowFrom } } });
    const chat = await startChat(allow(["1", "2"]));
    for (const to of ["telegram:1", "telegram:2"]) await chat.gateway.ask(to, "Remind them.", after(chat, HOUR));
    await chat.restart(allow(["2"]));
    await pass(chat, "1h");
    expect(chat.turns.map(({ origin }) => origin.peerId)).toEqual(["2"]);
  });
});

it("keeps a message that middleware records, for the agent's next turn", async () => {
  const setUp = (gateway) => gateway.use((ctx, next) => (ctx.text.startsWith("staff") ? ctx.record() : next()));
  const chat = await startChat({}, { setUp });
  expect(await chat.alice.on("telegram").says("staff, my brakes squeak")).toBe("");
  await chat.gateway.send("telegram:alice", "Try cleaning the rim.");
  await chat.alice.on("telegram").says("thanks");
  expect(lastPrompt(chat)).toMatch(/staff, my brakes squeak\nTry cleaning the rim\.\nthanks$/);
});

it("lists, describes, resets and deletes sessions", async () => {
  const chat = await startChat();
  const { sessions } = chat.gateway;
  await chat.alice.on("telegram").says("hi");
  const [{ key, sessionId }] = (await sessions.list({ search: "alice" })).sessions;
  expect(await sessions.get("telegram:direct:alice")).toMatchObject({ key, sessionId });
  expect(await sessions.reset(key)).toMatchObject({ previousSessionId: sessionId });
  expect(await sessions.delete(key)).toEqual({ key, transcriptsErased: 2 });
  await expect(sessions.get(key)).rejects.toMatchObject({ code: "not-found" });
  await expect(sessions.list({ limit: -1 })).rejects.toThrow(/limit/);
});

describe("forget", () => {
  it("leaves nothing of a person on disk, and all of everyone else", async () => {
    const stateDir = tempDir();
    const slow = slowAgent();
    const note = z.object({ notes: z.array(z.string()).default([]) });
    const agent = async (turn) => {
      const { text, state, tools } = turn;
      for (const scope of ["session", "person"]) state[scope].notes.push(text);
      await tools.pay.execute({ text });
      return {
        text: await slow.agent(turn),
        files: [file(text)],
        buttons: [{ label: "Again", send: text.repeat(20) }],
      };
    };
    const pay = { inputSchema: z.object({ text: z.string() }), needsApproval: true, execute: () => "paid" };
    const store = configuredStore(parseConfig({}), stateDir);
    const chat = await startChat(
      {},
      { stateDir, store, agent, tools: { pay }, state: { session: note, person: note } },
    );
    const [first, second] = [chat.alice.on("telegram"), chat.alice.on("discord")];
    await first.says("SECRET one");
    await first.says("/new");
    await second.says("SECRET two");
    await link(first, second);
    await first.says("/dock_discord");
    await chat.bob.on("telegram").says("KEPT");
    await chat.gateway.send("discord:alice", { text: "SECRET later", files: [file("SECRET file")] }, after(chat, HOUR));
    await chat.gateway.ask("telegram:alice", "SECRET prompt", after(chat, HOUR));
    await first.sends("slow SECRET");
    await slow.started;

    expect(await chat.gateway.forget("discord:alice")).toMatchObject({ accounts: ["discord:alice", "telegram:alice"] });
    const onDisk = allTextIn(stateDir);
    expect(onDisk).not.toContain("SECRET");
    expect(onDisk).toContain("KEPT");
    expect(await keysOf(chat)).toEqual(["agent:main:telegram:direct:bob"]);
    await first.says("again");
    expect(chat.turns.at(-1)).toMatchObject({ session: { key: "agent:main:telegram:direct:alice" } });
    expect(chat.turns.at(-1).state.person.notes).toEqual(["again"]);
  });

  it("erases the sub-agents that they started: finished, running, waiting and cleaned up", async () => {
    const stateDir = tempDir();
    const slow = slowAgent();
    const keys = [];
    const agent = async (turn) => {
      if (turn.kind !== "chat") return slow.agent(turn);
      for (const task of turn.text.split(", ")) keys.push(await turn.spawn(task));
      return "On it.";
    };
    const store = configuredStore(parseConfig({}), stateDir);
    const chat = await startChat({ agents: { defaults: { maxConcurrent: 4 } } }, { stateDir, store, agent });
    await chat.bob.on("telegram").says("KEPT task");
    await chat.alice.on("telegram").says("SECRET old, SECRET done");
    const name = `${(await store.row(keys[1])).sessionId}.jsonl`;
    const renamed = { name, renameTo: archiveName(name, "deleted", chat.clock.now()) };
    await store.commit({ sessions: [{ key: keys[1], remove: true }], transcripts: [renamed] });
    await chat.alice.on("telegram").asks("slow SECRET, SECRET waiting");
    await slow.started;

    await chat.gateway.forget("telegram:alice");
    expect(allTextIn(stateDir)).not.toContain("SECRET");
    expect(await keysOf(chat)).toEqual([keys[0], "agent:main:telegram:direct:bob"]);
  });

  it("finds a cleaned-up session and sub-agent in one look through the archives", async () => {
    const stateDir = tempDir();
    const agent = async (turn) => (turn.kind === "chat" ? turn.spawn(turn.text) : "Done.");
    const store = configuredStore(parseConfig({}), stateDir);
    const chat = await startChat({}, { stateDir, store, agent });
    await chat.bob.on("telegram").says("KEPT task");
    await chat.alice.on("telegram").says("SECRET task");
    for (const key of await keysOf(chat)) {
      const name = `${(await store.row(key)).sessionId}.jsonl`;
      const renamed = { name, renameTo: archiveName(name, "deleted", chat.clock.now()) };
      await store.commit({ sessions: [{ key, remove: true }], transcripts: [renamed] });
    }

    const looks = vi.spyOn(store, "transcripts");
    expect(await chat.gateway.forget("telegram:alice")).toMatchObject({ transcriptsErased: 2 });
    expect(looks).toHaveBeenCalledTimes(1);
    expect(allTextIn(stateDir)).not.toContain("SECRET");
    expect(await store.transcripts()).toHaveLength(2);
  });

  it("erases the sub-agents that have no mark, as those of 0.1: by their reports, and while they wait", async () => {
    const chat = await startChat();
    const alice = chat.alice.on("telegram");
    const [archived, read, unread, waiting, others] = [1, 2, 3, 4, 5].map(() => randomUUID());
    const keyOf = (id) => `agent:main:subagent:${id}`;
    async function spawnFor(peerId, id) {
      const origin = { channel: "telegram", accountId: "default", chatType: "direct", peerId, chatId: peerId };
      const { sessionId } = (await chat.store.row(`agent:main:telegram:direct:${peerId}`))!;
      const envelope = { id, text: "task", origin: { ...origin, channel: "subagent", peerId: id, chatId: id } };
      const task = { kind: "subagent", deliver: false, parent: { origin, sessionId } };
      const body = { envelope, task, receivedAt: 0, timing: "turn", attempts: 0 };
      await chat.store.commit({ enqueue: [{ lane: inboxLane(keyOf(id)), id, body }] });
      // A commit that bypasses the gateway is noticed at its next start.
      if (id !== waiting) await chat.restart().then(() => chat.gateway.idle());
    }
    await chat.bob.on("telegram").says("hello");
    await spawnFor("bob", others);
    await alice.says("hello");
    await spawnFor("alice", archived);
    for (const text of ["news?", "/new"]) await alice.says(text);
    await spawnFor("alice", read);
    await alice.says(`Sub-agent ${keyOf(others)} finished: not mine`);
    await spawnFor("alice", unread);
    await spawnFor("alice", waiting);

    await chat.gateway.forget("telegram:alice");
    await chat.restart().then(() => chat.gateway.idle());
    expect((await keysOf(chat)).toSorted()).toEqual([keyOf(others), "agent:main:telegram:direct:bob"]);
  });

  it("erases a first message that is still waiting, and a request to be paired", async () => {
    const stateDir = tempDir();
    const slow = slowAgent();
    const store = configuredStore(parseConfig({}), stateDir);
    const config = { agents: { defaults: { maxConcurrent: 1 } }, channels: { discord: { dmPolicy: "pairing" } } };
    const chat = await startChat(config, { stateDir, store, agent: slow.agent });
    await chat.alice.on("discord").says("hello", { senderName: "SECRET name" });
    await chat.bob.on("telegram").sends("slow");
    await slow.started;
    await chat.alice.on("telegram").sends("SECRET");
    for (const account of ["telegram:alice", "discord:alice"]) await chat.gateway.forget(account);
    expect(allTextIn(stateDir)).not.toContain("SECRET");
  });

  it("spares the person whom the account has left, and a conversation that everybody shares", async () => {
    const chat = await startChat();
    const [first, second] = [chat.alice.on("telegram"), chat.alice.on("discord")];
    await link(first, second);
    await second.says("ours");
    await second.says("/unlink");
    await chat.gateway.forget("discord:alice");
    await first.says("still there?");
    expect(lastPrompt(chat)).toContain("ours");

    await chat.restart({ session: { dmScope: "main" } });
    await expect(chat.gateway.forget("telegram:bob")).rejects.toThrow(/shares one conversation/);
    await expect(chat.gateway.forget("bob")).rejects.toThrow(/account/);
  });
});
