// A host's agents and tools. The package check compiles and runs this against each major of `ai`.
import assert from "node:assert/strict";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, stepCountIs, streamText, tool, ToolLoopAgent, type ToolSet } from "ai";
import type { Agent, ToolOptions } from "hawser";
import { chat } from "hawser/testing";
import { z } from "zod";

const ran: string[] = [];

const sdkTools = {
  lookUp: tool({
    description: "Finds an order",
    inputSchema: z.object({ order: z.string() }),
    execute: ({ order }, { turn }: ToolOptions) => (ran.push(`${turn?.origin.peerId} ${order}`), { tracking: "T-9" }),
  }),
  count: tool({ inputSchema: jsonSchema<{ n: number }>({ type: "object" }), execute: async ({ n }) => n + 1 }),
};
const anyTools: ToolSet = sdkTools;

/** Calls `lookUp` for a new question, and otherwise says how many results the request holds. */
async function provider(_url: unknown, init?: RequestInit): Promise<Response> {
  const { messages, stream } = JSON.parse(init!.body as string) as { messages: { role: string }[]; stream?: boolean };
  if (JSON.stringify(messages.at(-1)).includes("refuse me"))
    return Response.json({ error: { message: "refused" } }, { status: 400 });
  const results = messages.filter(({ role }) => role === "tool").length;
  const call = { index: 0, id: `c${results}`, function: { name: "lookUp", arguments: '{"order":"A1"}' } };
  const isAnswer = messages.at(-1)!.role === "tool";
  const message = isAnswer ? { content: `${results} found` } : { tool_calls: [call] };
  const choice = { delta: message, message, finish_reason: isAnswer ? "stop" : "tool_calls" };
  const body = JSON.stringify({ choices: [choice], usage: { prompt_tokens: 10, completion_tokens: 1 } });
  return new Response(stream ? `data: ${body}\n\n` : body);
}

const model = createOpenAICompatible({ name: "stand-in", baseURL: "http://127.0.0.1", fetch: provider })("m");
const stopWhen = stepCountIs(5);
const agents: Agent[] = [
  ({ system, modelMessages, tools, signal }) =>
    streamText({ model, system, messages: modelMessages, tools, stopWhen, abortSignal: signal, onError() {} }),
  ({ modelMessages, tools }) => generateText({ model, messages: modelMessages, tools, stopWhen }),
  ({ modelMessages, tools }) => new ToolLoopAgent({ model, tools }).generate({ messages: modelMessages }),
  ({ modelMessages, tools }) => new ToolLoopAgent({ model, tools }).stream({ messages: modelMessages }),
];

for (const agent of agents) {
  let inputTokens: number | undefined;
  const { alice, gateway } = await chat(
    {},
    {
      agent,
      tools: { ...sdkTools, own: { inputSchema: z.object({}), idempotent: true, execute: (_, { turn }) => turn.text } },
      setUp: (gateway) =>
        gateway.use(async (ctx, next) => {
          ctx.addTools(anyTools);
          await next();
          inputTokens = ctx.usage?.inputTokens;
        }),
    },
  );
  assert.equal(await alice.on("telegram").says("where is A1?"), "1 found");
  assert.equal(await alice.on("telegram").says("and now?"), "2 found");
  assert.equal(inputTokens, 20);
  assert.deepEqual(ran.splice(0), ["alice A1", "alice A1"]);
  if (agent === agents[0]) assert.match(await alice.on("telegram").says("refuse me"), /^Sorry/);
  await gateway.close();
}
