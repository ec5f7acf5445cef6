import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, RetryError, streamText } from "ai";
import { describe, expect, test } from "vitest";
import { asModelError } from "../../src/agent/provider/errors.ts";
import { type Api, chunk, json, type Respond, startProvider, startServer, stream } from "./server.ts";

const openAi = (message: string, code: unknown = null, rest = {}) => ({
  error: { message, type: "invalid_request_error", code, ...rest },
});
const claude = (message: string, type = "invalid_request_error") => ({ type: "error", error: { type, message } });
const gemini = (code: number, message: string) => [{ error: { code, message } }];
const apiOf = (server: string): Api =>
  server === "Anthropic" ? "anthropic-messages" : server === "Responses" ? "openai-responses" : "openai-completions";

test.each<[string, number, unknown, number?]>([
  [
    "OpenAI",
    400,
    openAi(
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130001 tokens.",
      "context_length_exceeded",
    ),
    128_000,
  ],
  [
    "OpenAI",
    400,
    openAi("Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 300000 tokens."),
    272_000,
  ],
  [
    "Responses",
    400,
    openAi("Your input exceeds the context window of this model. Please adjust your input and try again."),
  ],
  ["Anthropic", 400, claude("prompt is too long: 210000 tokens > 200000 maximum"), 200_000],
  ["Anthropic", 400, claude("input length and `max_tokens` exceed context limit: 190000 + 64000 > 200000"), 200_000],
  ["Anthropic", 413, claude("Request exceeds the maximum size", "request_too_large")],
  [
    "vLLM",
    400,
    {
      object: "error",
      message: "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens",
      code: 400,
    },
    4096,
  ],
  ["vLLM", 400, openAi("The decoder prompt (length 5000) is longer than the maximum model length of 4096.", 400), 4096],
  [
    "llama.cpp",
    400,
    openAi("the request exceeds the available context size, try increasing it", 400, {
      n_prompt_tokens: 5000,
      n_ctx: 4096,
    }),
    4096,
  ],
  [
    "llama.cpp",
    400,
    openAi("request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it", 400),
    4096,
  ],
  [
    "LM Studio",
    400,
    {
      error:
        "Trying to keep the first 5000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough.",
    },
    4096,
  ],
  [
    "LM Studio",
    400,
    { error: "The number of tokens to keep from the initial prompt is greater than the context length." },
  ],
  [
    "Mistral",
    400,
    {
      object: "error",
      message: "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length",
    },
    32_768,
  ],
  [
    "Gemini",
    400,
    gemini(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
    1_048_576,
  ],
  ["Groq", 400, openAi("Please reduce the length of the messages or completion.")],
  [
    "Groq",
    413,
    openAi(
      "Request too large for model `m` in organization `org_1` service tier `on_demand` on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce your message size and try again.",
      "rate_limit_exceeded",
    ),
    6000,
  ],
  [
    "OpenRouter",
    400,
    openAi("This endpoint's maximum context length is 65536 tokens. However, you requested about 70000 tokens", 400),
    65_536,
  ],
  ["Ollama", 400, openAi("the input length exceeds the context length")],
  ["Ollama", 400, openAi("prompt too long; exceeded max context length by 120 tokens")],
])("%s's HTTP %i means too long (%#)", async (server, status, body, window) => {
  const { ask, requests } = await startProvider({ api: apiOf(server) }, json(status, body));
  await expect(ask()).rejects.toMatchObject({ fault: "too-long", window });
  expect(requests).toHaveLength(1);
});

test.each<[string, number, string, unknown]>([
  [
    "OpenAI",
    429,
    "account",
    openAi("You exceeded your current quota, please check your plan and billing details.", "insufficient_quota"),
  ],
  ["OpenAI", 401, "account", openAi("Incorrect API key provided")],
  ["Anthropic", 400, "account", claude("Your credit balance is too low to access the Anthropic API.")],
  ["Anthropic", 404, "account", claude("model: m", "not_found_error")],
  ["DeepSeek", 402, "account", openAi("Insufficient Balance")],
  ["Gemini", 400, "account", gemini(400, "API key not valid. Please pass a valid API key.")],
  [
    "Gemini",
    429,
    "outage",
    gemini(429, "You exceeded your current quota, please check your plan and billing details. Please retry in 2s."),
  ],
  [
    "Groq",
    429,
    "outage",
    openAi("Rate limit reached on tokens per minute (TPM): Limit 6000, Used 5000. Upgrade under settings/billing"),
  ],
  [
    "Anthropic",
    429,
    "outage",
    claude("This request would exceed your rate limit. Please reduce the prompt length.", "rate_limit_error"),
  ],
  ["OpenAI", 400, "rejected", openAi("Invalid image.")],
  [
    "OpenRouter",
    403,
    "rejected",
    openAi('m requires moderation on OpenAI. Your input was flagged for "harassment".', 403),
  ],
])("%s's HTTP %i is of the kind %s (%#)", async (server, status, fault, body) => {
  const { ask, requests } = await startProvider({ api: apiOf(server) }, json(status, body));
  await expect(ask()).rejects.toMatchObject({ fault });
  expect(requests).toHaveLength(fault === "outage" ? 4 : 1);
});

test.each<[string, Respond, boolean]>([
  ["an event", stream([openAi("This model's maximum context length is 4096 tokens.", 400)]), true],
  [
    "an event with a bare string",
    stream([{ error: "the model is loaded with context length of only 4096 tokens" }]),
    true,
  ],
  ["JSON", json(200, openAi("This endpoint's maximum context length is 4096 tokens.", 400)), false],
])("a fault under HTTP 200, as %s, is understood", async (_, answer, streaming) => {
  const { ask } = await startProvider({}, answer);
  await expect(ask({ streaming })).rejects.toMatchObject({ fault: "too-long", window: 4096 });
});

test("the message quotes a body whose shape the SDK does not know", async () => {
  const { ask } = await startProvider({}, json(422, { detail: "No such field" }));
  await expect(ask()).rejects.toThrow('local/m answered with HTTP 422: {"detail":"No such field"}.');
});

describe("in a host's own agent", () => {
  const call = async (answer: Respond) => ({
    model: createOpenAICompatible({ name: "host", baseURL: (await startServer([answer])).baseUrl })("m"),
    prompt: "Hello",
  });

  test("the SDK's failure after its own retries is known", async () => {
    const error = await generateText(await call(json(503, openAi("Busy"), { "retry-after-ms": "1" }))).catch(
      (thrown) => thrown,
    );
    expect(error).toBeInstanceOf(RetryError);
    expect(asModelError(error, "host/agent")).toMatchObject({
      fault: "outage",
      message: "host/agent answered with HTTP 503: Busy.",
    });
  });

  test("an error inside a stream is known", async () => {
    const errors: unknown[] = [];
    const answer = stream([chunk({ content: "Hi" }), openAi("Insufficient credits", 402)]);
    await streamText({ ...(await call(answer)), onError: ({ error }) => void errors.push(error) }).consumeStream();
    expect(asModelError(errors[0], "host/agent")?.fault).toBe("account");
  });

  test("the stream error of the SDK's major 7 is known by its shape", () => {
    const error = Object.assign(new Error("Overloaded"), { name: "AI_StreamProviderError", statusCode: 529 });
    expect(asModelError(error, "host/agent")?.fault).toBe("outage");
  });

  test.each([
    new TypeError("x is not a function"),
    new Error("prompt is too long"),
    "text",
    null,
    { status: 500 },
    { message: "mine" },
  ])("%s is not a provider's failure", (error) => expect(asModelError(error, "host/agent")).toBeUndefined());
});
