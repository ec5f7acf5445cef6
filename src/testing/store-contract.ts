import { deepStrictEqual as same, ok, rejects } from "node:assert";
import { MINUTE, systemClock } from "../base/clock.ts";
import type { Archive, Row } from "../sessions/row.ts";
import type { Entry } from "../sessions/transcript.ts";
import type { Change, Claim, Outcome, QueueItem, Store, StoreHost } from "../store/port.ts";
import { SEEN_FOR_MS } from "../store/port.ts";

/** The cases that every store must pass, for any test runner. `makeStore` gives an empty store, not yet open. */
export function storeContract(makeStore: () => Store | Promise<Store>): { name: string; run(): Promise<void> }[] {
  return Object.entries(cases).map(([name, check]) => ({
    name,
    async run() {
      const store = await makeStore();
      const subject = new Subject(store);
      await store.open(subject);
      try {
        await check(subject, store);
      } finally {
        await store.close();
      }
    },
  }));
}

/** A store under test, and its host. */
class Subject implements StoreHost {
  readonly clock = systemClock;
  readonly log = { info: ignore, warn: ignore, error: ignore };
  readonly laneChanged = ignore;
  recordsChanged: (table: string) => void = ignore;

  constructor(readonly store: Store) {}

  async commit(change: Change, outcome: Outcome = "committed", claim?: Claim): Promise<void> {
    same(await this.store.commit(change, claim), outcome);
  }

  async restart(): Promise<void> {
    await this.store.close();
    await this.store.open(this);
  }

  /** Checks now, and again after a restart. */
  async lastingly(check: () => Promise<void>): Promise<void> {
    await check();
    await this.restart();
    await check();
  }

  async holdsTranscripts(expected: Record<string, Entry[]>): Promise<void> {
    same((await this.store.transcripts()).toSorted(), Object.keys(expected).sort());
    for (const [name, entries] of Object.entries(expected)) {
      same(await all(this.store.entries(name, "oldest-first")), entries);
      same(await all(this.store.entries(name, "newest-first")), entries.toReversed());
    }
  }

  async holdsFiles(transcript: string, expected: Record<string, Uint8Array>): Promise<void> {
    const files = this.store.files!;
    same((await files.ids(transcript)).toSorted(), Object.keys(expected).sort());
    for (const [id, bytes] of Object.entries(expected))
      ok(Buffer.from(bytes).equals((await files.get(transcript, id))!));
    same(await files.get(transcript, "missing"), undefined);
  }

  async isEmpty(): Promise<void> {
    const { store } = this;
    const lists = [all(store.rows()), store.archivedKeys(), store.transcripts(), store.lanes(), store.seen()];
    same([...(await Promise.all(lists)).flat(2), ...store.recordTables()], []);
  }
}

function ignore(): void {}

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

function said(id: string, content = id): Entry {
  return { type: "message", id, timestamp: "2026-05-01T00:00:00.000Z", message: { role: "user", content } };
}

function archive(sessionId: string): Archive {
  return { sessionId, transcript: `${sessionId}.jsonl.reset.1`, startedAt: 1, endedAt: 2, settings: {} };
}

const row: Row = { sessionId: "s1", updatedAt: 1 };
const [one, two, three] = [said("one"), said("two"), said("three")];
const item = (id: string, body: unknown = id): QueueItem => ({ lane: "lane", id, body });
const justNow = (id: string): { id: string; at: number } => ({ id, at: Date.now() });
const range = (length: number): string[] => Array.from({ length }, (_, index) => String(index));

function everything(name = "k", text = "text"): Required<Omit<Change, "atMost" | "dequeue">> {
  return {
    once: justNow(name),
    sessions: [{ key: name, patch: { ...row, label: text }, archives: [{ ...archive("s0"), preview: text }] }],
    transcripts: [{ name: "a.jsonl", append: [said("one", text)] }],
    enqueue: [{ lane: name, id: name, body: { [name]: text } }],
    records: [{ table: name, id: name, value: { [name]: text } }],
  };
}

const ARCHIVED = ".reset.2026-05-01T00-00-00.000Z";
const picture = Uint8Array.from({ length: 256 }, (_, byte) => byte);

const AWKWARD = ["__proto__", "constructor", "a\0b", "\ud800", "\udc00", "\ufffd", "\\u0000", `'"\\\n\r\u2028%_😀`];

const cases: Record<string, (subject: Subject, store: Store) => Promise<void>> = {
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

  async "a patch creates a row, sets and removes fields, and leaves the others"(subject, store) {
    const unknown = { skills: { list: [1, null], none: null } };
    await subject.commit({ sessions: [{ key: "k", patch: { ...row, ...unknown, label: "x", model: null } }] });
    await subject.commit({ sessions: [{ key: "k", patch: { cliSessionIds: { a: "1" }, totalTokens: 0 } }] });
    const earlier = await store.row("k");
    await subject.commit({
      sessions: [{ key: "k", patch: { label: null, sessionId: undefined, cliSessionIds: { b: "2" } } }],
    });
    same(earlier?.label, "x");
    await subject.lastingly(async () => {
      same(await store.row("k"), { ...row, ...unknown, totalTokens: 0, cliSessionIds: { b: "2" } });
    });
  },

  async "remove comes before patch, and each list applies in order"(subject, store) {
    await subject.commit({ sessions: ["k", "K", "gone"].map((key) => ({ key, patch: { ...row, label: key } })) });
    await subject.commit({
      sessions: [
        { key: "k", remove: true, patch: row },
        { key: "k", patch: { updatedAt: 2 } },
        { key: "gone", patch: { updatedAt: 2 } },
        { key: "gone", remove: true },
        { key: "never", remove: true },
      ],
      records: [1, 2].map((value) => ({ table: "t", id: "r", value })),
    });
    await subject.lastingly(async () => {
      const rows = Object.fromEntries((await all(store.rows())).flat());
      same(rows, { k: { ...row, updatedAt: 2 }, K: { ...row, label: "K" } });
      same(store.records("t").get("r"), 2);
    });
  },

  async "expect compares a row's fields"(subject) {
    await subject.commit({ sessions: [{ key: "k", expect: {} }] }, "conflict");
    await subject.commit({ sessions: [{ key: "k", expect: { lastEntryId: null } }] }, "conflict");
    await subject.commit({ sessions: [{ key: "k", expect: null, patch: row }] });
    for (const expect of [null, { sessionId: "s2" }, { ...row, updatedAt: 2 }, { lastEntryId: "e" }]) {
      await subject.commit({ sessions: [{ key: "k", expect }] }, "conflict");
    }
    await subject.commit({
      sessions: [{ key: "k", expect: { ...row, lastEntryId: null }, patch: { lastEntryId: "e" } }],
    });
    await subject.commit({ sessions: [{ key: "k", expect: { lastEntryId: null } }] }, "conflict");
    await subject.commit({ sessions: [{ key: "k", expect: { lastEntryId: "e", sessionId: undefined } }] });
  },

  async "archives are replaced whole and do not depend on the row"(subject, store) {
    await subject.commit({ sessions: ["k", "none"].map((key) => ({ key, archives: [archive("a")] })) });
    same(await store.row("k"), undefined);
    await subject.commit({ sessions: [{ key: "k", patch: row, archives: [archive("c"), archive("b")] }] });
    await subject.commit({ sessions: [{ key: "k", remove: true }] });
    await subject.commit({ sessions: [{ key: "none", archives: [] }] });
    await subject.lastingly(async () => {
      same(await store.archives("k"), [archive("c"), archive("b")]);
      same(await store.archivedKeys(), ["k"]);
    });
  },

  async "lists every row, and lets the event loop turn between batches"(subject, store) {
    const keys = range(2500);
    await subject.commit({ sessions: keys.map((key) => ({ key, patch: row })) });
    const listed = [];
    let turned = true;
    for await (const batch of store.rows()) {
      ok(turned, "two batches came in one turn of the event loop");
      turned = false;
      setImmediate(() => (turned = true));
      listed.push(...batch.map(([key]) => key));
    }
    same(listed.sort(), keys.sort());
  },

  async "leaves out no row that mentions a text, and none of the latest"(subject, store) {
    const sessions = range(300).map((key, index) => ({
      key,
      patch: { ...row, updatedAt: Math.floor(index / 2), origin: { label: index === 7 ? "José" : "Ann" } },
    }));
    await subject.commit({ sessions });
    const mentioning = (await all(store.rows(["JOSE", "nobody"]))).flat();
    ok(mentioning.some(([key]) => key === sessions[7]!.key));
    if (!store.latestRows) return;
    const { rows, total } = await store.latestRows(3, 100);
    same(total, 100);
    same(rows.filter(([, { updatedAt }]) => updatedAt < 100 || updatedAt >= 148).length, 4);
  },

  async "reads a long transcript in both orders, and can stop early"(subject, store) {
    const entries = range(700).map((id) => ({ ...said(id, "é😀".repeat(id === "350" ? 50_000 : 40)), more: [id] }));
    await subject.commit({ transcripts: [{ name: "a.jsonl", append: entries.slice(0, 600) }] });
    await subject.restart();
    await subject.commit({ transcripts: [{ name: "a.jsonl", append: entries.slice(600) }] });
    await subject.lastingly(async () => {
      for (let reads = 0; reads < 30; reads++) {
        for await (const entry of store.entries("a.jsonl", "newest-first")) {
          same(entry, entries.at(-1));
          break;
        }
      }
      await subject.holdsTranscripts({ "a.jsonl": entries });
    });
  },

  async "renames and erases transcripts, and ignores missing ones"(subject) {
    await subject.commit({ transcripts: ["a.jsonl", "b.jsonl", "c.jsonl"].map((name) => ({ name, append: [one] })) });
    await subject.restart();
    await subject.commit({
      transcripts: [
        { name: "a.jsonl", append: [two] },
        { name: "a.jsonl", renameTo: "a.jsonl.reset.1" },
        { name: "a.jsonl.reset.1", append: [three] },
        { name: "b.jsonl", erase: true },
        { name: "missing.jsonl", renameTo: "c.jsonl" },
        { name: "missing.jsonl", erase: true },
      ],
    });
    await subject.lastingly(() => subject.holdsTranscripts({ "a.jsonl.reset.1": [one, two, three], "c.jsonl": [one] }));
  },

  async "a transcript's name can be used again"(subject) {
    await subject.commit({ transcripts: ["a.jsonl", "b.jsonl", "c.jsonl"].map((name) => ({ name, append: [one] })) });
    await subject.restart();
    await subject.commit({ transcripts: [{ name: "c.jsonl", renameTo: "c.jsonl.reset.1" }] });
    await subject.commit({
      transcripts: [
        { name: "a.jsonl", renameTo: "a.jsonl.reset.1" },
        { name: "a.jsonl", append: [two] },
        { name: "b.jsonl", erase: true },
        { name: "b.jsonl", append: [three] },
        { name: "c.jsonl.reset.1", renameTo: "c.jsonl" },
        { name: "c.jsonl", append: [two] },
      ],
    });
    await subject.lastingly(() =>
      subject.holdsTranscripts({
        "a.jsonl.reset.1": [one],
        "a.jsonl": [two],
        "b.jsonl": [three],
        "c.jsonl": [one, two],
      }),
    );
  },

  async "files, if it keeps them, are stored once, even before their transcript begins"(subject, { files }) {
    if (!files) return;
    const expected = { picture, empty: new Uint8Array(), large: Buffer.alloc(1_500_000, "bytes!\0").subarray(3) };
    const twice = [...Object.entries(expected), ...Object.entries(expected)];
    await Promise.all(twice.map(([id, bytes]) => files.put("a.jsonl", id, bytes)));
    await subject.lastingly(async () => {
      await subject.holdsFiles("a.jsonl", expected);
      await subject.holdsFiles("b.jsonl", {});
      await subject.holdsTranscripts({});
      same(await files.owners(), ["a.jsonl"]);
    });
  },

  async "files, if it keeps them, follow their transcript and go with it"(subject, { files }) {
    if (!files) return;
    const topic = "a-topic-42.jsonl";
    await files.put(topic, "picture", picture);
    await subject.commit({ transcripts: [{ name: topic, append: [one] }] });
    await subject.commit({ transcripts: [{ name: topic, renameTo: topic + ARCHIVED }] });
    await subject.lastingly(() => subject.holdsFiles(topic + ARCHIVED, { picture }));
    await subject.commit({ transcripts: [{ name: topic + ARCHIVED, renameTo: "a.jsonl" }] });
    await subject.lastingly(async () => {
      await subject.holdsFiles("a.jsonl", { picture });
      await subject.holdsFiles(topic + ARCHIVED, {});
    });
    await files.put("never-begun.jsonl", "picture", picture);
    await subject.commit({ transcripts: [{ name: "a.jsonl", renameTo: `a.jsonl${ARCHIVED}` }] });
    const names = [`a.jsonl${ARCHIVED}`, "never-begun.jsonl"];
    await subject.commit({ transcripts: names.map((name) => ({ name, erase: true })) });
    await subject.lastingly(async () => {
      for (const name of [...names, "a.jsonl"]) await subject.holdsFiles(name, {});
      same(await files.owners(), []);
    });
  },

  async "files, if it keeps them, outlast a refused erasure and that of another transcript"(subject, { files }) {
    if (!files) return;
    await files.put("a.jsonl", "picture", picture);
    await subject.commit({ transcripts: ["a.jsonl", `a.jsonl${ARCHIVED}`].map((name) => ({ name, append: [one] })) });
    await subject.commit(
      { sessions: [{ key: "k", expect: {} }], transcripts: [{ name: "a.jsonl", erase: true }] },
      "conflict",
    );
    await subject.commit({ transcripts: [{ name: `a.jsonl${ARCHIVED}`, erase: true }] });
    await subject.lastingly(() => subject.holdsFiles("a.jsonl", { picture }));
  },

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
