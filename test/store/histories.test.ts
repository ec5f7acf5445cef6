import { expect, it } from "vitest";
import { Histories } from "../../src/store/histories.ts";

it("reads only the overflow again when more long conversations take turns than the cache holds", async () => {
  const entry = { type: "message", id: "e", parentId: null, message: { role: "user", content: "a".repeat(1_000_000) } };
  let reads = 0;
  const histories = new Histories({
    async *entries() {
      reads++;
      yield entry;
    },
  });
  for (let round = 0; round < 3; round++) {
    reads = 0;
    for (let user = 0; user < 52; user++) await histories.of({ sessionId: `s${user}`, lastEntryId: "e" });
  }
  expect(reads).toBe(5);
});

it("keeps the token estimates of a history that the cache has no room for, until its lines move", async () => {
  const line = (id, length) => ({ type: "message", id, message: { role: "user", content: "a".repeat(length) } });
  let newestFirst = [line("b", 10), line("a", 1_000_000)];
  const histories = new Histories({
    async *entries() {
      yield* newestFirst;
    },
  });
  for (let user = 0; user < 47; user++) await histories.of({ sessionId: `s${user}`, lastEntryId: "b" });
  const row = { sessionId: "late", lastEntryId: "b" };
  const first = await histories.of(row);
  first.recent[0].tokens = 7;
  histories.remember(row, first);

  const second = await histories.of(row);
  expect(second).not.toBe(first);
  expect(second.recent.map(({ tokens }) => tokens)).toEqual([7, undefined]);

  newestFirst = [line("c", 10), line("z", 1_000_000)];
  expect((await histories.of(row)).recent.map(({ tokens }) => tokens)).toEqual([undefined, undefined]);
});
