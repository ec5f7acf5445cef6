import { deepStrictEqual as same } from "node:assert";
import { MINUTE } from "../../base/clock.ts";
import { type Change, SEEN_FOR_MS } from "../../store/port.ts";
import { justNow } from "./samples.ts";
import type { Checks } from "./subject.ts";

/** Records, and the identities of messages. */
export const RECORD_CHECKS: Checks = {
  async "records are set, compared and removed"(subject, store) {
    const change = (value: unknown, expect?: unknown): Change => ({
      records: [{ table: "t", id: "r", value, expect }],
    });
    await subject.commit(change(1, 0), "conflict");
    await subject.commit(change({ a: 1, b: [2] }, null));
    await subject.commit(change(1, null), "conflict");
    await subject.commit(change(1, { a: 1 }), "conflict");
    await subject.commit(change(false, { b: [2], a: 1 }));
    await subject.lastingly(async () => same([...store.records("t")], [["r", false]]));
    await subject.commit(change(null, false));
    await subject.lastingly(() => subject.isEmpty());
  },

  async "the host hears of changed records before the commit resolves"(subject, store) {
    const heard = new Map<string, unknown>();
    subject.recordsChanged = (table) => heard.set(table, store.records(table).get("r"));
    await subject.commit({ records: ["t", "u"].map((table) => ({ table, id: "r", value: table })) });
    same(Object.fromEntries(heard), { t: "t", u: "u" });
  },

  async "once refuses a repeat until it has expired"(subject, store) {
    const recent = { id: "recent", at: Date.now() - SEEN_FOR_MS + 10 * MINUTE };
    const again = justNow("old");
    await subject.commit({ once: { id: "old", at: again.at - SEEN_FOR_MS - MINUTE } });
    await subject.commit({ once: recent });
    await subject.commit({ once: again });
    await subject.lastingly(async () => {
      await subject.commit({ once: justNow("recent") }, "duplicate");
      await subject.commit({ once: justNow("old") }, "duplicate");
      same(new Set(await store.seen()), new Set([recent, again]));
    });
  },
};
