import type { Turn } from "hawser";
import { expect, test } from "vitest";
import { estimateTokens } from "../../src/agent/window.ts";
import { lastPrompt, startChat, transcriptOf } from "../support/dialogue.ts";

const small = { models: { providers: { local: { models: [{ id: "small", contextWindow: 2000 }] } } } };
const bigAndSmall = {
  models: {
    providers: {
      p: {
        models: [
          { id: "big", contextWindow: 200_000 },
          { id: "small", contextWindow: 2000 },
        ],
      },
    },
  },
};
const summarising = ({ kind, text }: Turn) =>
  kind === "compact" ? `it began with ${/fact \d+/.exec(text)![0]}` : "noted";
const tokensOf = ({ system, messages }: Turn) =>
  estimateTokens(system + messages.map(({ content }) => content).join(" "));

test("a long conversation never overflows the window, keeps recent turns whole and erases nothing", async () => {
  const chat = await startChat(small, { agent: summarising });
  for (let n = 0; n < 100; n++) await chat.alice.on("telegram").says(`fact ${n}: ${"word ".repeat(80)}`);
  expect(Math.max(...chat.turns.map(tokensOf))).toBeLessThan(2000);
  expect(lastPrompt(chat)).toMatch(/it began with fact 0\n[^]*fact 98: (word ){80}\nnoted\nfact 99/);
  expect(chat.alice.on("telegram").replies).toEqual(Array(100).fill("noted"));

  const entries = await transcriptOf(chat);
  expect(entries.filter(({ type }) => type === "message")).toHaveLength(200);
  expect(entries.filter(({ type }) => type === "compaction").length).toBeGreaterThan(3);
  expect(entries.slice(1).map(({ parentId }) => parentId)).toEqual([null, ...entries.slice(1, -1).map(({ id }) => id)]);

  const cached = chat.turns.at(-1)!.messages;
  await chat.restart();
  await chat.alice.on("telegram").says("and?");
  expect(chat.turns.at(-1)!.messages.slice(0, -2)).toEqual(cached);
});

test("/compact summarises all but the last turn", async () => {
  const chat = await startChat({}, { agent: summarising });
  for (const n of [1, 2, 3]) await chat.alice.on("telegram").says(`fact ${n} ${"word ".repeat(50)}`);
  expect(await chat.alice.on("telegram").says("/compact")).toContain("Compacted");
  await chat.alice.on("telegram").says("and?");
  expect(lastPrompt(chat)).toMatch(/it began with fact 1\nfact 3/);
  expect(await chat.alice.on("telegram").says("/status")).toContain("Compactions: 1");
});

test("when no summary can be had, the turn is still answered within the window", async () => {
  const chat = await startChat(small, {
    agent: ({ kind }) => (kind === "compact" ? Promise.reject(new Error("busy")) : "noted"),
  });
  for (let n = 0; n < 30; n++) expect(await chat.alice.on("telegram").says("word ".repeat(80))).toBe("noted");
  expect(Math.max(...chat.turns.map(tokensOf))).toBeLessThan(2000);
});

test("the provider's count triggers a compaction that our estimate would not", async () => {
  const chat = await startChat(small, {
    agent: (turn) => ({ text: summarising(turn), usage: { inputTokens: turn.messages.length * 300 } }),
  });
  for (let n = 0; n < 20; n++) await chat.alice.on("telegram").says(`fact ${n}`);
  expect(Math.max(...chat.turns.map(({ messages }) => messages.length * 300))).toBeLessThanOrEqual(2400);
});

test("a message larger than the window is refused, and leaves a usable history", async () => {
  const chat = await startChat(small, { agent: summarising });
  await chat.alice.on("telegram").says("fact 1");
  expect(await chat.alice.on("telegram").says("word ".repeat(5000))).toContain("too long for local/small");
  expect(await chat.alice.on("telegram").says("hello")).toBe("noted");
  expect(lastPrompt(chat)).toContain("fact 1");
});

test("a failed message stays in the prompt for a retry, but not if it keeps failing", async () => {
  const chat = await startChat(
    {},
    {
      agent: ({ messages }) =>
        JSON.stringify(messages).includes("poison") ? Promise.reject(new Error("400")) : "fine",
    },
  );
  const alice = chat.alice.on("telegram");
  expect([await alice.says("poison"), await alice.says("try again")]).toEqual(
    Array(2).fill(expect.stringContaining("Sorry")),
  );
  expect(await alice.says("hello")).toMatch(/^fine\n\n.*failed .* left them out/);
  await chat.restart();
  expect(await alice.says("and now?")).toBe("fine");
  expect(JSON.stringify(await transcriptOf(chat))).toContain("poison");
});

test.each([
  ["a string", () => "x".repeat(1_000_001)],
  [
    "an endless stream",
    async function* () {
      for (;;) yield "x".repeat(1000);
    },
  ],
])("an answer that is %s past the limit is refused", async (_, agent) => {
  const { alice } = await startChat({}, { agent });
  expect(await alice.on("telegram").says("go")).toContain("more than 1,000,000 characters");
});

test("a heartbeat on a small model does not compact the owner's history", async () => {
  const chat = await startChat(
    {
      owner: ["telegram:alice"],
      ...bigAndSmall,
      agents: { defaults: { model: "p/big", heartbeat: { every: "30m", model: "p/small" } } },
    },
    { agent: ({ kind }) => (kind === "heartbeat" ? "HEARTBEAT_OK" : kind === "compact" ? "summary" : "ok") },
  );
  const alice = chat.alice.on("telegram");
  await alice.says("marker");
  for (let i = 0; i < 10; i++) await alice.says("some more words here ".repeat(60));
  await chat.clock.advance("31m");
  await chat.gateway.idle();
  await alice.says("and?");
  expect(lastPrompt(chat)).toContain("marker");
});

test("a fallback with a small window does not compact the history for good", async () => {
  let down = false;
  const chat = await startChat(
    {
      ...bigAndSmall,
      agents: { defaults: { model: { primary: "p/big", fallbacks: ["p/small"] } } },
    },
    {
      agent: ({ kind, model }) => {
        if (down && model.id === "big") throw new Error("503");
        return kind === "compact" ? "summary" : "ok";
      },
    },
  );
  const alice = chat.alice.on("telegram");
  await alice.says("marker");
  for (let i = 0; i < 10; i++) await alice.says("some more words here ".repeat(60));
  down = true;
  await alice.says("once");
  down = false;
  await alice.says("and?");
  expect(lastPrompt(chat)).toContain("marker");
});

test("a failed heartbeat leaves nothing in the owner's prompt", async () => {
  let down = true;
  const chat = await startChat(
    { owner: ["telegram:alice"], agents: { defaults: { heartbeat: { every: "30m" } } } },
    {
      agent: () => {
        if (down) throw new Error("down");
        return "ok";
      },
    },
  );
  await chat.alice.on("telegram").says("my-question");
  await chat.clock.advance("31m");
  await chat.gateway.idle();
  down = false;
  await chat.alice.on("telegram").says("try again");
  expect(lastPrompt(chat)).toContain("my-question");
  expect(lastPrompt(chat)).not.toContain("HEARTBEAT_OK");
});
