import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { ModelMessage } from "../../src/agent/model-messages.ts";
import { joinTextEvents } from "../../src/agent/provider/join-events.ts";
import {
  anthropic,
  APIS,
  callChunk,
  chunk,
  frames,
  historyAfter,
  json,
  LOOK_UP,
  responses,
  says,
  SHIPPED,
  startProvider,
  stream,
  textEvents,
} from "./server.ts";

const COMPLETIONS = "openai-completions";
const tools = [LOOK_UP];
const CALLED = chunk({}, "tool_calls");

describe.each(APIS)("%s", (api) => {
  test("gives its text and usage", async () => {
    const { ask, previews } = await startProvider({ api }, stream(textEvents(api, ["Ship", "ped", "."], "stop")));
    expect(await ask()).toEqual({ ...SHIPPED, usage: { inputTokens: 12, outputTokens: 3 } });
    expect(previews.at(-1)).toBe("Shipped.");
  });

  test.each(["length", "refusal", undefined] as const)("says that it ended with %s", async (end) => {
    const { ask } = await startProvider({ api }, stream(textEvents(api, ["Shipped."], end)));
    expect(await ask()).toMatchObject({ ...SHIPPED, stopReason: end ?? "incomplete" });
  });

  test("loses no text when its events are joined, wherever the bytes are cut", () => {
    const tricky = fc.constantFrom('"', "\\", "\n\n", " ", "天", '"delta":"', '"obfuscation":"x"', "\ud83d", "\ude00");
    const pieces = fc.array(fc.oneof(tricky, fc.string({ unit: "grapheme" })), { minLength: 3 });
    const textsOf = (bytes: Uint8Array) =>
      [
        ...Buffer.from(bytes)
          .toString()
          .matchAll(/^data: ([^\n]*)/gm),
      ]
        .map(([, data]) => JSON.parse(data!))
        .map((event) => event.choices?.[0]?.delta.content ?? event.delta?.text ?? event.delta)
        .filter((text) => typeof text === "string");
    const holds = fc.property(pieces, fc.nat(), (texts, place) => {
      const bytes = Buffer.from(frames(textEvents(api, texts, "stop")));
      const halves = [bytes.subarray(0, place % bytes.length), bytes.subarray(place % bytes.length)];
      expect(textsOf(Buffer.concat(halves.map(joinTextEvents))).join("")).toBe(texts.join(""));
      expect(textsOf(joinTextEvents(bytes))).toEqual([texts.join("")]);
    });
    fc.assert(holds, { seed: 12, numRuns: 300 });
  });
});

test("events that hold more than text are not joined", () => {
  const both = chunk({ content: "ha", reasoning_content: "ha" });
  const other = { ...chunk({ content: "ha" }), id: "other" };
  const bytes = Buffer.from(
    frames([both, both, callChunk({}, "1"), callChunk({}, "1"), chunk({ content: "ha" }), other]),
  );
  expect(joinTextEvents(bytes)).toBe(bytes);
});

test("an answer that nobody watches is asked for in one piece", async () => {
  const choices = [{ message: { content: "Shipped.", reasoning_content: "Hm." }, finish_reason: "length" }];
  const { ask, requests } = await startProvider({}, json(200, { choices }));
  expect(await ask({ streaming: false })).toMatchObject({
    content: [{ type: "thinking", thinking: "Hm." }, ...SHIPPED.content],
    stopReason: "length",
  });
  expect(requests[0]!.body.stream).toBeUndefined();
});

test.each([
  [chunk({ refusal: "No." }, "stop"), "refusal"],
  [chunk({ content: "Yes." }, "eos"), "stop"],
  [chunk({ content: "Ye" }, "model_length"), "length"],
])("other ways to end are understood (%#)", async (event, stopReason) => {
  expect(await (await startProvider({}, stream([event]))).ask()).toMatchObject({ stopReason });
});

test.each([
  ["gpt-5-mini", "max_completion_tokens"],
  ["o3", "max_completion_tokens"],
  ["llama3.2", "max_tokens"],
])("%s is given its limit as %s", async (id, field) => {
  const { ask, requests } = await startProvider({ id, maxTokens: 500 }, says(COMPLETIONS));
  await ask();
  expect(Object.entries(requests[0]!.body).filter(([key]) => key.startsWith("max_"))).toEqual([[field, 500]]);
});

describe("reasoning goes back", () => {
  /** The second request's body, after the first was answered with `events`. */
  async function sentBack(settings: Parameters<typeof startProvider>[0], events: object[]) {
    const { ask, previews, requests } = await startProvider(
      settings,
      stream(events),
      says(settings.api ?? COMPLETIONS),
    );
    const reply = await ask({ tools, thinking: "high" });
    expect([reply.stopReason, previews]).toEqual(["toolUse", []]);
    await ask({ tools, thinking: "high", messages: historyAfter(reply) });
    return requests[1]!.body;
  }

  test("to Anthropic, signed or redacted", async () => {
    const { messages } = await sentBack({ api: "anthropic-messages", id: "claude-sonnet-5" }, [
      anthropic.start,
      ...anthropic.block(
        0,
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: "Hm." },
        { type: "signature_delta", signature: "one" },
      ),
      ...anthropic.block(1, { type: "thinking", thinking: "" }, { type: "signature_delta", signature: "two" }),
      ...anthropic.block(2, { type: "redacted_thinking", data: "hidden" }),
      ...anthropic.block(
        3,
        { type: "tool_use", id: "toolu_1", name: "lookUp", input: {} },
        { type: "input_json_delta", partial_json: '{"order":"A1"}' },
      ),
      ...anthropic.end("tool_use"),
    ]);
    expect(messages[1].content).toEqual([
      { type: "thinking", thinking: "Hm.", signature: "one" },
      { type: "thinking", thinking: "", signature: "two" },
      { type: "redacted_thinking", data: "hidden" },
      { type: "tool_use", id: "toolu_1", name: "lookUp", input: { order: "A1" } },
    ]);
  });

  test("to OpenAI, encrypted, with nothing stored there", async () => {
    const call = { type: "function_call", call_id: "call_1", name: "lookUp", arguments: '{"order":"A1"}' };
    const { input, store, include } = await sentBack({ api: "openai-responses", id: "gpt-5.5" }, [
      responses.start,
      ...responses.item(0, { type: "reasoning", id: "rs_1", encrypted_content: "hidden" }),
      ...responses.item(1, { ...call, id: "fc_1", status: "completed" }),
      responses.end(),
    ]);
    expect([store, include]).toEqual([false, ["reasoning.encrypted_content"]]);
    expect(input.slice(2, 4)).toEqual([{ type: "reasoning", encrypted_content: "hidden", summary: [] }, call]);
  });

  test.each([
    ["deepseek", "Hm.", "Hm."],
    ["moonshot", "", " "],
    ["groq", "Hm.", undefined],
  ])("to %s as it needs it", async (name, reasoning_content, expected) => {
    const { messages } = await sentBack({ name }, [chunk({ reasoning_content }), callChunk({ id: "a" }), CALLED]);
    expect(messages[2].reasoning_content).toBe(expected);
  });

  test.each([
    [{ google: { thought_signature: "signed" } }, "signed"],
    [undefined, "skip_thought_signature_validator"],
  ])("to Gemini on its call (%#)", async (extra_content, expected) => {
    const { messages } = await sentBack({ name: "gemini" }, [callChunk({ id: "a", extra_content }), chunk({}, "stop")]);
    expect(messages[2].tool_calls[0].extra_content).toEqual({ google: { thought_signature: expected } });
  });

  test("to OpenRouter, with the pieces of each detail joined", async () => {
    const detail = (fields: object) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const encrypted = { type: "reasoning.encrypted", index: 0, data: "hidden" };
    const { messages } = await sentBack({ name: "openrouter" }, [
      detail({ text: "H" }),
      detail({ text: "m." }),
      detail({ signature: "signed" }),
      chunk({ reasoning_details: [encrypted] }),
      callChunk({ id: "a" }),
      CALLED,
    ]);
    expect(messages[2].reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "Hm.", signature: "signed" },
      encrypted,
    ]);
  });

  test("unless the provider no longer accepts it", async () => {
    const api = "anthropic-messages";
    const error = {
      type: "invalid_request_error",
      message: "messages.1.content.0: Invalid `signature` in `thinking` block",
    };
    const { ask, requests } = await startProvider({ api }, json(400, { type: "error", error }), says(api));
    const messages = historyAfter({
      content: [
        { type: "thinking", thinking: "Hm.", providerOptions: { anthropic: { signature: "old" } } },
        { type: "toolCall", id: "a", name: "lookUp", arguments: {} },
      ],
      stopReason: "toolUse",
      usage: {},
    });
    expect(await ask({ tools, messages })).toMatchObject(SHIPPED);
    expect(requests.map(({ body }) => body.messages[1].content[0].type)).toEqual(["thinking", "tool_use"]);
  });
});

describe("a call", () => {
  const called = (id: string, input: unknown = {}) =>
    historyAfter({
      content: [{ type: "toolCall", id, name: "lookUp", arguments: input }],
      stopReason: "toolUse",
      usage: {},
    });

  test.each([undefined, "", "call_0"])("with the id %j gets one of its own", async (id) => {
    const { ask } = await startProvider({}, stream([callChunk({ id }), CALLED]));
    expect((await ask({ tools, messages: called("call_0") })).content).toEqual([
      { type: "toolCall", id: expect.stringMatching(/^\w{9,}$/), name: "lookUp", arguments: { order: "A1" } },
    ]);
  });

  test.each([
    ["", {}],
    ["{order", "{order"],
  ])("with the input %j is passed on", async (input, expected) => {
    const { ask } = await startProvider({}, stream([callChunk({ id: "a" }, input), CALLED]));
    expect((await ask({ tools })).content).toMatchObject([{ arguments: expected }]);
  });

  test.each(["", '{"order":"A', '{"order":"A1"}'])("that is cut short at %j is not passed on", async (input) => {
    const { ask } = await startProvider({}, stream([callChunk({ id: "a" }, input), chunk({}, "length")]));
    expect(await ask({ tools })).toMatchObject({ content: [], stopReason: "length" });
  });

  test("by another model reaches Mistral with an id of nine characters", async () => {
    const { ask, requests } = await startProvider({ id: "mistral-large-latest" }, says(COMPLETIONS));
    await ask({ tools, messages: called("toolu_01ABCDEF") });
    const [, , call, result] = requests[0]!.body.messages;
    expect(call.tool_calls[0].id).toMatch(/^[a-z\d]{9}$/i);
    expect(result.tool_call_id).toBe(call.tool_calls[0].id);
  });

  test("by another model reaches Anthropic with an id and input that it takes", async () => {
    const { ask, requests } = await startProvider({ api: "anthropic-messages" }, says("anthropic-messages"));
    await ask({ tools, messages: called("functions.lookUp:0", "{order") });
    expect(requests[0]!.body.messages[1].content).toMatchObject([
      { id: expect.stringMatching(/^\w+$/), input: { invalidInput: "{order" } },
    ]);
  });

  describe("that returns a picture", () => {
    const value = [
      { type: "text", text: "A map" },
      { type: "image-data", data: "UElDVFVSRQ==", mediaType: "image/png" },
    ] as const;
    const result = {
      type: "tool-result",
      toolCallId: "a",
      toolName: "lookUp",
      output: { type: "content", value: [...value] },
    };
    const messages = [...called("a").slice(0, 2), { role: "tool", content: [result] }] as ModelMessage[];

    test("shows it on openai-completions as a picture, not as text", async () => {
      const { ask, requests } = await startProvider({ takesImages: true }, says(COMPLETIONS));
      await ask({ tools, messages });
      expect(requests[0]!.body.messages.slice(3)).toMatchObject([
        { role: "tool", content: "A map\n[Picture 1 follows]" },
        { role: "user", content: [{ type: "text" }, { image_url: { url: "data:image/png;base64,UElDVFVSRQ==" } }] },
      ]);
    });

    test.each(APIS)("on %s sends it only to a model that takes pictures", async (api) => {
      for (const takesImages of [true, false]) {
        const { ask, requests } = await startProvider({ api, takesImages }, says(api));
        await ask({ tools, messages });
        expect(JSON.stringify(requests[0]!.body).includes("UElDVFVSRQ==")).toBe(takesImages);
      }
    });
  });
});
