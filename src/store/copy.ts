import { createHash } from "node:crypto";
import { HawserError } from "../base/errors.ts";
import type { Entry } from "../sessions/transcript.ts";
import { assertListsWhole, keysWithLostLists } from "./lost-lists.ts";
import type { Change, Claim, Store } from "./port.ts";

export interface CopyCounts {
  sessions: number;
  /** Earlier sessions that can be resumed. */
  archives: number;
  transcripts: number;
  entries: number;
  /** Messages and replies still waiting. */
  queued: number;
  records: number;
  seen: number;
}

/** A change for the target, and what it adds to the counts. */
export type Piece = [change: Change, adds: Partial<CopyCounts>];

/** What a new store is filled from. */
export interface Source {
  /** A path or an address, for people to read. */
  location: string;
  pieces(): AsyncIterable<Piece>;
  /** Runs once the pieces are stored. If it throws, the copy stays unfinished. */
  finish?(): Promise<void>;
  /** Whether the source has seen the message with this `once` identity. */
  hasSeen?(id: string): Promise<boolean>;
}

/** The first thing written to a target and the last removed. Its value is the source's location. */
export const UNFINISHED = { table: "copy", id: "unfinished" };

const NOTHING: CopyCounts = { sessions: 0, archives: 0, transcripts: 0, entries: 0, queued: 0, records: 0, seen: 0 };

// What is in memory, and on its way to the target, at one time.
const READS_AT_ONCE = 32;
const BATCH_CHANGES = 500;
const BATCH_CHARACTERS = 500_000;

/** Refuses a store that holds only part of a copy. Call it on an open store before trusting what it holds. */
export function assertNoUnfinishedCopy(store: Store): void {
  const source = unfinishedCopyIn(store);
  if (source !== undefined) throw unfinishedCopy(source, store.location);
}

export function unfinishedCopy(from: string, to: string): HawserError {
  return new HawserError(
    "state-damaged",
    `The copy from ${from} to ${to} has not finished. Wait for it, or run it again.`,
  );
}

export function changedSource(location: string): HawserError {
  return new HawserError(
    "state-locked",
    `${location} changed while it was being copied. Stop every gateway on it, and copy again.`,
  );
}

/**
 * Copies all that `from` holds into `to`. Both must be open, with no gateway running on either, and `to` must be
 * empty, or hold an unfinished copy of the same source, which is then made afresh.
 */
export async function copyStore(
  from: Store,
  to: Store,
  onProgress?: (counts: Readonly<CopyCounts>) => void,
): Promise<CopyCounts> {
  assertNoUnfinishedCopy(from);
  await assertListsWhole(from, keysWithLostLists(from));
  if (await isEmpty(from))
    throw new HawserError("not-found", `${from.location} holds no state. Check its name, and the config's agentId.`);
  const before = await fingerprint(from);
  const source: Source = {
    location: from.location,
    pieces: () => contents(from),
    hasSeen: async (id) => (await from.seen()).some((once) => once.id === id),
    async finish() {
      await copyFiles(from, to);
      if ((await fingerprint(from)) !== before) throw changedSource(from.location);
    },
  };
  return fillStore(source, to, onProgress);
}

/** Fills an empty store. No gateway starts on it until that has finished, and a second call makes it afresh. */
export async function fillStore(
  from: Source,
  to: Store,
  onProgress?: (counts: Readonly<CopyCounts>) => void,
): Promise<CopyCounts> {
  const claim = await to.claim("copy");
  if (!claim) throw new HawserError("state-locked", `Another copy to ${to.location} is under way.`);
  try {
    if (!(await canFill(from, to)))
      throw new HawserError("bad-input", `${to.location} is not empty. Copy to a new folder, database or agent id.`);
    if (unfinishedCopyIn(to) !== undefined) await write(to, claim, removals(to));
    await commit(to, claim, { records: [{ ...UNFINISHED, value: from.location }] });
    const counts = await write(to, claim, from.pieces(), onProgress);
    await from.finish?.();
    await commit(to, claim, { records: [{ ...UNFINISHED, value: null }] });
    return counts;
  } finally {
    await claim.release();
  }
}

function unfinishedCopyIn(store: Store): string | undefined {
  return store.records(UNFINISHED.table).get(UNFINISHED.id) as string | undefined;
}

/** A message that the source never saw means that a gateway has run on the target, and its work must not be erased. */
async function holdsOnlyPartOf(to: Store, from: Source): Promise<boolean> {
  if (unfinishedCopyIn(to) !== from.location) return false;
  const latest = (await to.seen()).at(-1);
  return !latest || (await from.hasSeen?.(latest.id)) === true;
}

export async function canFill(from: Source, to: Store): Promise<boolean> {
  return (await isEmpty(to)) || holdsOnlyPartOf(to, from);
}

export async function isEmpty(store: Store): Promise<boolean> {
  return (await contents(store).next()).done === true;
}

async function* contents(store: Store): AsyncGenerator<Piece> {
  for await (const rows of store.rows()) {
    for (const [key, patch] of rows) yield [{ sessions: [{ key, patch }] }, { sessions: 1 }];
  }
  yield* readingAhead(await store.archivedKeys(), async function* (key) {
    const archives = [...(await store.archives(key))];
    yield [{ sessions: [{ key, archives }] }, { archives: archives.length }];
  });
  yield* readingAhead(await store.transcripts(), (name) => transcriptPieces(store, name));
  for (const lane of await store.lanes()) {
    for (const item of await store.queue(lane)) yield [{ enqueue: [item] }, { queued: 1 }];
  }
  for (const table of store.recordTables()) {
    for (const [id, value] of store.records(table)) yield [{ records: [{ table, id, value }] }, { records: 1 }];
  }
  for (const once of await store.seen()) yield [{ once }, { seen: 1 }];
}

/** Each name's pieces, in order. The first pieces of several are read together, which saves a database its round trips. */
async function* readingAhead(
  names: string[],
  piecesOf: (name: string) => AsyncGenerator<Piece>,
): AsyncGenerator<Piece> {
  for (let start = 0; start < names.length; start += READS_AT_ONCE) {
    const readers = names.slice(start, start + READS_AT_ONCE).map(piecesOf);
    try {
      const firsts = await Promise.all(readers.map((reader) => reader.next()));
      for (const [index, first] of firsts.entries()) {
        if (!first.done) yield first.value;
        yield* readers[index]!;
      }
    } finally {
      for (const reader of readers) await reader.return(undefined);
    }
  }
}

export async function* transcriptPieces(store: Store, name: string): AsyncGenerator<Piece> {
  let append: Entry[] = [];
  let characters = 0;
  for await (const entry of store.entries(name, "oldest-first")) {
    if (characters > BATCH_CHARACTERS) {
      yield [{ transcripts: [{ name, append }] }, { entries: append.length }];
      append = [];
      characters = 0;
    }
    append.push(entry);
    characters += JSON.stringify(entry).length;
  }
  yield [{ transcripts: [{ name, append }] }, { entries: append.length, transcripts: 1 }];
}

async function copyFiles(from: Store, to: Store): Promise<void> {
  if (!from.files) return;
  for (const name of await from.files.owners()) {
    for (const id of await from.files.ids(name)) {
      if (!to.files) throw new HawserError("bad-input", `${to.location} cannot hold the files of ${from.location}.`);
      const bytes = await from.files.get(name, id);
      if (bytes) await to.files.put(name, id, bytes);
    }
  }
}

/** Undoes an unfinished copy. Its seen ids cannot be removed, and are the source's anyway. */
async function* removals(store: Store): AsyncGenerator<Piece> {
  const keys = await store.archivedKeys();
  for await (const rows of store.rows()) for (const [key] of rows) keys.push(key);
  for (const key of keys) yield [{ sessions: [{ key, remove: true, archives: [] }] }, {}];
  const names = [...(await store.transcripts()), ...((await store.files?.owners()) ?? [])];
  for (const name of names) yield [{ transcripts: [{ name, erase: true }] }, {}];
  for (const lane of await store.lanes()) {
    yield [{ dequeue: (await store.queue(lane)).map(({ id }) => ({ lane, id })) }, {}];
  }
  for (const table of store.recordTables()) {
    if (table === UNFINISHED.table) continue;
    yield [{ records: [...store.records(table).keys()].map((id) => ({ table, id, value: null })) }, {}];
  }
}

async function write(
  to: Store,
  claim: Claim,
  pieces: AsyncIterable<Piece>,
  onProgress?: (counts: CopyCounts) => void,
): Promise<CopyCounts> {
  const counts = { ...NOTHING };
  let batch: Change[] = [];
  let characters = 0;
  // A store keeps concurrent commits in order, and flushes them together.
  const flush = async (): Promise<void> => {
    await Promise.all(batch.map((change) => commit(to, claim, change)));
    batch = [];
    characters = 0;
    onProgress?.({ ...counts });
  };
  for await (const [change, adds] of pieces) {
    batch.push(change);
    characters += JSON.stringify(change).length;
    addTo(counts, adds);
    if (batch.length === BATCH_CHANGES || characters > BATCH_CHARACTERS) await flush();
  }
  await flush();
  return counts;
}

export async function countPieces(pieces: AsyncIterable<Piece>): Promise<CopyCounts> {
  const counts = { ...NOTHING };
  for await (const [, adds] of pieces) addTo(counts, adds);
  return counts;
}

function addTo(counts: CopyCounts, adds: Partial<CopyCounts>): void {
  for (const [what, count] of Object.entries(adds)) counts[what as keyof CopyCounts] += count;
}

async function commit(to: Store, claim: Claim, change: Change): Promise<void> {
  if ((await to.commit(change, claim)) !== "claim-lost") return;
  throw new HawserError("store-failed", `The connection to ${to.location} was lost during the copy. Run it again.`);
}

/** Differs after any turn, since a turn changes a row or a queue. */
async function fingerprint(store: Store): Promise<string> {
  const hash = createHash("sha256");
  for await (const rows of store.rows()) for (const row of rows) hash.update(JSON.stringify(row));
  for (const lane of await store.lanes()) hash.update(JSON.stringify(await store.queue(lane)));
  for (const table of store.recordTables()) hash.update(JSON.stringify([...store.records(table)]));
  return hash.digest("hex");
}
