import { setImmediate } from "node:timers/promises";

// Commits made together share one flush, and a turn waits behind no more than this many.
const BATCH_SIZE = 100;

export interface Pace {
  /** Stops the work after the batch in hand. */
  signal?: AbortSignal;
  onProgress?: (done: number) => void;
}

/** Runs `action` on many items, a batch at a time, with room for turns in between. The results keep the order. */
export async function inBatches<Item, Result>(
  items: readonly Item[],
  action: (item: Item) => Result,
  { signal, onProgress }: Pace = {},
): Promise<Awaited<Result>[]> {
  const results: Awaited<Result>[] = [];
  for (let start = 0; start < items.length && !signal?.aborted; start += BATCH_SIZE) {
    onProgress?.(start);
    results.push(...(await Promise.all(items.slice(start, start + BATCH_SIZE).map(action))));
    await setImmediate();
  }
  return results;
}
