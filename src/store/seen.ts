import { SEEN_FOR_MS } from "./port.ts";

const GENERATION = 50_000;

/** Message identities in bounded memory: always the last 50,000, never more than twice that. */
export class SeenIds {
  #newer = new Map<string, number>();
  #older = new Map<string, number>();
  #lastAt = 0;

  has(id: string, now: number): boolean {
    const at = this.#newer.get(id) ?? this.#older.get(id);
    return at !== undefined && now - at < SEEN_FOR_MS;
  }

  add(id: string, at: number): void {
    if (this.#newer.size >= GENERATION) {
      this.#older = this.#newer;
      this.#newer = new Map();
    }
    this.#newer.set(id, at);
    this.#lastAt = at;
  }

  /** Those not expired, oldest first, as they are now. Later additions do not show. */
  list(): Iterable<{ id: string; at: number }> {
    const since = this.#lastAt - SEEN_FOR_MS;
    const generations = [this.#older, this.#newer].map((ids) => ({ ids, count: ids.size }));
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
