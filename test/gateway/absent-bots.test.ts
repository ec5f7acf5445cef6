import { expect, test, vi } from "vitest";
import { ALICE_LINKED, lastPrompt, startChat } from "../support/dialogue.ts";
import { never } from "../support/waiting.ts";

test("a platform that stays unreachable does not block the session on the others", async () => {
  const chat = await startChat(
    { session: ALICE_LINKED },
    { agent: ({ text, attempt }) => (text === "slow" && attempt === 1 ? never() : `re: ${text}`) },
  );
  await chat.alice.on("discord").sends("slow");
  await chat.clock.advance(0);
  chat.channel("discord").listen = never;
  const before = chat.gateway;
  void chat.restart();
  await vi.waitFor(() => expect(chat.gateway).not.toBe(before));
  await chat.gateway.idle();
  for (const text of ["/status", "hello", "/stop"]) await chat.alice.on("telegram").sends(text);
  await chat.clock.advance("1h");
  await chat.clock.advance(0);
  expect(chat.alice.on("telegram").replies).not.toEqual([]);
});

test("a docked reply returns to its origin when the dock's channel fails to connect", async () => {
  const chat = await startChat({ session: ALICE_LINKED });
  await chat.alice.on("telegram").says("/dock discord");
  let fail;
  chat.channel("discord").listen = () => new Promise((_, reject) => (fail = reject));
  const before = chat.gateway;
  const restarted = chat.restart();
  await vi.waitFor(() => expect(chat.gateway).not.toBe(before));
  await chat.gateway.idle();
  await chat.alice.on("telegram").says("question");
  fail(new Error("bad token"));
  await restarted;
  await chat.clock.advance(0);
  await chat.clock.advance("2d");
  expect(chat.alice.on("telegram").replies.join()).toContain("re: question");
});

test("messages left for a replaced bot can be cancelled and do not fill the lane for ever", async () => {
  const chat = await startChat({}, { agent: ({ text }) => (text === "slow" ? never() : `re: ${text}`) });
  const alice = chat.alice.on("telegram");
  for (let i = 0; i < 51; i++) await alice.sends("slow");
  await chat.gateway.close({ drainMs: 0 });
  chat.channel("telegram").botId = "other";
  await chat.restart();
  expect(await alice.says("/stop")).not.toBe("Nothing is running.");
  await alice.says("/new");
  expect(await alice.says("hello")).toBe("re: hello");
});

test("/new cancels a message that waits for a channel that is down", async () => {
  const chat = await startChat(
    { session: ALICE_LINKED },
    { agent: ({ text, attempt }) => (text === "old" && attempt === 1 ? never() : `re: ${text}`) },
  );
  await chat.alice.on("discord").sends("old");
  await chat.clock.advance(0);
  chat.channel("discord").listen = () => Promise.reject(new Error("down"));
  await chat.restart();
  await chat.alice.on("telegram").says("/new");
  delete chat.channel("discord").listen;
  await chat.restart();
  await chat.alice.on("telegram").says("hi");
  expect(lastPrompt(chat)).not.toContain("old");
});
