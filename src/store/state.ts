import { isDeepStrictEqual } from "node:util";
import { asJson } from "../base/json.ts";
import { type Archive, patchRow, type Row } from "../sessions/row.ts";
import type { Change, Outcome, QueueItem, RecordChange, SessionChange } from "./port.ts";
import { SeenIds } from "./seen.ts";

export type StateChange = Omit<Change, "transcripts">;

const NONE: readonly never[] = [];

/** Each key's list of earlier sessions. A `Map` is one. */
export interface ArchivesByKey {
  keys(): Iterable<string>;
  get(key: string): readonly Archive[] | undefined;
  set(key: string, list: readonly Archive[]): void;
  delete(key: string): void;
}

/** Everything but transcripts. Values are replaced and never changed, so they can be handed out. */
export class State {
  readonly rows = new Map<string, Row>();
  readonly queues = new Map<string, readonly QueueItem[]>();
  readonly tables = new Map<string, Map<string, unknown>>();
  readonly seen = new SeenIds();
  /** Grows whenever a row changes. */
  rowEdits = 0;

  constructor(readonly archives: ArchivesByKey = new Map()) {}

  queue(lane: string): readonly QueueItem[] {
    return this.queues.get(lane) ?? NONE;
  }

  table(name: string): Map<string, unknown> {
    let table = this.tables.get(name);
    if (!table) this.tables.set(name, (table = new Map()));
    return table;
  }

  /** Why the change may not be applied now, if there is a reason. */
  refusal({ once, atMost, sessions, records }: StateChange): Outcome | undefined {
    if (once && this.seen.has(once.id, once.at)) return "duplicate";
    if (atMost?.some(({ lane, items }) => this.queue(lane).length > items)) return "full";
    if (sessions?.some(({ key, expect }) => !isExpectedRow(this.rows.get(key), expect))) return "conflict";
    if (records?.some(({ table, id, expect }) => !isExpectedValue(this.table(table).get(id), expect)))
      return "conflict";
    return undefined;
  }

  /** The caller must have asked `refusal` first. */
  apply({ once, sessions, enqueue, dequeue, records }: StateChange): void {
    if (once) this.seen.add(once.id, once.at);
    if (sessions) for (const session of sessions) this.#changeSession(session);
    if (enqueue) for (const item of enqueue) this.#enqueue(item);
    if (dequeue) for (const { lane, id } of dequeue) this.#dequeue(lane, id);
    if (records) for (const record of records) this.#changeRecord(record);
  }

  #changeSession({ key, remove, patch, archives }: SessionChange): void {
    if (remove) this.rows.delete(key);
    if (patch) this.rows.set(key, patchRow(this.rows.get(key), patch));
    if (remove || patch) this.rowEdits++;
    if (archives?.length) this.archives.set(key, archives);
    else if (archives) this.archives.delete(key);
  }

  #enqueue(item: QueueItem): void {
    const queue = this.queue(item.lane);
    const place = queue.findIndex(({ id }) => id === item.id);
    this.queues.set(item.lane, place < 0 ? [...queue, item] : queue.with(place, item));
  }

  #dequeue(lane: string, id: string): void {
    const rest = this.queue(lane).filter((item) => item.id !== id);
    if (rest.length > 0) this.queues.set(lane, rest);
    else this.queues.delete(lane);
  }

  #changeRecord({ table, id, value }: RecordChange): void {
    if (value === null || value === undefined) this.table(table).delete(id);
    else this.table(table).set(id, value);
  }
}

function isExpectedRow(row: Row | undefined, expect: SessionChange["expect"]): boolean {
  if (expect === undefined) return true;
  if (expect === null || row === undefined) return expect === null && row === undefined;
  for (const name in expect) {
    const field = name as keyof typeof expect;
    if (expect[field] !== undefined && expect[field] !== (row[field] ?? null)) return false;
  }
  return true;
}

function isExpectedValue(value: unknown = null, expect: unknown): boolean {
  // Compared as JSON, so that a field set to undefined counts the same before and after a restart.
  return expect === undefined || expect === value || isDeepStrictEqual(asJson(value), asJson(expect));
}
