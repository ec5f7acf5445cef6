// A host's own agent on the real AI SDK, against a provider on loopback.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, streamText, tool, ToolLoopAgent } from "ai";
import type { Agent, Context, Turn } from "hawser";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { callChunk, chunk, json, type Respond, startServer, stream, textEvents } from "../provider/server.ts";
import { startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

const usage = { prompt_tokens: 12, completion_tokens: 3 };
const whole = (message: object, finish_reason: string) => json(200, { choices: [{ message, finish_reason }], usage });
const CALL = { id: "c1", type: "function", function: { name: "lookUp", arguments: '{"order":"A1"}' } };
const calls: Respond = (response, request) =>
  (request.body.stream
    ? stream([callChunk({ id: "c1" }), { ...chunk({}, "tool_calls"), usage }])
    : whole({ tool_calls: [CALL] }, "tool_calls"))(response, request);
const says =
  (content: string, end: "stop" | "length" = "stop"): Respond =>
  (response, request) =>
    (request.body.stream ? stream(textEvents("openai-completions", [content], end)) : whole({ content }, end))(
      response,
      request,
    );

const settings = (model: any, { system, modelMessages, tools, signal }: Turn) => ({
  model,
  system,
  messages: modelMessages,
  tools,
  abortSignal: signal,
  stopWhen: stepCountIs(5),
  maxRetries: 0,
});
const quietly = { onError() {} };
const WAYS: Record<string, (model: any) => Agent> = {
  streamText: (model) => (turn) => streamText({ ...settings(model, turn), ...quietly }),
  generateText: (model) => (turn) => generateText(settings(model, turn)),
  ToolLoopAgent: (model) => (turn) =>
    new ToolLoopAgent({ model, tools: turn.tools, instructions: turn.system, maxRetries: 0 }).generate({
      messages: turn.modelMessages,
    }),
};

async function start(way: (model: any) => Agent, ...answers: Respond[]) {
  const { baseUrl, requests } = await startServer(answers);
  const execute = vi.fn(async () => ({ tracking: "T-9" }));
  const seen: { usage?: Context["usage"]; errors: Error[] } = { errors: [] };
  const chat = await startChat(
    {},
    {
      agent: way(createOpenAICompatible({ name: "local", baseURL: baseUrl })("m")),
      tools: { lookUp: tool({ inputSchema: z.object({ order: z.string() }), execute }) },
      setUp(gateway) {
        gateway.use((ctx, next) => next().then(() => (seen.usage = ctx.usage)));
        gateway.onError((error) => seen.errors.push(error));
      },
    },
  );
  const lastRoles = () =>
    requests
      .at(-1)!
      .body.messages.map(({ role }: any) => role)
      .join(" ");
  return { chat, alice: chat.alice.on("telegram"), requests, execute, seen, lastRoles };
}

describe.each(Object.entries(WAYS))("the result of %s", (name, way) => {
  test("has its calls kept and its usage counted", async () => {
    const { alice, requests, seen, lastRoles } = await start(way, calls, says("Shipped."));
    expect(await alice.says("where is A1?")).toBe("Shipped.");
    expect(seen.usage).toEqual({ inputTokens: 24, outputTokens: 6, model: "host/agent" });
    await alice.says("its number?");
    expect(lastRoles()).toBe("system user assistant tool assistant user");
    expect(requests.at(-1)!.body.messages[3].content).toBe('{"tracking":"T-9"}');
  });

  test("fails visibly on a 400, with the cause for the host alone, and keeps the call", async () => {
    const refusal = json(400, { error: { message: "account acme-7 may not do that" } });
    const { alice, seen, lastRoles } = await start(way, calls, refusal, says("ok"));
    expect(await alice.says("where is A1?")).toBe("Sorry, I could not answer that. The bot's log has the cause.");
    expect(seen.errors).toMatchObject([{ kind: "turn", message: expect.stringContaining("acme-7") }]);
    await alice.says("try again");
    expect(lastRoles()).toBe("system user assistant tool assistant user");
  });

  test("goes on after a crash from the stored result", async () => {
    const hung = deferred();
    const { chat, alice, execute, lastRoles } = await start(way, calls, () => hung.resolve(), says("Shipped."));
    await alice.sends("where is A1?");
    await hung.promise;
    await chat.restart();
    await alice.hears("Shipped.");
    // Only a stream shows what came with a call. Without that, the request begins a new turn.
    const ending = name === "streamText" ? "" : " assistant user";
    expect([execute.mock.calls.length, lastRoles()]).toEqual([1, `system user assistant tool${ending}`]);
  });

  test("fails visibly if the model says nothing after a tool, and keeps the call", async () => {
    const { alice, seen, lastRoles } = await start(way, calls, says("<think>hmm</think>"), says("ok"));
    expect(await alice.says("where is A1?")).toBe("Sorry, I could not answer that. host/agent returned no text.");
    expect(seen.errors).toHaveLength(1);
    await alice.says("try again");
    expect(lastRoles()).toBe("system user assistant tool assistant user");
  });

  test("stops /status from saying that thinking is off, once it has reasoning", async () => {
    const message = { reasoning_content: "hmm", content: "Four." };
    const thinks: Respond = (response, request) =>
      (request.body.stream ? stream([chunk(message, "stop")]) : whole(message, "stop"))(response, request);
    const { alice } = await start(way, says("Hello."), thinks);
    await alice.says("hi");
    expect(await alice.says("/status")).toContain("Thinking: off");
    await alice.says("2+2?");
    expect(await alice.says("/status")).toContain("Thinking: the model's default");
  });

  test("is marked at the token limit, and loses its reasoning", async () => {
    const { alice } = await start(way, says("<think>hmm</think>It is", "length"));
    expect(await alice.says("2+2?")).toBe("It is\n\n(The answer was cut off at the model's token limit.)");
  });
});

test("an agent that returns only textStream fails visibly too", async () => {
  const way =
    (model: any): Agent =>
    (turn) =>
      streamText({ ...settings(model, turn), ...quietly }).textStream;
  const { chat, alice } = await start(way, json(400, { error: { message: "no" } }));
  expect(await alice.says("hi")).toContain("Sorry");
  expect(chat.logs.join()).toContain("Return streamText's result");
});

test("an agent that passes only the text view repeats no tool after a crash, and its call is kept once", async () => {
  const hung = deferred();
  const way =
    (model: any): Agent =>
    (turn) =>
      streamText({
        model,
        tools: turn.tools,
        stopWhen: stepCountIs(5),
        messages: turn.text === "and?" ? turn.modelMessages : turn.messages,
        maxRetries: 0,
        ...quietly,
      });
  const { chat, alice, execute, lastRoles } = await start(way, calls, () => hung.resolve(), calls, says("Shipped."));
  await alice.sends("where is A1?");
  await hung.promise;
  await chat.restart();
  await alice.hears("Shipped.");
  await alice.says("and?");
  expect([execute.mock.calls.length, lastRoles()]).toEqual([1, "user assistant tool assistant user"]);
});

test("a tool that the host gives streamText itself is stored as it ends", async () => {
  const hung = deferred();
  const execute = vi.fn(async () => "found");
  const own = { search: tool({ inputSchema: z.object({}), execute }) };
  const search = stream([
    callChunk({ id: "s", function: { name: "search", arguments: "{}" } }),
    chunk({}, "tool_calls"),
  ]);
  const way =
    (model: any): Agent =>
    (turn) =>
      streamText({ ...settings(model, turn), tools: own });
  const { chat, alice, requests } = await start(way, search, () => hung.resolve(), says("Done."));
  await alice.sends("search");
  await hung.promise;
  await chat.restart();
  await alice.hears("Done.");
  expect([execute.mock.calls.length, requests.at(-1)!.body.messages.at(-1).content]).toEqual([1, "found"]);
});

test("{ text, messages } keeps the messages' calls", async () => {
  const messages = [
    { role: "assistant", content: [{ type: "tool-call", toolCallId: "a", toolName: "count", input: {} }] },
    {
      role: "tool",
      content: [{ type: "tool-result", toolCallId: "a", toolName: "count", output: { type: "json", value: 3 } }],
    },
  ];
  const chat = await startChat({}, { agent: () => ({ text: "Three.", messages }) });
  expect(await chat.alice.on("telegram").says("how many?")).toBe("Three.");
  await chat.alice.on("telegram").says("sure?");
  expect(chat.turns[1]!.modelMessages.slice(1, 4)).toMatchObject([
    messages[0]!,
    { content: [{ output: { value: "3" } }] },
    { content: [{ text: "Three." }] },
  ]);
});
