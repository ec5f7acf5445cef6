import { LRUCache } from "lru-cache";
import type { Line } from "../sessions/history.ts";

const MAX_BYTES = 16_000_000;
const OVERHEAD_BYTES = 400;

/**
 * Estimating a history's tokens costs several times as much as reading it again. The estimates take little room, so they
 * are kept for far more sessions than the histories are.
 */
export class TokenEstimates {
  /** By session id. A line that had no estimate has 0. */
  readonly #kept = new LRUCache<string, { lastLineId: string; tokens: Uint32Array }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ tokens }) => tokens.byteLength + OVERHEAD_BYTES,
  });

  keep(sessionId: string, lines: readonly Line[]): void {
    if (lines[0]?.tokens === undefined) return;
    const tokens = new Uint32Array(lines.map((line) => line.tokens ?? 0));
    this.#kept.set(sessionId, { lastLineId: lines.at(-1)!.id, tokens });
  }

  /** Does nothing if a summary or an undo has moved the lines since. */
  restore(sessionId: string, lines: readonly Line[]): void {
    const kept = this.#kept.get(sessionId);
    if (!kept || lines[kept.tokens.length - 1]?.id !== kept.lastLineId) return;
    kept.tokens.forEach((tokens, index) => (lines[index]!.tokens ??= tokens || undefined));
  }
}
