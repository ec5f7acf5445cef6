import fc from "fast-check";
import { chat as startChat, type ScriptedReply, scriptedModel } from "hawser/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { estimateTokens } from "../../src/agent/window.ts";
import { faultsIn, outline } from "../support/requests.ts";

const WINDOW = 3000;
const CONFIG = {
  owner: ["telegram:alice"],
  models: { providers: { p: { models: ["a", "b"].map((id) => ({ id, contextWindow: WINDOW })) } } },
  agents: { defaults: { model: { primary: "p/a", fallbacks: ["p/b"] }, heartbeat: { every: "7m" } } },
  cron: { jobs: [{ id: "note", schedule: "*/5 * * * *", message: "write a note" }] },
};

const act = fc.constantFrom(
  "say",
  "say",
  "say",
  "say long",
  "/stop",
  "/compact",
  "/reset",
  "/resume",
  "event",
  "wait",
  "restart",
);
const move = fc.constantFrom(
  "text",
  "text",
  "empty",
  "error",
  "hang",
  "call",
  "call",
  "two calls",
  "long call",
  "hanging call",
);

test("whatever happens, roles alternate, every call has its result, requests fit and no tool runs twice", async () => {
  const met = new Set<string>();
  const property = fc.asyncProperty(
    fc.array(act, { minLength: 15, maxLength: 30 }),
    fc.infiniteStream(move),
    async (acts, moves) => {
      const ran: number[] = [];
      let calls = 0;
      const call = (kind: string) => ({ name: "work", input: { kind, number: ++calls } });
      const work = {
        inputSchema: z.object({ kind: z.string(), number: z.number() }),
        execute({ kind, number }: any) {
          ran.push(number);
          return kind === "hanging call" ? new Promise(() => {}) : "result ".repeat(kind === "long call" ? 3000 : 1);
        },
      };
      const model = scriptedModel(({ tools }): ScriptedReply | Promise<never> => {
        const next = tools.length > 0 ? moves.next().value : "text";
        if (next === "hang") return new Promise<never>(() => {});
        if (next === "error") return new Error("down");
        if (next === "text" || next === "empty") return next === "text" ? "an answer" : "";
        return {
          text: calls % 2 ? "working" : "",
          calls: next === "two calls" ? [call(next), call(next)] : [call(next)],
        };
      });
      const chat = await startChat(CONFIG, { agent: model, tools: { work } });
      const alice = chat.alice.on("telegram");

      for (const next of acts) {
        if (next === "event") await chat.gateway.notify("something happened");
        else if (next === "restart") await chat.restart();
        else if (next === "wait") await chat.clock.advance("6m");
        else await alice.sends(next === "say long" ? "word ".repeat(900) : next);
        await chat.clock.advance(0);
      }
      await chat.gateway.close({ drainMs: 0 });

      expect(new Set(ran).size).toBe(ran.length);
      for (const { messages } of model.requests) {
        const text = outline(messages).join("\n");
        expect(faultsIn(messages)).toEqual([]);
        expect(estimateTokens(text)).toBeLessThan(WINDOW);
        for (const sign of SIGNS) if (text.includes(sign)) met.add(sign);
      }
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 120 });
  expect(met).toEqual(new Set(SIGNS));
});

/** Each must turn up in some request, or the dialogues were too tame. */
const SIGNS = [
  "[Summary of",
  "[System] something",
  "conversation begins",
  "was stopped",
  "failed here",
  "is unknown",
  "save room",
];
