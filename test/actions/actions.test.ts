import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { parseConfig } from "../../src/config/parse.ts";
import { configuredStore } from "../../src/store/open.ts";
import { ALICE_LINKED, keysOf, lastPrompt, link, slowAgent, startChat, tempDir } from "../support/dialogue.ts";

const HOUR = 3_600_000;
const NEVER_RESET = { reset: { mode: "none" } };
const file = (text) => ({ name: "note.txt", mimeType: "text/plain", data: new TextEncoder().encode(text) });
const after = (chat, ms) => ({ at: new Date(chat.clock.now() + ms) });
async function pass(chat, time) {
  await chat.clock.advance(time);
  await chat.gateway.idle();
}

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
    const files = readdirSync(stateDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const onDisk = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("\n");
    expect(onDisk).not.toContain("SECRET");
    expect(onDisk).toContain("KEPT");
    expect(await keysOf(chat)).toEqual(["agent:main:telegram:direct:bob"]);
    await first.says("again");
    expect(chat.turns.at(-1)).toMatchObject({ session: { key: "agent:main:telegram:direct:alice" } });
    expect(chat.turns.at(-1).state.person.notes).toEqual(["again"]);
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
