import { isDeepStrictEqual } from "node:util";

/** A `null` value is a removal. */
export type RecordWrite = [version: number, table: string, id: string, value: unknown];

const NO_RECORDS: ReadonlyMap<string, unknown> = new Map();

/** An agent's records, in memory. Both ways of updating it return the tables that changed. */
export class RecordMirror {
  readonly #tables = new Map<string, Map<string, unknown>>();
  #version = 0;

  /** Of the latest write it holds. */
  get version(): number {
    return this.#version;
  }

  table(name: string): ReadonlyMap<string, unknown> {
    return this.#tables.get(name) ?? NO_RECORDS;
  }

  tableNames(): string[] {
    return [...this.#tables].filter(([, records]) => records.size > 0).map(([name]) => name);
  }

  apply(writes: RecordWrite[]): string[] {
    const changed = new Set<string>();
    for (const [version, table, id, value] of writes) {
      let records = this.#tables.get(table);
      if (!records) this.#tables.set(table, (records = new Map()));
      if (value === null) records.delete(id);
      else records.set(id, value);
      this.#version = version;
      changed.add(table);
    }
    return [...changed];
  }

  /** For a new connection: removals made since the last one may have been forgotten. */
  replace(writes: RecordWrite[]): string[] {
    const before = new Map([...this.#tables].map(([name, records]) => [name, new Map(records)]));
    for (const records of this.#tables.values()) records.clear();
    this.#version = 0;
    this.apply(writes);
    return [...this.#tables.keys()].filter(
      (name) => !isDeepStrictEqual(this.table(name), before.get(name) ?? NO_RECORDS),
    );
  }
}
