import { expect, test } from "vitest";
import { keysOf, lastPrompt, slowAgent, startChat, stateWithWorkspace } from "../support/dialogue.ts";

test("by default one person's DM never reaches another's prompt", async () => {
  const chat = await startChat();
  await chat.alice.on("telegram").says("the word is marmot");
  await chat.bob.on("telegram").says("what was said before?");
  expect(lastPrompt(chat)).not.toContain("marmot");
});

test("the owner's files go only into the owner's own DM turns", async () => {
  const stateDir = stateWithWorkspace({
    "USER.md": "private note",
    "MEMORY.md": "private memory",
    "SOUL.md": "be kind",
  });
  const chat = await startChat({ owner: ["telegram:alice"] }, { stateDir });
  await chat.bob.on("telegram").says("hello");
  expect(lastPrompt(chat)).toContain("be kind");
  expect(lastPrompt(chat)).not.toContain("private");
  expect(await chat.bob.on("telegram").says("/context list")).not.toContain("USER.md");
  await chat.alice.on("telegram").in("-5").says("hello all");
  expect(lastPrompt(chat)).toContain("hello all");
  expect(lastPrompt(chat)).not.toContain("private");
  await chat.alice.on("telegram").says("hello");
  expect(lastPrompt(chat)).toMatch(/private note[^]*private memory/);
});

test("ids that differ by a colon or by case get their own sessions and transcripts", async () => {
  const chat = await startChat({}, { channels: ["matrix"] });
  for (const id of ["a_b", "a:b", "A_B"]) await chat.person(id).on("matrix").says(`from ${id}`);
  expect(chat.turns.map(({ messages }) => messages.length)).toEqual([1, 1, 1]);
  expect(new Set((await keysOf(chat)).map((key) => key.toLowerCase())).size).toBe(3);
  expect(new Set((await chat.store.transcripts()).map((name) => name.toLowerCase())).size).toBe(3);
});

test("in a shared session each answer goes to whoever asked", async () => {
  const slow = slowAgent();
  const { alice, bob, gateway } = await startChat({ session: { dmScope: "main" } }, slow);
  await alice.on("telegram").sends("slow question");
  await slow.started;
  await bob.on("discord").sends("quick question");
  slow.release();
  await gateway.idle();
  expect(alice.on("telegram").replies).toEqual(["re: slow question"]);
  expect(bob.on("discord").replies).toEqual(["re: quick question"]);
});

test("every chunk of a long answer stays in its topic or thread", async () => {
  const { alice } = await startChat(
    { channels: { telegram: { groupPolicy: "open" }, slack: { groupPolicy: "open" } } },
    { agent: ({ text }) => `${text} `.repeat(1500) },
  );
  const seats = {
    topic: alice.on("telegram").in("-5", { topicId: "55" }),
    plain: alice.on("telegram").in("-5"),
    slack: alice.on("slack").in("C1", { threadId: "1.2" }),
  };
  for (const [word, seat] of Object.entries(seats)) await seat.says(word);
  for (const [word, seat] of Object.entries(seats)) {
    expect(seat.replies).toHaveLength(3);
    expect(seat.replies.join(" ").trim().split(/\s+/)).toEqual(Array(1500).fill(word));
  }
});

test("nobody lists, resumes or exports another's session", async () => {
  const { alice, bob } = await startChat();
  for (const text of ["secret plans", "/name plans", "/new", "more secrets"]) await alice.on("telegram").says(text);
  for (const text of ["/sessions", "/resume", "/resume 1", "/resume plans", "/export", "/context detail"]) {
    expect(await bob.on("telegram").says(text)).not.toContain("secret");
  }
});

test("no reply, failure or log holds a key", async () => {
  const apiKey = "sk-very-secret-key";
  const chat = await startChat(
    { owner: ["telegram:alice"], models: { providers: { openai: { apiKey } } } },
    { agent: ({ text }) => (text === "fail" ? Promise.reject(new Error(`bad key ${apiKey}`)) : `it is ${apiKey}`) },
  );
  expect(await chat.alice.on("telegram").says("tell me")).toBe("it is [secret]");
  expect(await chat.alice.on("telegram").says("fail")).toContain("bad key [secret]");
  expect(await chat.bob.on("telegram").says("fail")).not.toContain("bad key");
  expect(JSON.stringify([chat.logs, [...chat.store.records("failures")]])).not.toContain(apiKey);
});

test("an adapter cannot pass for the owner's terminal or for background work", async () => {
  const { gateway } = await startChat();
  for (const channel of ["terminal", "web", "cron", "hook", "system"]) {
    expect(() => gateway.connect({ channel, listen() {}, async send() {} })).toThrow("cannot be used");
  }
});

test("a host's error in a sub-agent does not reach a guest", async () => {
  const chat = await startChat(
    {},
    {
      agent: async ({ kind, text, spawn }) => {
        if (kind === "subagent") throw new Error("db row of alice: private");
        if (text === "go") await spawn("task");
        return "ok";
      },
    },
  );
  await chat.bob.on("telegram").says("go");
  await chat.bob.on("telegram").says("and?");
  expect(await chat.bob.on("telegram").says("/export")).not.toContain("private");
});

test("a room's guest cannot reach older history by repeating bare /resume", async () => {
  const chat = await startChat({ channels: { telegram: { groupPolicy: "open", allowFrom: ["alice"] } } });
  const [alice, bob] = [chat.alice, chat.bob].map((person) => person.on("telegram").in("-1"));
  await alice.says("older-words");
  await alice.says("/new");
  await chat.clock.advance("1m");
  await alice.says("newer-words");
  await alice.says("/new");
  await bob.says("/resume");
  expect(await bob.says("/resume")).not.toContain("older-words");
});

test("a heartbeat that reports to someone else does not read the owner's history", async () => {
  const chat = await startChat(
    { owner: ["telegram:alice"], agents: { defaults: { heartbeat: { every: "30m", to: "telegram:bob" } } } },
    { agent: ({ messages }) => messages.map((m) => m.content).join(" ") },
  );
  await chat.alice.on("telegram").says("alices-secret");
  await chat.clock.advance("31m");
  await chat.gateway.idle();
  expect(chat.bob.on("telegram").replies.join()).not.toContain("alices-secret");
});

test("a heartbeat to a room sees none of the owner's events, which still reach the owner", async () => {
  const chat = await startChat(
    { owner: ["telegram:alice"], agents: { defaults: { heartbeat: { every: "30m", to: "telegram:group:-1" } } } },
    {
      agent: async ({ kind, text, spawn }) => {
        if (text === "go") await spawn("task");
        return kind === "subagent" ? "private-result" : "ok";
      },
    },
  );
  const alice = chat.alice.on("telegram");
  await alice.says("go");
  await chat.gateway.notify("private-event");
  await chat.clock.advance("31m");
  await chat.gateway.idle();
  expect(chat.turns.at(-1)!.kind).toBe("heartbeat");
  expect(lastPrompt(chat)).not.toContain("private-");
  await alice.says("any news?");
  expect(lastPrompt(chat)).toContain("private-result");
  expect(lastPrompt(chat)).toContain("private-event");
});
