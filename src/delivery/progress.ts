// What is noted about a delivery that takes more than one try or message. Storing the item again would copy all its text.
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

export interface Retries {
  /** The pauses between its tries, added up. The time that no gateway ran does not count. */
  waitedMs: number;
  /** Why the latest try failed. */
  reason: string;
}

/** By item: how many chunks of a long reply the platform has taken. */
export function sentChunksIn(store: Store): Table<number> {
  return new Table(store, "sentChunks");
}

/** By item, for those that have waited a minute or more. */
export function retriesIn(store: Store): Table<Retries> {
  return new Table(store, "sendRetries");
}

/** Commit these when an item leaves the outbox. */
export function progressRemovals(store: Store, id: string): RecordChange[] {
  return [sentChunksIn(store), retriesIn(store)].filter((table) => table.get(id)).map((table) => table.set(id, null));
}
