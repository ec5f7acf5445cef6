import { LRUCache } from "lru-cache";
import { MINUTE } from "../base/clock.ts";
import { beginsTurn, type History, type Line, linesOf } from "../sessions/history.ts";
import { PackedLines } from "../sessions/packed-lines.ts";
import { TokenEstimates } from "./token-estimates.ts";

/** Sizes are in characters, or what takes as much memory. */
const CAPACITY = 48_000_000;
export const OVERHEAD_PER_LINE = 100;
const OVERHEAD_PER_HISTORY = 500;
const BYTES_PER_CHARACTER = 2;
// The rest is for the cached histories to grow in.
const ROOM_FOR_NEWCOMERS = 0.98;
const PACKING_FROM = 0.5;
// Reading a history this short again costs less than a turn does.
const SHORT_HISTORY = 20_000;
// Less text than this compresses badly.
const SHORTEST_PIECE = 10_000;
const IN_USE_FOR_MS = MINUTE;

interface Cached {
  lastEntryId: string | undefined;
  history: History;
  /** By `performance.now`, since it says how soon a history is needed again, whatever the host's clock does. */
  storedAt: number;
}

/**
 * The histories of recent sessions, by session id. When room is short, those that the agent does not read are compressed.
 * The others are not, since unpacking one costs about as much as reading its transcript again.
 */
export class HistoryCache {
  readonly #estimates = new TokenEstimates();
  readonly #cached: LRUCache<string, Cached>;

  constructor(capacity: number = CAPACITY) {
    this.#cached = new LRUCache({
      maxSize: capacity,
      sizeCalculation: ({ history }) => sizeOf(history),
      dispose: ({ history }, sessionId, reason) =>
        reason === "evict" && this.#estimates.keep(sessionId, linesOf(history)),
    });
  }

  /** What the caller unpacks is its own, so the cache does not grow by it. */
  get(sessionId: string): Pick<Cached, "lastEntryId" | "history"> | undefined {
    const cached = this.#cached.get(sessionId);
    if (!cached?.history.packed) return cached;
    return { ...cached, history: { ...cached.history, packed: cached.history.packed.closed() } };
  }

  /** `isUnread` says that the agent has just answered without looking at the history. */
  set(sessionId: string, lastEntryId: string | undefined, history: History, isUnread: boolean): void {
    const storedAt = performance.now();
    if (!this.#cached.has(sessionId) && !this.#hasRoomFor(sizeOf(history), storedAt))
      return this.#estimates.keep(sessionId, linesOf(history));
    const { calculatedSize, maxSize } = this.#cached;
    const packs = history.packed?.isOpen === false || (isUnread && calculatedSize > maxSize * PACKING_FROM);
    this.#cached.set(sessionId, { lastEntryId, history: packs ? packed(history) : unpacked(history), storedAt });
  }

  delete(sessionId: string): void {
    this.#cached.delete(sessionId);
  }

  /** For a history that had to be read again. */
  restoreEstimates(sessionId: string, history: History): void {
    if (!history.packed) this.#estimates.restore(sessionId, history.recent);
  }

  /**
   * A long history does not push out one that is in use. With more conversations taking turns than the cache holds, each
   * would push out the one that is needed next, and none would ever be found.
   */
  #hasRoomFor(size: number, now: number): boolean {
    const { calculatedSize, maxSize } = this.#cached;
    if (size <= SHORT_HISTORY || calculatedSize + size <= maxSize * ROOM_FOR_NEWCOMERS) return true;
    const [oldest] = this.#cached.rvalues() as Iterable<Cached>;
    return !oldest || now - oldest.storedAt > IN_USE_FOR_MS;
  }
}

function sizeOf({ packed, recent, length, summary = "" }: History): number {
  if (!packed) return OVERHEAD_PER_HISTORY + length + recent.length * OVERHEAD_PER_LINE;
  return OVERHEAD_PER_HISTORY + summary.length + Math.ceil(packed.bytes / BYTES_PER_CHARACTER) + sizeOfLines(recent);
}

function sizeOfLines(lines: readonly Line[]): number {
  return lines.reduce((size, { length }) => size + length + OVERHEAD_PER_LINE, 0);
}

function unpacked(history: History): History {
  return history.packed ? { ...history, packed: undefined, recent: linesOf(history) } : history;
}

function packed(history: History): History {
  const { recent } = history;
  // The last turn has no token estimates yet. If it were packed, the next turn would unpack everything to make them.
  const lastTurn = recent.findLastIndex((_line, index) => beginsTurn(recent, index));
  const ready = recent.slice(0, lastTurn);
  if (sizeOfLines(ready) < SHORTEST_PIECE) return { ...history, packed: history.packed?.closed() };
  return { ...history, packed: PackedLines.of(history.packed, ready), recent: recent.slice(ready.length) };
}
