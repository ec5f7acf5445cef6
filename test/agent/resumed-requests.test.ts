// What a host's own agent sends to a provider when its turn runs again. The AI SDK is real, and the provider is on loopback.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, streamText } from "ai";
import type { Tool } from "hawser";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import {
  anthropic,
  callChunk,
  chunk,
  json,
  type Respond,
  responses,
  says,
  startServer,
  stream,
} from "../provider/server.ts";
import { startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

const ORDERS = ["A1", "A2"];
const inputOf = (order: string) => JSON.stringify({ order });
const SIGNED = { extra_content: { google: { thought_signature: "SIGNATURE" } } };

/** Each model reasons, speaks and makes two calls together. */
const CLAUDE = {
  model: (baseURL: string) => createAnthropic({ baseURL, apiKey: "key" })("claude-sonnet-4-5"),
  providerOptions: { anthropic: { thinking: { type: "enabled", budgetTokens: 2000 } } },
  calls: stream([
    anthropic.start,
    ...anthropic.block(
      0,
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: "Two orders." },
      { type: "signature_delta", signature: "SIGNATURE" },
    ),
    ...anthropic.block(1, { type: "redacted_thinking", data: "HIDDEN" }),
    ...anthropic.block(2, { type: "text", text: "" }, { type: "text_delta", text: "Looking." }),
    ...ORDERS.flatMap((id, index) =>
      anthropic.block(
        3 + index,
        { type: "tool_use", id, name: "lookUp", input: {} },
        { type: "input_json_delta", partial_json: inputOf(id) },
      ),
    ),
    ...anthropic.end("tool_use"),
  ]),
  answer: says("anthropic-messages"),
};
const GPT = {
  model: (baseURL: string) => createOpenAI({ baseURL, apiKey: "key" })("gpt-5"),
  providerOptions: { openai: { store: false } },
  calls: stream([
    responses.start,
    ...responses.item(0, { type: "reasoning", id: "rs_1", encrypted_content: "SIGNATURE" }),
    ...ORDERS.flatMap((id, index) =>
      responses.item(1 + index, {
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        name: "lookUp",
        arguments: inputOf(id),
        status: "completed",
      }),
    ),
    responses.end(),
  ]),
  answer: says("openai-responses"),
};
const GEMINI = {
  model: (baseURL: string) => createOpenAICompatible({ name: "google", baseURL })("gemini-3-pro"),
  providerOptions: {},
  calls: stream([
    chunk({ content: "Looking." }),
    callChunk({ id: "A1", ...SIGNED }, inputOf("A1")),
    callChunk({ id: "A2", index: 1 }, inputOf("A2")),
    chunk({}, "tool_calls"),
  ]),
  answer: says("openai-completions"),
};

async function start({ model, providerOptions }, generate: Function, answers: Respond[], tool: Partial<Tool> = {}) {
  const { baseUrl, requests } = await startServer(answers);
  const execute = vi.fn(({ order }) => `${order} is shipped`);
  const chat = await startChat(
    {},
    {
      tools: { lookUp: { inputSchema: z.object({ order: z.string() }), execute, ...tool } },
      agent: ({ modelMessages: messages, tools, signal: abortSignal }) =>
        generate({
          model: model(baseUrl),
          providerOptions,
          messages,
          tools,
          abortSignal,
          stopWhen: stepCountIs(5),
          maxRetries: 0,
          onError() {},
        }),
    },
  );
  return { chat, alice: chat.alice.on("telegram"), requests, execute };
}

/** Gemini checks the calls that follow the last message from the user. */
const callsOfPresentTurn = ({ messages }) =>
  messages.slice(messages.findLastIndex(({ role }) => role === "user")).flatMap(({ tool_calls = [] }) => tool_calls);

test.each(Object.entries({ CLAUDE, GPT, GEMINI }))(
  "after a crash, a stream's agent sends %s the very request that was cut off",
  async (_, provider) => {
    const hung = deferred();
    const answers = [provider.calls, () => hung.resolve(), provider.answer];
    const { chat, alice, requests, execute } = await start(provider, streamText, answers);
    await alice.sends("where are A1 and A2?");
    await hung.promise;
    await chat.restart();
    await alice.hears("Shipped.");
    expect(JSON.stringify(requests[1]!.body)).toContain("SIGNATURE");
    expect(requests[2]!.body).toEqual(requests[1]!.body);
    expect(execute).toHaveBeenCalledTimes(2);
  },
);

test("a stream that fails keeps its text once, before the calls that followed it", async () => {
  const fails = stream([chunk({ content: "Both are" }), { error: { message: "no" } }]);
  const { alice, requests } = await start(GEMINI, streamText, [GEMINI.calls, fails, GEMINI.answer]);
  expect(await alice.says("where are A1 and A2?")).toContain("Sorry");
  await alice.says("try again");
  expect(requests[2]!.body.messages.slice(1, -1)).toEqual([
    ...requests[1]!.body.messages.slice(1),
    { role: "assistant", content: "Both are\n\n[This turn failed here, and the person got no answer.]" },
  ]);
});

test("after a crash, generateText's calls come before a new turn, whose note stays out of the history", async () => {
  const hung = deferred();
  const whole = (message: object, finish_reason: string) => json(200, { choices: [{ message, finish_reason }] });
  const call = { id: "A1", type: "function", function: { name: "lookUp", arguments: inputOf("A1") }, ...SIGNED };
  const { chat, alice, requests, execute } = await start(GEMINI, generateText, [
    whole({ tool_calls: [call] }, "tool_calls"),
    () => hung.resolve(),
    whole({ content: "Shipped." }, "stop"),
  ]);
  await alice.sends("where is A1?");
  await hung.promise;
  await chat.restart();
  await alice.hears("Shipped.");
  expect(requests[2]!.body.messages[2].content).toBe("A1 is shipped");
  expect(callsOfPresentTurn(requests[2]!.body)).toEqual([]);
  await alice.says("thanks");
  expect(requests[3]!.body.messages.map(({ role }) => role).join(" ")).toBe("user assistant tool assistant user");
  expect(execute).toHaveBeenCalledOnce();
});

test("an approved call comes before a new turn too", async () => {
  const needsApproval = ({ order }) => order === "A2";
  const { alice, requests } = await start(GEMINI, streamText, [GEMINI.calls, GEMINI.answer], { needsApproval });
  await alice.says("where are A1 and A2?");
  await alice.says("/approve");
  expect(JSON.stringify(requests.at(-1)!.body)).toContain("A2 is shipped");
  expect(callsOfPresentTurn(requests.at(-1)!.body)).toEqual([]);
});

test("inputs that differ only in a set are different calls, and a big integer can be stored", async () => {
  const hung = deferred();
  const execute = vi.fn(({ seats }) => [...seats].join());
  const chat = await startChat(
    {},
    {
      tools: { book: { inputSchema: z.object({}), execute } },
      async agent({ attempt, tools }) {
        const input = { seats: new Set([attempt]), account: 1n };
        const booked = await tools.book!.execute(input, { toolCallId: `c${attempt}`, messages: [] });
        return attempt > 1 ? `seat ${booked}` : new Promise(() => hung.resolve());
      },
    },
  );
  await chat.alice.on("telegram").sends("book");
  await hung.promise;
  await chat.restart();
  expect(await chat.alice.on("telegram").hears("seat")).toBe("seat 2");
});
