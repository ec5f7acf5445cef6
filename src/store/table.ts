import type { RecordChange, Store } from "./port.ts";

/** A typed view of one table of records. Its changes take effect when committed. */
export class Table<Value> {
  constructor(
    private readonly store: Store,
    readonly name: string,
  ) {}

  get all(): ReadonlyMap<string, Value> {
    return this.store.records(this.name) as ReadonlyMap<string, Value>;
  }

  get(id: string): Value | undefined {
    return this.all.get(id);
  }

  set(id: string, value: Value | null): RecordChange {
    return { table: this.name, id, value };
  }

  /** Like `set`, but the commit conflicts if someone else changes the record first. */
  swap(id: string, value: Value | null): RecordChange {
    return { ...this.set(id, value), expect: this.get(id) ?? null };
  }

  removeWhere(unwanted: (value: Value, id: string) => boolean): RecordChange[] {
    return [...this.all].filter(([id, value]) => unwanted(value, id)).map(([id]) => this.set(id, null));
  }

  /** Removes all but the `count` records with the latest `timeOf`. */
  keepLatest(count: number, timeOf: (value: Value) => number): RecordChange[] {
    const latestFirst = [...this.all].sort(([, a], [, b]) => timeOf(b) - timeOf(a));
    return latestFirst.slice(count).map(([id]) => this.set(id, null));
  }
}
