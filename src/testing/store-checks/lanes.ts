import { deepStrictEqual as same, ok } from "node:assert";
import { AWKWARD, item, range } from "./samples.ts";
import type { Checks } from "./subject.ts";

/** Queues, and the claims under which they are worked. */
export const LANE_CHECKS: Checks = {
  async "a lane is oldest first, and a replaced item keeps its place"(subject, store) {
    await subject.commit({ enqueue: [item("c"), item("a"), item("b"), { ...item("a"), lane: "other" }] });
    const earlier = await store.queue("lane");
    await subject.commit({ enqueue: [item("a", { attempt: 2 })], dequeue: [item("c"), item("missing")] });
    await subject.commit({ enqueue: [item("c", null), item("d")], dequeue: [item("d"), { lane: "other", id: "a" }] });
    same(earlier, [item("c"), item("a"), item("b")]);
    await subject.lastingly(async () => {
      same(await store.queue("lane"), [item("a", { attempt: 2 }), item("b"), item("c", null)]);
      same(await store.lanes(), ["lane"]);
    });
  },

  async "atMost counts a lane beforehand"(_, store) {
    const atMost = [{ lane: "lane", items: 2 }];
    const outcomes = await Promise.all([
      ...range(4).map((id) => store.commit({ atMost, enqueue: [item(id)] })),
      store.commit({ dequeue: [item("0")] }),
      store.commit({ enqueue: [item("1", "replaced")] }),
      store.commit({ atMost, enqueue: [item("4")] }),
    ]);
    same(outcomes, ["committed", "committed", "committed", "full", "committed", "committed", "committed"]);
    same(await store.queue("lane"), [item("1", "replaced"), item("2"), item("4")]);
  },

  async "a queue never shows an item before the records committed ahead of it"(_, store) {
    const commits = range(20).flatMap((id) => [
      store.commit({ records: [{ table: "t", id, value: true }] }),
      store.commit({ enqueue: [item(id)] }),
    ]);
    for (const commit of commits) {
      for (const { id } of await store.queue("lane")) ok(store.records("t").has(id));
      await commit;
    }
  },

  async "a claim has one holder at a time"(subject, store) {
    const [first, ...others] = (await Promise.all(range(3).map(() => store.claim("c")))).filter(Boolean);
    ok(first && !first.signal.aborted);
    same(others, []);
    for (const name of AWKWARD) ok(await store.claim(name));
    await subject.commit({}, "committed", first);
    await first.release();
    const second = await store.claim("c");
    ok(second);
    await first.release();
    same(await store.claim("c"), undefined);
    await subject.commit({}, "claim-lost", first);
    await subject.commit({}, "committed", second);
    await subject.restart();
    await subject.commit({}, "claim-lost", second);
    ok(await store.claim("c"));
  },
};
