import { SEEN_FOR_MS } from "./port.ts";

const GENERATION = 50_000;

interface Generations {
  older: Map<string, number>;
  newer: Map<string, number>;
}

/**
 * Message identities in bounded memory: of each source always the last 50,000, and never more than twice that.
 * The source is the part before the first colon, so a busy channel cannot push out the keys of webhooks or cron runs.
 */
export class SeenIds {
  readonly #bySource = new Map<string, Generations>();
  #lastAt = 0;

  has(id: string, now: number): boolean {
    const ids = this.#bySource.get(sourceOf(id));
    const at = ids?.newer.get(id) ?? ids?.older.get(id);
    return at !== undefined && now - at < SEEN_FOR_MS;
  }

  add(id: string, at: number): void {
    const source = sourceOf(id);
    let ids = this.#bySource.get(source);
    if (!ids || ids.newer.size >= GENERATION) {
      ids = { older: ids?.newer ?? new Map(), newer: new Map() };
      this.#bySource.set(source, ids);
    }
    ids.newer.set(id, at);
    this.#lastAt = at;
  }

  /** Those not expired, each source's oldest first, as they are now. Later additions do not show. */
  list(): Iterable<{ id: string; at: number }> {
    const since = this.#lastAt - SEEN_FOR_MS;
    const generations = [...this.#bySource.values()]
      .flatMap(({ older, newer }) => [older, newer])
      .map((ids) => ({ ids, count: ids.size }));
    return (function* () {
      // A generation only grows at its end, so its size marks this moment and nothing need be copied.
      for (let { ids, count } of generations) {
        for (const [id, at] of ids) {
          if (count-- === 0) break;
          if (at > since) yield { id, at };
        }
      }
    })();
  }
}

function sourceOf(id: string): string {
  return id.slice(0, id.indexOf(":") + 1);
}
