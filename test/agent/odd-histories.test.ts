// Histories that hold what a provider would refuse, or what another program wrote.
import type { Agent } from "hawser";
import { scriptedModel } from "hawser/testing";
import { describe, expect, test } from "vitest";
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

describe("pictures inside OpenClaw's transcript", () => {
  const image = (data: Buffer, mimeType = "image/png") => ({ type: "image", data: data.toString("base64"), mimeType });

  async function requestAfter(messages: object[]) {
    const model = scriptedModel(() => "ok");
    const chat = await startChat({}, { agent: model });
    await chat.alice.on("telegram").says("hello");
    const append = messages.map((message, id) => ({ type: "message", id: `e${id}`, timestamp: "", message }));
    await chat.store.commit({ transcripts: [{ name: `${chat.turns[0]!.session.id}.jsonl`, append: append as never }] });
    await chat.restart();
    await chat.alice.on("telegram").says("and?");
    expect(model.requests).toHaveLength(2);
    return model.requests[1]!.messages;
  }

  test("reach the model, from a person and from a tool", async () => {
    const [photo, screenshot] = [Buffer.from("photo"), Buffer.from("screenshot")];
    const request = await requestAfter([
      { role: "user", content: [{ type: "text", text: "see" }, image(photo), image(photo, "image/tiff")] },
      { role: "assistant", content: [{ type: "toolCall", id: "c1", name: "browser", arguments: {} }] },
      { role: "toolResult", toolCallId: "c1", toolName: "browser", content: [image(screenshot)] },
    ]);
    expect(request[2]!.content).toEqual([
      { type: "text", text: "see" },
      { type: "file", mediaType: "image/png", data: new Uint8Array(photo) },
      { type: "text", text: expect.stringContaining("Could not read picture") },
    ]);
    expect(request[4]!.content).toMatchObject([
      { output: { value: [{ type: "image-data", data: screenshot.toString("base64") }] } },
    ]);
  });

  test("count as pictures, so large ones cost the history none of its words", async () => {
    const turn = [
      { role: "user", content: [image(Buffer.alloc(2_000_000))] },
      { role: "assistant", content: "Nice." },
    ];
    const lines = outline(await requestAfter([...turn, ...turn, ...turn, ...turn]));
    expect(lines[0]).toBe("user: hello");
    expect(lines.filter((line) => line.includes("<file>"))).toHaveLength(4);
  });
});

test("what an agent changes in its messages does not reach the next turn", async () => {
  const seen = [];
  const agent: Agent = ({ modelMessages }) => {
    seen.push(outline(modelMessages));
    for (const { content } of modelMessages) {
      content[0].text = "changed";
      content.push({ type: "text", text: "added" });
    }
    return "ok";
  };
  const alice = (await startChat({}, { agent })).alice.on("telegram");
  for (const text of ["one", "two", "three"]) await alice.says(text);
  expect(seen.at(-1)).toEqual(["user: one", "assistant: ok", "user: two", "assistant: ok", "user: three"]);
});
