// A provider's stream that ends without a reason, read by a host's own agent on the real AI SDK.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { streamText } from "ai";
import { describe, expect, test } from "vitest";
import { type Api, APIS, chunk, type Respond, says, startServer, stream, textEvents } from "../provider/server.ts";
import { startChat } from "../support/dialogue.ts";
import { outline } from "../support/requests.ts";

const MODELS = {
  "openai-completions": (baseURL: string) => createOpenAICompatible({ name: "local", baseURL })("m"),
  "openai-responses": (baseURL: string) => createOpenAI({ baseURL, apiKey: "key" })("gpt-5"),
  "anthropic-messages": (baseURL: string) => createAnthropic({ baseURL, apiKey: "key" })("claude-sonnet-4-5"),
};

async function start(api: Api, first: Respond) {
  const model = MODELS[api]((await startServer([first, says(api)])).baseUrl);
  const agent = ({ modelMessages: messages }) => streamText({ model, messages, maxRetries: 0, onError() {} });
  const chat = await startChat({}, { agent });
  return { chat, alice: chat.alice.on("telegram") };
}

describe.each(APIS)("an early end on %s", (api) => {
  test("gives the text so far with a remark, and keeps that text", async () => {
    const { chat, alice } = await start(api, stream(textEvents(api, ["It is fo"])));
    expect(await alice.says("2+2?")).toBe("It is fo\n\n(The answer ended early, and may not be complete.)");
    await alice.says("go on");
    expect(outline(chat.turns[1]!.modelMessages)).toEqual(["user: 2+2?", "assistant: It is fo", "user: go on"]);
  });

  test("fails the turn if no text came before it", async () => {
    const { alice } = await start(api, stream(textEvents(api, ["<think>hmm"])));
    expect(await alice.says("2+2?")).toBe("Sorry, I could not answer that. host/agent returned no text.");
  });
});

test("a provider's error after some text is no early end", async () => {
  const failing = stream([chunk({ content: "It is fo" }), { error: { message: "overloaded" } }]);
  const { chat, alice } = await start("openai-completions", failing);
  expect(await alice.says("2+2?")).toContain("Sorry");
  expect(chat.logs.join()).toContain("overloaded");
});
