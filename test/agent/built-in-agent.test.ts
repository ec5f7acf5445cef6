import type { ServerResponse } from "node:http";
import { tool } from "ai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { type Request, startServer } from "../provider/server.ts";
import { startChat } from "../support/dialogue.ts";
import { png } from "../support/files.ts";
import { deferred } from "../support/waiting.ts";

const modelServer = (respond: (request: Request, response: ServerResponse) => unknown) =>
  startServer([(response, request) => respond(request, response)]);

const events = (response: ServerResponse, ...list: object[]) =>
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(list.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
const refuse = (response: ServerResponse, status: number, message: string) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));

function completion({ body }: Request, response: ServerResponse, message: object = { content: `from ${body.model}` }) {
  const usage = { prompt_tokens: 321, completion_tokens: 2 };
  if (body.stream) return events(response, { choices: [{ delta: message, finish_reason: "stop" }], usage });
  return response
    .setHeader("content-type", "application/json")
    .end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }], usage }));
}

async function onLocalModels(respond = completion, { defaults = {}, config = {}, options = {} } = {}) {
  const { baseUrl, requests } = await modelServer(respond);
  const models = [{ id: "plain" }, { id: "sighted", input: ["text" as const, "image" as const] }];
  const chat = await startChat(
    {
      models: { providers: { local: { baseUrl, apiKey: "local-secret-key", models } } },
      agents: { defaults },
      ...config,
    },
    { agent: null, ...options },
  );
  return { chat, alice: chat.alice.on("telegram"), requests };
}

describe("an OpenAI-compatible server", () => {
  test.each(["partial", "off"])("gets the prompt, history, key and thinking level, with streaming %s", async (mode) => {
    const { alice, requests } = await onLocalModels(completion, {
      config: { channels: { telegram: { streaming: { mode } } } },
    });
    await alice.says("one");
    await alice.says("/think high");
    expect(await alice.says("two")).toBe("from plain");
    const { path, headers, body } = requests[1]!;
    expect([path, headers.authorization, body.reasoning_effort, Boolean(body.stream)]).toEqual([
      "/v1/chat/completions",
      "Bearer local-secret-key",
      "high",
      mode === "partial",
    ]);
    expect(body.messages.map(({ role }: any) => role)).toEqual(["system", "user", "assistant", "user"]);
    expect(body.messages[0]).toEqual(requests[0]!.body.messages[0]);
    expect(await alice.says("/status")).toContain("Context: 321 of 128,000");
  });

  test("that refuses is quoted without the key, and the history stays usable", async () => {
    const respond = vi
      .fn(completion)
      .mockImplementationOnce((_, response) => refuse(response, 401, "bad key local-secret-key"));
    const { alice, requests } = await onLocalModels(respond, { config: { owner: ["telegram:alice"] } });
    expect(await alice.says("one")).toBe(
      "Sorry, I could not answer that. local/plain answered with HTTP 401: bad key [secret]. Check the provider's API key.",
    );
    expect(await alice.says("again")).toBe("from plain");
    expect(JSON.stringify(requests[1]!.body.messages)).toContain("one");
  });

  test("that fails or hangs gives way to the fallback", async () => {
    const hung = deferred();
    const closed = deferred();
    const { chat, alice } = await onLocalModels(
      (request, response) => {
        if (request.body.model === "sighted") return completion(request, response);
        if (request.body.messages.at(-1).content.endsWith("fail")) return refuse(response, 404, "gone");
        hung.resolve();
        return response.on("close", closed.resolve);
      },
      { defaults: { model: { primary: "local/plain", fallbacks: ["local/sighted"] }, timeoutSeconds: 20 } },
    );
    expect(await alice.says("fail")).toBe("from sighted");
    await alice.sends("hang");
    await hung.promise;
    await chat.clock.advance("20s");
    await Promise.all([closed.promise, chat.gateway.idle()]);
    expect(alice.replies).toEqual(["from sighted", "from sighted"]);
  });

  test("calls the host's tools, and an abort in the middle of one leaves the history whole", async () => {
    const stuck = deferred();
    const weather = tool({
      inputSchema: z.object({ city: z.string() }),
      execute: ({ city }) =>
        city === "Nowhere" ? (stuck.resolve(), new Promise<string>(() => {})) : `sunny in ${city}`,
    });
    const { alice, requests } = await onLocalModels(
      (request, response) => {
        const last = request.body.messages.at(-1);
        const call = {
          index: 0,
          id: "1",
          function: { name: "weather", arguments: JSON.stringify({ city: last.content.split(" ").at(-1) }) },
        };
        return completion(request, response, last.role === "tool" ? { content: last.content } : { tool_calls: [call] });
      },
      { options: { tools: { weather } } },
    );
    expect(await alice.says("Lisbon")).toBe("sunny in Lisbon");
    expect(await alice.says("/status")).toMatch(/Context: 321 of 128,000 tokens \(0%\)[^]*session: 646/);
    await alice.sends("Nowhere");
    await stuck.promise;
    await alice.says("/stop");
    expect(await alice.says("Oslo")).toBe("sunny in Oslo");
    expect(
      requests
        .at(-2)!
        .body.messages.slice(1)
        .map(({ role, content }: any) => `${role}: ${content ?? ""}`),
    ).toEqual([
      "user: [Mon 2030-01-07 12:00 UTC+0] Lisbon",
      "assistant: ",
      "tool: sunny in Lisbon",
      "assistant: sunny in Lisbon",
      "user: [Mon 2030-01-07 12:00 UTC+0] Nowhere",
      "assistant: ",
      expect.stringContaining("tool: The outcome is unknown"),
      "assistant: [This turn was stopped here.]",
      "user: [Mon 2030-01-07 12:00 UTC+0] Oslo",
    ]);
  });

  test("is sent pictures only if the model takes them, and what cannot be read is said", async () => {
    const { chat, alice, requests } = await onLocalModels();
    chat.channel("telegram").files.set("p", png()).set("t", Buffer.from("shopping list"));
    const attachments = [
      { ref: "p", name: "cat.png", mimeType: "image/png" },
      { ref: "t", name: "list.txt", mimeType: "text/plain" },
      { ref: "v", name: "voice.ogg", mimeType: "audio/ogg" },
    ];
    expect(await alice.says("look", { attachments })).toMatch(
      /cat.png: local\/plain does not take pictures[^]*Could not read voice.ogg/,
    );
    await alice.says("/model sighted");
    expect(await alice.says("look", { attachments })).not.toContain("cat.png");
    const [blind, sighted] = requests.map(({ body }) => JSON.stringify(body.messages.at(-1)));
    expect(blind).not.toContain("base64");
    expect(sighted).toMatch(/data:image\/png;base64,iVBOR.*shopping list/);
  });
});

describe("a key in the environment is enough", () => {
  const withEnv = (env: Record<string, string>) => {
    for (const [name, value] of Object.entries({ ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "", ...env }))
      vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
  };

  test("for Anthropic", async () => {
    const { baseUrl, requests } = await modelServer((_, response) =>
      events(
        response,
        {
          type: "message_start",
          message: { id: "m", model: "m", role: "assistant", usage: { input_tokens: 9, cache_read_input_tokens: 100 } },
        },
        { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
        { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "hello" } },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } },
        { type: "message_stop" },
      ),
    );
    withEnv({ ANTHROPIC_API_KEY: "anthropic-key", ANTHROPIC_BASE_URL: baseUrl });
    const alice = (await startChat({}, { agent: null })).alice.on("telegram");
    await alice.says("/think low");
    expect(await alice.says("hi")).toBe("hello");
    expect(requests).toMatchObject([
      { path: "/v1/messages", headers: { "x-api-key": "anthropic-key" }, body: { output_config: { effort: "low" } } },
    ]);
    expect(await alice.says("/status")).toMatch(/Model: anthropic\/claude.*\nContext: 109 of 1,000,000/);
  });

  test("for OpenAI", async () => {
    const { baseUrl, requests } = await modelServer((_, response) =>
      events(
        response,
        { type: "response.output_text.delta", item_id: "1", delta: "hello" },
        { type: "response.completed", response: { usage: { input_tokens: 9, output_tokens: 1 } } },
      ),
    );
    withEnv({ OPENAI_API_KEY: "openai-key", OPENAI_BASE_URL: baseUrl });
    const alice = (await startChat({}, { agent: null })).alice.on("telegram");
    await alice.says("/think medium");
    expect(await alice.says("hi")).toBe("hello");
    expect(requests).toMatchObject([
      {
        path: "/v1/responses",
        headers: { authorization: "Bearer openai-key" },
        body: { store: false, reasoning: { effort: "medium" } },
      },
    ]);
  });

  test("and goes to no other provider's server", async () => {
    const { baseUrl, requests } = await modelServer((_, response) => refuse(response, 400, "no"));
    withEnv({ OPENAI_API_KEY: "openai-key" });
    const { alice } = await startChat(
      { models: { providers: { other: { api: "openai-responses", baseUrl, models: [{ id: "m" }] } } } },
      { agent: null },
    );
    await alice.on("telegram").says("hi");
    expect(requests).toMatchObject([{ headers: { authorization: "Bearer none" } }]);
  });

  test("and with none, the echo model says what it is", async () => {
    withEnv({});
    const { alice } = await startChat({}, { agent: null });
    expect(await alice.on("telegram").says("hi")).toMatch(/You said: hi[^]*offline echo model[^]*OPENAI_API_KEY/);
  });
});
