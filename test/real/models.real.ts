// SmolLM2-135M-Instruct on Ollama and on llama.cpp. Its answers are poor, so these tests check little of their meaning.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { newHome } from "../support/cli.ts";
import { inTerminal } from "../support/terminal.ts";
import { startBot, startOllama, startProgram, weights } from "./support.ts";

let ollama: Awaited<ReturnType<typeof startOllama>>;
beforeAll(async () => void (ollama = await startOllama()));
afterAll(() => ollama?.stop());

const onOllama = (id: string, maxTokens = 24) => ({
  models: { providers: { ollama: { models: ["smol", "narrow", "handy"].map((each) => ({ id: each, maxTokens })) } } },
  agents: { defaults: { model: `ollama/${id}` } },
});
const withShop = (home) => ({
  mcp: {
    servers: {
      shop: {
        command: process.execPath,
        args: [join(import.meta.dirname, "../mcp/shop.mjs")],
        env: { LEDGER: join(home.dir, "ledger") },
      },
    },
  },
});
const answersIn = (entries) =>
  entries.filter(({ message }) => message?.role === "assistant").map(({ message }) => message);

const ANSWERED = {
  content: [{ type: "text", text: expect.stringMatching(/\w/) }],
  stopReason: expect.stringMatching(/^(stop|length)$/),
  usage: { input: expect.any(Number), output: expect.any(Number) },
};

/** About 200 tokens. Numbers take more than their length suggests. */
const logOfDay = (day: number) =>
  `Log of day ${day}. ${Array.from({ length: 8 }, (_, hour) => `At ${hour + 6}:15 we sailed ${day * 37 + hour} miles past the harbour.`).join(" ")} Say OK.`;

async function fillWindow(bot) {
  for (let day = 1; day <= 6; day++) await bot.says(logOfDay(day));
  const entries = await bot.transcript();
  expect(answersIn(entries), bot.gateway.stderr).toMatchObject(Array(6).fill(ANSWERED));
  expect(entries).toContainEqual(expect.objectContaining({ type: "compaction", summary: expect.stringMatching(/\w/) }));
}

test("hawser init finds Ollama's models and their windows", async () => {
  const home = newHome();
  const terminal = inTerminal(home.env, "init");
  await terminal.choose("Where will the bot live?", "Nowhere yet");
  await terminal.choose("Which model should answer?", "Ollama");
  await terminal.choose("Which of Ollama's models?", "smol:latest");
  expect(await terminal.ended).toBe(0);
  expect(terminal.screen()).toMatch(/up to 8,192 tokens[^]*Its window is 2,048 tokens/);
  expect(JSON5.parse(readFileSync(home.configPath, "utf8")).agents.defaults.model).toBe("ollama/smol:latest");
});

test("an answer is streamed and counted, and /new <model> changes the model and its window", async () => {
  const bot = await startBot(onOllama("smol", 300), { streaming: "partial" });
  await bot.says("Tell a long story about Paris.");
  expect(bot.telegram.calls.map(({ method }) => method).join()).toMatch(/sendMessageDraft|editMessageText/);
  expect(await bot.says("/status")).toMatch(/ollama\/smol[^]*2,048/);
  await bot.says("/new narrow What is the capital of Italy?");
  expect(await bot.says("/status")).toMatch(/ollama\/narrow[^]*768/);
  expect(answersIn(await bot.transcript())).toMatchObject([{ ...ANSWERED, model: "narrow" }]);
});

test("a history that outgrows Ollama's window is compacted before Ollama can cut it", async () => {
  await fillWindow(await startBot(onOllama("narrow")));
  expect(ollama.log()).not.toMatch(/truncating/);
});

test("llama.cpp's refusal of a long request teaches the window, and the same message is answered", async () => {
  const args = ["-m", weights(), ..."-c 768 -t 1 -np 1 --temp 0 --chat-template chatml --port 8080".split(" ")];
  const server = await startProgram("programs/llama.cpp/bin/llama-server", args, "http://127.0.0.1:8080/health");
  onTestFinished(server.stop);
  const local = { baseUrl: "http://127.0.0.1:8080/v1", models: [{ id: "smol", maxTokens: 24 }] };
  const bot = await startBot({ models: { providers: { local } } });
  await fillWindow(bot);
  expect(bot.gateway.stderr).toContain("local/smol has a window of 768 tokens, not 128000");
});

test("/compact has the model write a summary", async () => {
  const bot = await startBot(onOllama("smol"));
  for (const day of [1, 2]) await bot.says(logOfDay(day));
  await bot.says("/compact");
  expect(await bot.transcript()).toContainEqual(expect.objectContaining({ type: "compaction" }));
});

test("the model calls a tool of an MCP server, and is given its result", async () => {
  const home = newHome();
  const bot = await startBot({ ...onOllama("handy", 40), ...withShop(home) }, { home });
  await bot.says("Is there any rope?");
  const entries = await bot.transcript();
  expect(JSON.stringify(entries.find(({ message }) => message?.role === "toolResult"))).toContain("3 of rope");
  expect(answersIn(entries).length).toBeGreaterThan(1);
});

test("a model that takes no tools still answers when there are some", async () => {
  const home = newHome();
  const bot = await startBot({ ...onOllama("smol"), ...withShop(home) }, { home });
  await bot.says("What is the capital of France?");
  expect(answersIn(await bot.transcript())).toMatchObject([ANSWERED]);
  expect(bot.gateway.stderr).toContain("does not support tools");
});

test("a model that is not installed is named", async () => {
  const bot = await startBot({ agents: { defaults: { model: "ollama/absent" } } });
  expect(await bot.says("Hello")).toMatch(/absent.* not found/);
});
