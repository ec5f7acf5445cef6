// The cache is made small here, so that a few conversations fill it.
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { PackedLines } from "../../src/sessions/packed-lines.ts";
import { startChat } from "../support/dialogue.ts";

const cache = vi.hoisted(() => ({ capacity: 0 }));

vi.mock("../../src/store/history-cache.ts", async (original) => {
  const real = await original<typeof import("../../src/store/history-cache.ts")>();
  class HistoryCache extends real.HistoryCache {
    constructor() {
      super(cache.capacity);
    }
  }
  return { ...real, HistoryCache };
});

afterEach(() => void vi.restoreAllMocks());

const windowOf = (contextWindow: number) => ({
  models: { providers: { p: { models: [{ id: "m", contextWindow }] } } },
  agents: { defaults: { model: "p/m" } },
});
const filler = (turn: number) => `${turn} ${"a encomenda já saiu 订单 \ud83d ".repeat(100)}.`;

it("reads no transcript again and unpacks nothing for an agent that does not look at its histories", async () => {
  cache.capacity = 200_000;
  // The window is small enough for tokens to be estimated, and large enough for all the turns.
  const chat = await startChat(windowOf(100_000), { agent: () => "ok" });
  const users = ["a", "b", "c", "d", "e"].map((name) => chat.person(name).on("telegram"));
  const play = async (from: number, to: number) => {
    for (let turn = from; turn < to; turn++) for (const user of users) await user.says(filler(turn));
  };
  await play(0, 35);
  const [reads, unpackings] = [vi.spyOn(chat.store, "entries"), vi.spyOn(PackedLines.prototype, "open")];
  await play(35, 45);
  expect([reads.mock.calls.length, unpackings.mock.calls.length]).toEqual([0, 0]);

  const { messages } = chat.turns.at(-1)!;
  expect(unpackings).toHaveBeenCalled();
  expect(messages.filter(({ role }) => role === "user").map(({ content }) => content)).toEqual(
    Array.from({ length: 45 }, (_, turn) => filler(turn)),
  );
});

it("shows the agent and the chat the same, however small the cache is", async () => {
  const said = fc.oneof(
    { weight: 30, arbitrary: fc.nat(99).map(filler) },
    { weight: 4, arbitrary: fc.constantFrom("look", "fail", "/context list", "/undo", "/retry") },
    { weight: 1, arbitrary: fc.constantFrom("/compact", "/new", "/resume 1") },
  );
  const scripts = fc.sample(fc.array(fc.tuple(fc.constantFrom("a", "b"), said), { minLength: 120, maxLength: 120 }), {
    seed: 7,
    numRuns: 3,
  });
  async function play(script: [string, string][], capacity: number) {
    cache.capacity = capacity;
    const agent = (turn) => {
      if (turn.text === "fail") throw new Error("refused");
      return turn.text === "look" ? JSON.stringify(turn.modelMessages) : `answer to ${turn.text.slice(0, 20)}`;
    };
    const chat = await startChat(windowOf(30_000), { agent });
    const replies = [];
    for (const [name, text] of [...script, ["a", "look"], ["b", "look"]])
      replies.push(await chat.person(name).on("telegram").says(text));
    return replies;
  }
  const packings = vi.spyOn(PackedLines, "of");
  for (const script of scripts) {
    packings.mockClear();
    const expected = await play(script, 48_000_000);
    expect(packings).not.toHaveBeenCalled();
    expect(await play(script, 90_000)).toEqual(expected);
    expect(packings).toHaveBeenCalled();
  }
});
