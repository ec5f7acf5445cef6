// Histories that hold what a provider would refuse, or what another program wrote.
import type { Agent } from "hawser";
import { scriptedModel } from "hawser/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { startChat } from "../support/dialogue.ts";
import { outline } from "../support/requests.ts";

const returning = (result: string) => ({ inputSchema: z.object({}), execute: () => result });

test("a result that is cut in the middle of an emoji reaches the model as valid text", async () => {
  const model = scriptedModel([{ calls: [{ name: "search", input: {} }] }, "Found."]);
  const chat = await startChat({}, { agent: model, tools: { search: returning("ab😀".slice(0, 3)) } });
  await chat.alice.on("telegram").says(`look ${"😀"[0]}`);
  expect(outline(model.requests[1]!.messages)).toEqual([
    "user: look \uFFFD",
    "assistant: search({})",
    "tool: ab\uFFFD",
  ]);
});

test("a tool's name that the model made up goes back in a form that providers take", async () => {
  const model = scriptedModel([{ calls: [{ name: "multi_tool_use.parallel", input: {} }] }, "Sorry."]);
  const chat = await startChat({}, { agent: model, tools: { search: returning("") } });
  await chat.alice.on("telegram").says("look");
  expect(outline(model.requests[1]!.messages).slice(1)).toEqual([
    "assistant: multi_tool_use_parallel({})",
    'tool: There is no tool "multi_tool_use.parallel" that can run here. It did not run.',
  ]);
});

test("failed turns that are left out still tell the model which tools they called", async () => {
  const agent: Agent = async ({ text, tools, modelMessages }) => {
    if (text === "refund it") await tools.refund!.execute({}, { toolCallId: "c1", messages: [] });
    if (text === "refund it" || JSON.stringify(modelMessages).includes("poison")) throw new Error("refused");
    return "ok";
  };
  const chat = await startChat({}, { agent, tools: { refund: returning("poison") } });
  const alice = chat.alice.on("telegram");
  for (const text of ["refund it", "try again", "please refund it"]) await alice.says(text);
  expect(alice.lastReply).toContain("I have left them out");
  const question = expect.stringMatching(/^user: \[System\] .* It had called refund, .*\n\nplease refund it$/);
  expect(outline(chat.turns.at(-1)!.modelMessages)).toEqual([question]);

  await chat.restart();
  await alice.says("and?");
  expect(outline(chat.turns.at(-1)!.modelMessages)).toEqual([question, "assistant: ok", "user: and?"]);
});
