// What keeps a list from fetching every row.
import type { Row } from "../../sessions/row.ts";

type Keyed = [key: string, row: Row];

/** Gathers the latest `count` rows, ties included, and says how new a row must be to get among them. */
export class LatestRows {
  rows: Keyed[] = [];
  since = -Infinity;

  constructor(private readonly count: number) {}

  add(rows: Keyed[]): void {
    this.rows.push(...rows);
    if (rows.length === 0 || this.rows.length <= 2 * this.count) return;
    const times = new Float64Array(this.rows.map(([, row]) => row.updatedAt)).sort();
    this.since = times[times.length - this.count] ?? Number.MAX_VALUE;
    this.rows = this.rows.filter(([, row]) => row.updatedAt >= this.since);
  }
}
