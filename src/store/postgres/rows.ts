// What keeps a list or a search from fetching every row.
import { foldText, longestMatch } from "../../base/text.ts";
import type { Row } from "../../sessions/row.ts";

type Keyed = [key: string, row: Row];

/** The database folds these as JavaScript does, whatever its locale: ASCII, and letters that have no case. */
const PLAIN = /[!-~\p{Lo}]+/gu;
/** Looking for more in each row would cost more than fetching it. */
const MOST_CLUES = 50;

/** A piece of each text, for the routine `holds_any`. Undefined if every row must be read. */
export function cluesOf(texts: readonly string[] | undefined): string[] | undefined {
  return texts && texts.length <= MOST_CLUES ? texts.map((text) => longestMatch(foldText(text), PLAIN)) : undefined;
}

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
