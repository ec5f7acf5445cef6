import { deepStrictEqual as same, ok, rejects } from "node:assert";
import type { Change, Outcome } from "../../store/port.ts";
import { archive, AWKWARD, item, justNow, range, row, said } from "./samples.ts";
import { all, type Checks } from "./subject.ts";

function everything(name = "k", text = "text"): Required<Omit<Change, "atMost" | "dequeue">> {
  return {
    once: justNow(name),
    sessions: [{ key: name, patch: { ...row, label: text }, archives: [{ ...archive("s0"), preview: text }] }],
    transcripts: [{ name: "a.jsonl", append: [said("one", text)] }],
    enqueue: [{ lane: name, id: name, body: { [name]: text } }],
    records: [{ table: name, id: name, value: { [name]: text } }],
  };
}

/** What holds for a change as a whole, whatever is in it. */
export const COMMIT_CHECKS: Checks = {
  async "starts empty, and reads of what is missing give nothing"(subject, store) {
    ok(store.location.length > 0);
    for (const name of ["k", "__proto__", "constructor"]) {
      same([await store.row(name), await store.archives(name), await store.queue(name)], [undefined, [], []]);
      same(store.records(name).size, 0);
    }
    same(await all(store.entries("a.jsonl", "newest-first")), []);
    await subject.commit({});
    await subject.lastingly(() => subject.isEmpty());
  },

  async "keeps any text, in values and in keys"(subject, store) {
    const changes = AWKWARD.map((text) => everything(text, text));
    for (const change of changes) await subject.commit(change);
    await subject.lastingly(async () => {
      for (const [index, text] of AWKWARD.entries()) {
        same(await store.row(text), { ...row, label: text });
        same(await store.archives(text), changes[index]!.sessions[0]!.archives);
        same(await store.queue(text), changes[index]!.enqueue);
        same([...store.records(text)], [[text, { [text]: text }]]);
        await subject.commit({ once: justNow(text) }, "duplicate");
      }
      const keys = (await all(store.rows())).flat().map(([key]) => key);
      const seen = (await store.seen()).map(({ id }) => id);
      for (const names of [keys, seen, await store.archivedKeys(), await store.lanes(), store.recordTables()]) {
        same(names.toSorted(), AWKWARD.toSorted());
      }
      await subject.holdsTranscripts({ "a.jsonl": AWKWARD.map((text) => said("one", text)) });
    });
  },

  async "a refused change leaves nothing, and gives the first reason"(subject, store) {
    const released = await store.claim("c");
    await released?.release();
    await subject.commit({ once: justNow("seen"), enqueue: [item("a")] });
    const conflicting = everything();
    conflicting.records.push({ table: "t", id: "r", value: 1, expect: 0 });
    const full = { ...conflicting, atMost: [{ lane: "lane", items: 0 }], dequeue: [item("a")] };
    await subject.commit({ ...full, once: justNow("seen") }, "claim-lost", released);
    await subject.commit({ ...full, once: justNow("seen") }, "duplicate");
    await subject.commit(full, "full");
    await subject.commit(conflicting, "conflict");
    await subject.lastingly(async () => {
      same([await store.row("k"), await store.archives("k"), await store.lanes()], [undefined, [], ["lane"]]);
      same([await store.transcripts(), store.recordTables()], [[], []]);
    });
    await subject.commit({ once: conflicting.once });
  },

  async "commits apply in the order of the calls, each guard seeing those before"(subject, store) {
    const ids = range(40);
    const counted = ids.map((id, count) =>
      store.commit({
        sessions: [{ key: "k", expect: count ? { updatedAt: count } : null, patch: { ...row, updatedAt: count + 1 } }],
        transcripts: [{ name: "a.jsonl", append: [said(id)] }],
      }),
    );
    const unguarded = ids.map((id) =>
      store.commit({ enqueue: [item(id)], transcripts: [{ name: "b.jsonl", append: [said(id)] }] }),
    );
    const rivals: Change[] = [
      { once: justNow("m") },
      { sessions: [{ key: "new", expect: null, patch: row }] },
      { records: [{ table: "t", id: "r", value: 1, expect: null }] },
    ];
    const outcomes = await Promise.all(rivals.flatMap((change) => [store.commit(change), store.commit(change)]));
    same(outcomes, ["committed", "duplicate", "committed", "conflict", "committed", "conflict"]);
    same(new Set(await Promise.all([...counted, ...unguarded])), new Set(["committed"]));
    const [items, entries] = [ids.map((id) => item(id)), ids.map((id) => said(id))];
    same(await store.queue("lane"), items);
    await subject.holdsTranscripts({ "a.jsonl": entries, "b.jsonl": entries });
  },

  async "close waits for commits under way, and later ones are rejected"(subject, store) {
    const outcomes: Outcome[] = [];
    const commits = range(20).map(async (id) => outcomes.push(await store.commit({ enqueue: [item(id)] })));
    await store.close();
    same(outcomes, Array(20).fill("committed"));
    await Promise.all(commits);
    await rejects(async () => store.commit({ enqueue: [item("late")] }));
    await store.open(subject);
    same((await store.queue("lane")).length, 20);
  },
};
