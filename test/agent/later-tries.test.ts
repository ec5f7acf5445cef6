// What a fallback model finds of the calls that the first model made.
import type { Agent } from "hawser";
import { scriptedModel } from "hawser/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { MODELS, startChat, transcriptOf } from "../support/dialogue.ts";
import { outline } from "../support/requests.ts";
import { deferred } from "../support/waiting.ts";

const REFUND = { calls: [{ name: "refund", input: {} }] };
const WITH_FALLBACK = {
  ...MODELS,
  agents: { defaults: { timeoutSeconds: 60, model: { primary: "vendor/model-a", fallbacks: ["vendor/model-b"] } } },
};
const nextTick = () => new Promise((resolve) => setImmediate(resolve));

test.each(["before", "after"])(
  "a tool that outlasts the time-out runs once, if it ends %s the fallback repeats the call",
  async (when) => {
    const [started, mayEnd] = [deferred(), deferred()];
    const execute = vi.fn(() => (started.resolve(), mayEnd.promise.then(() => "R-77")));
    const model = scriptedModel(async () => {
      if (model.requests.length > 2) return "Refunded.";
      if (model.requests.length === 2 && when === "before") await Promise.resolve(mayEnd.resolve()).then(nextTick);
      else if (model.requests.length === 2) void nextTick().then(() => mayEnd.resolve());
      return REFUND;
    });
    const chat = await startChat(WITH_FALLBACK, {
      agent: model,
      tools: { refund: { inputSchema: z.object({}), execute } },
    });
    await chat.alice.on("telegram").sends("refund it");
    await started.promise;
    await chat.clock.advance("61s");
    await chat.alice.on("telegram").hears("Refunded.");

    expect(execute).toHaveBeenCalledOnce();
    const results = (await transcriptOf(chat)).filter(({ message }) => message?.role === "toolResult");
    expect(results.map(({ message }) => message!.content)).toEqual(Array(2).fill([{ type: "text", text: "R-77" }]));
  },
);

test("a host that gives back the whole conversation has an earlier try's call kept once", async () => {
  const agent: Agent = async ({ model, text, tools, modelMessages }) => {
    if (model.id === "model-a" && text === "refund it") {
      await tools.refund!.execute({}, { toolCallId: "c1", messages: [] });
      throw new Error("overloaded");
    }
    return { text: "Refunded.", messages: [...modelMessages, { role: "assistant", content: "Refunded." }] };
  };
  const tools = { refund: { inputSchema: z.object({}), execute: () => "R-77" } };
  const chat = await startChat(WITH_FALLBACK, { agent, tools });
  await chat.alice.on("telegram").says("refund it");
  await chat.alice.on("telegram").says("and?");
  expect(outline(chat.turns.at(-1)!.modelMessages)).toEqual([
    "user: refund it",
    "assistant: refund({})",
    "tool: R-77",
    "assistant: Refunded.",
    "user: and?",
  ]);
});

test.each([
  ["is read the same again runs again", z.string().transform((day) => new Date(day)), "2030-01-07", 2, "done"],
  [
    "would be changed again runs again with the same input",
    z.number().transform((dollars) => dollars * 100),
    5,
    2,
    "done",
  ],
])("a host's idempotent call that was cut off, whose input %s", async (_, schema, value, runs, result) => {
  const started = deferred();
  const inputSchema = z.object({ value: schema });
  const input = inputSchema.parse({ value });
  const execute = vi
    .fn((_input) => "done" as unknown)
    .mockImplementationOnce(() => (started.resolve(), new Promise(() => {})));
  const agent: Agent = async ({ attempt, tools, modelMessages }) => {
    if (attempt === 1) await tools.setPrice!.execute(input, { toolCallId: "c1", messages: [] });
    return outline(modelMessages.filter(({ role }) => role === "tool")).at(-1)!;
  };
  const chat = await startChat({}, { agent, tools: { setPrice: { inputSchema, execute, idempotent: true } } });
  await chat.alice.on("telegram").sends("set it");
  await started.promise;
  await chat.restart();
  await chat.gateway.idle();
  expect(chat.alice.on("telegram").lastReply).toContain(result);
  expect(execute.mock.calls.map(([given]) => given)).toEqual(Array(runs).fill(input));
});
