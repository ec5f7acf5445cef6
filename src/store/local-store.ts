import { setImmediate } from "node:timers/promises";
import { HawserError } from "../base/errors.ts";
import { foldText } from "../base/text.ts";
import type { Archive, Row } from "../sessions/row.ts";
import type { Entry } from "../sessions/transcript.ts";
import { LocalClaims } from "./claims.ts";
import { cluesOf } from "./clues.ts";
import type { Change, Claim, Outcome, QueueItem, Store, StoreHost } from "./port.ts";
import { State } from "./state.ts";

const ROWS_PER_BATCH = 1000;

/** What the stores that serve one process share: claims, and reads from a state held in memory. */
export abstract class LocalStore implements Store {
  abstract readonly location: string;
  protected state = new State();
  protected readonly claims = new LocalClaims();

  abstract open(host: StoreHost): Promise<void>;
  abstract close(): Promise<void>;
  abstract commit(change: Change, claim?: Claim): Promise<Outcome>;
  abstract entries(transcript: string, order: "oldest-first" | "newest-first"): AsyncIterable<Entry>;
  abstract transcripts(): Promise<string[]>;

  async claim(name: string): Promise<Claim | undefined> {
    return this.claims.take(name);
  }

  async row(key: string): Promise<Row | undefined> {
    return this.state.rows.get(key);
  }

  async *rows(mentioning?: readonly string[], where?: "in-ids"): AsyncIterable<[key: string, row: Row][]> {
    // Names are left to the caller, who would have to fold them again.
    const clues = where && cluesOf(mentioning);
    const keys = [...this.state.rows.keys()];
    const rows = [...this.state.rows.values()];
    for (let start = 0; start < keys.length; start += ROWS_PER_BATCH) {
      if (start > 0) await setImmediate();
      const batch = keys.slice(start, start + ROWS_PER_BATCH).map((key, at): [string, Row] => [key, rows[start + at]!]);
      yield clues ? batch.filter(([key, row]) => idsHoldAny(key, row, clues)) : batch;
    }
  }

  async archives(key: string): Promise<readonly Archive[]> {
    return this.state.archives.get(key) ?? [];
  }

  async archivedKeys(): Promise<string[]> {
    return [...this.state.archives.keys()];
  }

  async queue(lane: string): Promise<readonly QueueItem[]> {
    return this.state.queue(lane);
  }

  async lanes(): Promise<string[]> {
    return [...this.state.queues.keys()];
  }

  records(table: string): ReadonlyMap<string, unknown> {
    return this.state.table(table);
  }

  recordTables(): string[] {
    return [...this.state.tables].filter(([, records]) => records.size > 0).map(([table]) => table);
  }

  async seen(): Promise<{ id: string; at: number }[]> {
    // An id that expired and came again is listed twice. The later time counts.
    return [...new Map(Array.from(this.state.seen.list(), (once) => [once.id, once])).values()].sort(
      (a, b) => a.at - b.at,
    );
  }

  protected notOpen(): HawserError {
    return new HawserError("closed", `The store (${this.location}) is not open.`);
  }
}

function idsHoldAny(key: string, { origin }: Row, clues: string[]): boolean {
  const ids = foldText(`${key} ${origin?.from ?? ""}`);
  return clues.some((clue) => ids.includes(clue));
}
