import { LRUCache } from "lru-cache";
import { MINUTE } from "../base/clock.ts";
import { onBranch } from "../sessions/branch.ts";
import {
  extendHistory,
  type History,
  lengthOf,
  type Line,
  MAX_HISTORY_LENGTH,
  NO_HISTORY,
} from "../sessions/history.ts";
import { inlineIdsIn, inlinePicturesIn, withPicturesNamed } from "../sessions/inline-pictures.ts";
import type { Row } from "../sessions/row.ts";
import { type Entry, transcriptName } from "../sessions/transcript.ts";
import type { Store } from "./port.ts";
import { TokenEstimates } from "./token-estimates.ts";

// Hawser summarises a history long before this, so only an imported transcript is read no further back.
const MAX_TAIL_LENGTH = 2 * MAX_HISTORY_LENGTH;
const CACHE_LENGTH = 48_000_000;
const OVERHEAD_PER_LINE = 100;
// The rest is for the cached histories to grow in.
const ROOM_FOR_NEWCOMERS = 0.98;
// Reading a history this short again costs less than a turn does.
const SHORT_HISTORY = 20_000;
const IN_USE_FOR_MS = MINUTE;

interface Cached {
  lastEntryId: string | undefined;
  history: History;
  /** By `performance.now`, since it says how soon a history is needed again, whatever the host's clock does. */
  storedAt: number;
}

function sizeOf({ length, lines }: History): number {
  return length + (lines.length + 5) * OVERHEAD_PER_LINE;
}

/** Reads histories from transcripts' tails, through a bounded cache. */
export class Histories {
  readonly #estimates = new TokenEstimates();
  readonly #cache = new LRUCache<string, Cached>({
    maxSize: CACHE_LENGTH,
    sizeCalculation: ({ history }) => sizeOf(history),
    dispose: ({ history }, sessionId, reason) => reason === "evict" && this.#estimates.keep(sessionId, history),
  });

  constructor(private readonly store: Store) {}

  async of(row: Row): Promise<History> {
    const cached = this.#cache.get(row.sessionId);
    if (cached && cached.lastEntryId === row.lastEntryId) return cached.history;
    // If it is cached, another gateway has added to it since.
    const history = await this.read(transcriptName(row), cached?.history);
    this.#estimates.restore(row.sessionId, history);
    this.remember(row, history);
    return history;
  }

  remember(row: Row, history: History): void {
    const storedAt = performance.now();
    if (this.#cache.has(row.sessionId) || this.#hasRoomFor(sizeOf(history), storedAt))
      this.#cache.set(row.sessionId, { lastEntryId: row.lastEntryId, history, storedAt });
    else this.#estimates.keep(row.sessionId, history);
  }

  /**
   * A long history does not push out one that is in use. With more conversations taking turns than the cache holds, each
   * would push out the one that is needed next, and none would ever be found.
   */
  #hasRoomFor(size: number, now: number): boolean {
    if (size <= SHORT_HISTORY || this.#cache.calculatedSize + size <= CACHE_LENGTH * ROOM_FOR_NEWCOMERS) return true;
    const [oldest] = this.#cache.rvalues() as Iterable<Cached>;
    return !oldest || now - oldest.storedAt > IN_USE_FOR_MS;
  }

  forget(sessionId: string): void {
    this.#cache.delete(sessionId);
  }

  /** Copies the pictures that OpenClaw wrote into these lines to the transcript's files, where a turn looks for them. */
  async storeInlinePictures(row: Row, lines: readonly Line[]): Promise<void> {
    const { files } = this.store;
    const transcript = transcriptName(row);
    const missing = new Set(lines.flatMap(({ message }) => inlineIdsIn(message)));
    if (!files || missing.size === 0) return;
    for (const fileId of await files.ids(transcript)) missing.delete(fileId);
    if (missing.size === 0) return;
    for await (const entry of this.store.entries(transcript, "newest-first")) {
      for (const { fileId, data } of inlinePicturesIn(entry))
        if (missing.delete(fileId)) await files.put(transcript, fileId, Buffer.from(data, "base64"));
      if (missing.size === 0) return;
    }
  }

  /** With an `earlier` state of the same history, only what has been added is read. */
  read(transcript: string, earlier: History = NO_HISTORY): Promise<History> {
    return this.#fromEntries(this.store.entries(transcript, "newest-first"), earlier);
  }

  /** The history as it will be once `unstored` have been added to the transcript. */
  readWith(transcript: string, unstored: readonly Entry[]): Promise<History> {
    const stored = this.store.entries(transcript, "newest-first");
    async function* entries(): AsyncIterable<Entry> {
      yield* unstored.toReversed();
      yield* stored;
    }
    return this.#fromEntries(entries(), NO_HISTORY);
  }

  async #fromEntries(newestFirst: AsyncIterable<Entry>, earlier: History): Promise<History> {
    const tail: Entry[] = [];
    let firstKeptId: string | undefined;
    let length = 0;
    for await (const stored of onBranch(newestFirst)) {
      const entry = withPicturesNamed(stored);
      if (entry.id === earlier.lastEntry?.id && firstKeptId === undefined)
        return extendHistory(earlier, tail.reverse());
      const isOlderCompaction = entry.type === "compaction" && firstKeptId !== undefined;
      if (!isOlderCompaction) tail.push(entry);
      if (entry.type === "compaction") firstKeptId ??= entry.firstKeptEntryId;
      length += OVERHEAD_PER_LINE + (entry.message ? lengthOf(entry.message) : 0);
      if ((firstKeptId !== undefined && entry.id === firstKeptId) || length > MAX_TAIL_LENGTH) break;
    }
    return extendHistory(NO_HISTORY, tail.reverse());
  }
}
