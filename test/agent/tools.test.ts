import type { Agent, Tool, Turn } from "hawser";
import { type ChatOptions, scriptedModel, type ScriptedRequest } from "hawser/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { ALICE_LINKED, link, MODELS, startChat, transcriptOf } from "../support/dialogue.ts";
import { faultsIn, outline } from "../support/requests.ts";
import { deferred, never } from "../support/waiting.ts";

const REFUND = { calls: [{ name: "refund", input: { order: "A1" } }] };
const WITH_FALLBACK = {
  ...MODELS,
  agents: { defaults: { model: { primary: "vendor/model-a", fallbacks: ["vendor/model-b"] } } },
};

function refundTool(extras: Partial<Tool> = {}) {
  return { inputSchema: z.object({ order: z.string() }), execute: vi.fn(() => ({ receipt: "R-77" })), ...extras };
}

/** Calls `refund` until the request holds a result, and then quotes that. The first `hangs` requests with a result never end. */
function refundingModel(hangs = 0) {
  const hung = deferred();
  const model = scriptedModel(({ messages }: ScriptedRequest) => {
    if (messages.at(-1)!.role !== "tool") return REFUND;
    return hangs-- > 0 ? (hung.resolve(), never()) : outline(messages).at(-1)!;
  });
  return { model, hung: hung.promise };
}

async function shop(options: ChatOptions, config = {}) {
  const chat = await startChat(config, options);
  return { chat, alice: chat.alice.on("telegram") };
}

describe("a tool's call and result", () => {
  test("are in the next turn's request, also after a restart, in OpenClaw's shapes", async () => {
    const model = scriptedModel([{ text: "One moment.", ...REFUND }, "Refunded.", "It is R-77."]);
    const { chat, alice } = await shop({ agent: model, tools: { refund: refundTool() } });
    expect(await alice.says("refund A1")).toBe("One moment.\n\nRefunded.");
    await chat.restart();
    await alice.says("which receipt?");
    expect(outline(model.requests.at(-1)!.messages)).toEqual([
      "user: refund A1",
      'assistant: One moment. + refund({"order":"A1"})',
      'tool: {"receipt":"R-77"}',
      "assistant: Refunded.",
      "user: which receipt?",
    ]);
    expect(chat.turns.at(-1)!.messages.map(({ content }) => content)).toEqual([
      "refund A1",
      "One moment.\n\nRefunded.",
      "which receipt?",
    ]);
    expect((await transcriptOf(chat)).slice(2, 4).map(({ message }) => message)).toMatchObject([
      {
        role: "assistant",
        stopReason: "toolUse",
        content: [{ type: "text" }, { type: "toolCall", name: "refund", arguments: { order: "A1" } }],
      },
      {
        role: "toolResult",
        toolName: "refund",
        isError: false,
        content: [{ type: "text", text: '{"receipt":"R-77"}' }],
      },
    ]);
    expect(await alice.says("/context detail")).toMatch(/5 messages and 1 tool call[^]*from tools: 1 message/);
    expect(await chat.store.lanes()).toEqual([]);
  });

  test("are kept when the model then says nothing, so that a retry knows of them", async () => {
    const model = scriptedModel([REFUND, "", "It is done already."]);
    const { alice } = await shop({ agent: model, tools: { refund: refundTool() } });
    expect(await alice.says("refund A1")).toContain("returned no text");
    await alice.says("try again");
    expect(outline(model.requests.at(-1)!.messages).slice(2)).toEqual([
      'tool: {"receipt":"R-77"}',
      "assistant: [This turn failed here, and the person got no answer.]",
      "user: try again",
    ]);
  });

  test("are kept when middleware rewrites the answer, whose own words are not", async () => {
    const model = scriptedModel([{ text: "secret plan", ...REFUND }, "secret end", "ok"]);
    const { alice } = await shop({
      agent: model,
      tools: { refund: refundTool() },
      setUp: (gateway) => gateway.use((ctx, next) => next().then(() => (ctx.answer = "Done."))),
    });
    await alice.says("refund A1");
    await alice.says("and?");
    expect(outline(model.requests.at(-1)!.messages).slice(1, -1)).toEqual([
      'assistant: refund({"order":"A1"})',
      'tool: {"receipt":"R-77"}',
      "assistant: Done.",
    ]);
  });

  test("written by OpenClaw go on, with a result for a call that never got one", async () => {
    const model = scriptedModel(() => "ok");
    const { chat, alice } = await shop({ agent: model });
    await alice.says("hello");
    const call = (id: string) => ({ type: "toolCall", id, name: "read", arguments: { path: "a.txt" } });
    const messages = [
      { role: "user", content: "read it", timestamp: Date.parse("2030-01-06T09:30:00Z") },
      {
        role: "assistant",
        content: [{ type: "thinking", thinking: "hm", thinkingSignature: "x" }, call("call_1|fc_1")],
      },
      {
        role: "toolResult",
        toolCallId: "call_1|fc_1",
        toolName: "read",
        content: [{ type: "text", text: "42" }],
        details: {},
      },
      { role: "toolResult", toolCallId: "lost", toolName: "read", content: [{ type: "text", text: "stray" }] },
      { role: "assistant", content: [call("call_1|fc_1")], stopReason: "aborted" },
    ];
    const append = messages.map((message, id) => ({ type: "message", id: `e${id}`, timestamp: "", message }));
    await chat.store.commit({ transcripts: [{ name: `${chat.turns[0]!.session.id}.jsonl`, append: append as never }] });
    await chat.restart();
    await alice.says("and?");
    const request = model.requests.at(-1)!.messages;
    expect(faultsIn(request)).toEqual([]);
    expect(request[2]!.content).toEqual([{ type: "text", text: "[Sun 2030-01-06 09:30 UTC+0] read it" }]);
    expect(outline(request).slice(3, -2)).toEqual([
      'assistant: read({"path":"a.txt"})',
      "tool: 42",
      'assistant: read({"path":"a.txt"})',
      expect.stringContaining("tool: The outcome is unknown"),
    ]);
  });
});

describe("a tool that has finished never runs again for its message", () => {
  test("when a fallback takes over, which sees its result", async () => {
    const refund = refundTool();
    const model = scriptedModel([REFUND, new Error("529"), "Refunded."]);
    const { chat, alice } = await shop({ agent: model, tools: { refund } }, WITH_FALLBACK);
    expect(await alice.says("refund A1")).toBe("Refunded.");
    expect(chat.turns.map(({ model }) => model.id)).toEqual(["model-a", "model-b"]);
    expect(outline(model.requests[2]!.messages).at(-1)).toBe('tool: {"receipt":"R-77"}');
    expect(refund.execute).toHaveBeenCalledTimes(1);
  });

  test("even if the fallback calls it again", async () => {
    const refund = refundTool();
    const model = scriptedModel([REFUND, new Error("529"), REFUND, "Refunded."]);
    const { alice } = await shop({ agent: model, tools: { refund } }, WITH_FALLBACK);
    await alice.says("refund A1");
    expect(faultsIn(model.requests[3]!.messages)).toEqual([]);
    expect(refund.execute).toHaveBeenCalledTimes(1);
  });

  test.each(["a crash", "a link"])("after %s", async (event) => {
    const refund = refundTool();
    const { model, hung } = refundingModel(1);
    const { chat, alice } = await shop({ agent: model, tools: { refund } });
    await alice.sends("refund A1");
    await hung;
    if (event === "a crash") await chat.restart();
    else {
      const other = chat.alice.on("discord");
      await other.asks(/\/link \w{8}/.exec(await alice.asks("/link"))![0]);
      await other.asks("/link confirm");
      await alice.sends("/link confirm");
    }
    expect(await alice.hears("tool:")).toBe('tool: {"receipt":"R-77"}');
    expect(refund.execute).toHaveBeenCalledTimes(1);
    expect(chat.turns.at(-1)!.attempt).toBe(2);
  });

  test("for a host's agent that starts from the top each time, though one that is called twice still runs twice", async () => {
    let rolls = 0;
    const hung = deferred();
    const agent: Agent = async ({ tools, attempt }) => {
      const roll = () => tools.roll!.execute({}, { toolCallId: "same", messages: [] });
      const results = [await roll(), await roll()];
      if (attempt === 1) return (hung.resolve(), never());
      return JSON.stringify([...results, await roll()]);
    };
    const { chat, alice } = await shop({
      agent,
      tools: { roll: { inputSchema: z.object({}), execute: () => ({ eyes: ++rolls }) } },
    });
    await alice.sends("roll");
    await hung.promise;
    await chat.restart();
    expect(await alice.hears("eyes")).toBe('[{"eyes":1},{"eyes":2},{"eyes":3}]');
    await chat.gateway.idle();
    expect((await transcriptOf(chat)).filter(({ message }) => message?.role === "toolResult")).toHaveLength(3);
  });

  test("though a later message may run it", async () => {
    const refund = refundTool();
    const { alice } = await shop({ agent: refundingModel().model, tools: { refund } });
    await alice.says("refund A1");
    await alice.says("refund A1");
    expect(refund.execute).toHaveBeenCalledTimes(2);
  });
});

describe("a call that was cut off", () => {
  test.each([
    [false, 1, "The outcome is unknown"],
    [true, 2, "R-77"],
  ])("with idempotent: %s has run %i time(s), and the model reads %s", async (idempotent, runs, reads) => {
    const begun = deferred();
    const execute = vi.fn((): unknown => "R-77").mockImplementationOnce(() => (begun.resolve(), never()));
    const { chat, alice } = await shop({
      agent: refundingModel().model,
      tools: { refund: refundTool({ execute, idempotent }) },
    });
    await alice.sends("refund A1");
    await begun.promise;
    await chat.restart();
    expect(await alice.hears("tool:")).toContain(reads);
    expect(execute).toHaveBeenCalledTimes(runs);
  });

  test("by /stop stays in the history with the calls that finished and the text so far", async () => {
    const begun = deferred();
    const model = scriptedModel([REFUND, { text: "Now the mail.", calls: [{ name: "mail" }] }, "ok"]);
    const mail: Tool = {
      inputSchema: z.object({}),
      execute: (_, { abortSignal }) =>
        new Promise((_, reject) => (begun.resolve(), abortSignal!.addEventListener("abort", reject))),
    };
    const { chat, alice } = await shop({ agent: model, tools: { refund: refundTool(), mail } });
    await alice.sends("refund and mail");
    await begun.promise;
    await alice.says("/stop");
    await alice.says("what was done?");
    expect(outline(model.requests.at(-1)!.messages).slice(2, -1)).toEqual([
      'tool: {"receipt":"R-77"}',
      "assistant: Now the mail. + mail({})",
      expect.stringContaining("The outcome is unknown"),
      "assistant: [This turn was stopped here.]",
    ]);
    expect(await chat.store.lanes()).toEqual([]);
  });
});

test("an account that is unlinked in mid-turn gets nothing of what its tools had found", async () => {
  const { model, hung } = refundingModel(1);
  const refund = refundTool();
  const { chat, alice } = await shop({ agent: model, tools: { refund } }, { owner: ["telegram:alice"] });
  const guest = chat.bob.on("discord");
  await link(alice, guest);
  await guest.sends("refund A1");
  await hung;
  await chat.restart({ owner: ["telegram:carol"] });
  expect(await guest.hears("Sorry")).toContain("Your accounts changed");
  await chat.gateway.idle();
  expect([refund.execute.mock.calls.length, await chat.store.lanes()]).toEqual([1, []]);
});

test.each([
  ["input that does not fit", { name: "refund", input: { order: 7 } }, {}, /input is not valid[^]*did not run/],
  ["a tool that does not exist", { name: "constructor" }, {}, /no tool "constructor"/],
  [
    "a tool that throws",
    REFUND.calls[0]!,
    { execute: () => Promise.reject(new Error("bank is down")) },
    /bank is down/,
  ],
  ["a result that is not JSON", REFUND.calls[0]!, { execute: () => 1n }, /The tool ran, but/],
])("the model is told of %s", async (_, call, extras, told) => {
  const refund = refundTool();
  const model = scriptedModel([{ calls: [call] }, "ok"]);
  const { alice } = await shop({ agent: model, tools: { refund: { ...refund, ...extras } } });
  expect(await alice.says("go")).toBe("ok");
  expect(model.requests[1]!.messages.at(-1)!.content).toMatchObject([
    { output: { type: "error-text", value: expect.stringMatching(told) } },
  ]);
  expect(refund.execute).not.toHaveBeenCalled();
});

test("a model that never stops calling tools is stopped, and the chat is told", async () => {
  const refund = refundTool();
  const { alice } = await shop({ agent: scriptedModel(() => REFUND), tools: { refund } });
  expect(await alice.says("go")).toContain("stopped after using tools");
  expect(refund.execute).toHaveBeenCalledTimes(20);
});

test("a tool gets the turn, and its picture is stored beside the transcript", async () => {
  const camera: Tool = {
    inputSchema: z.object({}),
    execute: (_, { turn }) => turn.origin.peerId,
    toModelOutput: ({ output }: any) => ({
      type: "content",
      value: [
        { type: "text", text: output },
        { type: "image-data", mediaType: "image/png", data: "UE5HIGJ5dGVz" },
      ],
    }),
  };
  const model = scriptedModel([{ calls: [{ name: "camera" }] }, "ok", "ok"]);
  const { chat, alice } = await shop({ agent: model, tools: { camera } }, { session: ALICE_LINKED });
  await alice.says("look");
  await chat.restart();
  await alice.says("again");
  expect(model.requests[2]!.messages[2]!.content).toMatchObject([
    { output: { value: [{ text: "1" }, { data: "UE5HIGJ5dGVz" }] } },
  ]);
  expect(JSON.stringify(await transcriptOf(chat))).not.toContain("UE5HIGJ5dGVz");
});

describe("turn.step", () => {
  test("runs once for a message, and gives the stored JSON when the turn runs again", async () => {
    const charge = vi.fn(() => ({ at: new Date(0) }));
    const hung = deferred();
    const agent = async ({ step, attempt, text }: Turn) => {
      const [first, second] = await Promise.all([step("charge", charge), step("charge", charge)]);
      await step("nothing", () => {});
      return attempt === 1 && text === "pay" ? (hung.resolve(), never()) : JSON.stringify([first, second.at]);
    };
    const { chat, alice } = await shop({ agent });
    await alice.sends("pay");
    await hung.promise;
    await chat.restart();
    expect(await alice.hears("1970")).toBe('[{"at":"1970-01-01T00:00:00.000Z"},"1970-01-01T00:00:00.000Z"]');
    expect(charge).toHaveBeenCalledTimes(1);
    await alice.says("another message");
    expect([charge.mock.calls.length, await chat.store.lanes()]).toEqual([2, []]);
  });

  test("that throws stores nothing, and may be tried again", async () => {
    const agent = ({ step }: Turn) =>
      step("a", (): Promise<string> => Promise.reject(new Error("no"))).catch(() => step("a", () => "second try"));
    expect(await (await shop({ agent })).alice.says("go")).toBe("second try");
  });
});

test("a schema that JSON Schema cannot express is named by its tool", async () => {
  const book = { inputSchema: z.object({ day: z.date() }), execute: () => "booked" };
  const { chat, alice } = await shop({ agent: scriptedModel(["ok"]), tools: { refund: refundTool(), book } });
  expect(await alice.says("hi")).toContain("Sorry");
  expect(chat.logs.join()).toContain('The inputSchema of the tool "book" cannot be given to a model: Date');
});

test("a turn whose step is refused because its claim is lost is aborted before its tool throws, and has not failed", async () => {
  const seen: boolean[] = [];
  const agent = async ({ tools, signal }) => {
    await tools.ship.execute({}, { toolCallId: "c1", messages: [] }).catch(() => seen.push(signal.aborted));
    return "Shipped.";
  };
  let runs = 0;
  const chat = await startChat({}, { agent, tools: { ship: { inputSchema: z.object({}), execute: () => ++runs } } });
  const commit = chat.store.commit.bind(chat.store);
  let hasRefused = false;
  chat.store.commit = async (change, claim) => {
    if (hasRefused || !change.enqueue?.some(({ lane }) => lane.startsWith("steps:"))) return commit(change, claim);
    hasRefused = true;
    return "claim-lost";
  };
  expect(await chat.alice.on("telegram").says("ship it")).toBe("Shipped.");
  expect({ seen, runs, logs: chat.logs.filter((line) => line.includes("failed")) }).toEqual({
    seen: [true],
    runs: 1,
    logs: [],
  });
});
