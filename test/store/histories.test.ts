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
