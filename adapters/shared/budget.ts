import { LRUCache } from "lru-cache";
import { type Clock, pause, SendError } from "../../src/channel/index.ts";

/** A share of one of a platform's rate limits. No minute has more than `burst + perMinute` requests. */
export class Budget {
  /** When the requests so far would have ended, had they been evenly spaced. */
  #busyUntil = 0;
  readonly #spacing: number;

  constructor(
    private readonly clock: Clock,
    perMinute: number,
    private readonly burst: number,
  ) {
    this.#spacing = 60_000 / perMinute;
  }

  /** For a preview, which is skipped rather than queued. It throws unless every one of `budgets` has room. */
  static spend(...budgets: Budget[]): void {
    const wait = Math.max(...budgets.map((budget) => budget.#waitMs()));
    if (wait > 0) throw new SendError("passing", "Previews have used their share of the rate limit", wait);
    for (const budget of budgets) budget.count();
  }

  /** For background work, which waits. */
  async turn(signal: AbortSignal): Promise<void> {
    const wait = this.#waitMs();
    this.count();
    if (wait > 0) await pause(this.clock, wait, signal);
    signal.throwIfAborted();
  }

  /** For an answer, which never waits, but leaves less for previews. */
  count(): void {
    const now = this.clock.now();
    this.#busyUntil = Math.min(Math.max(this.#busyUntil, now) + this.#spacing, now + 60_000);
  }

  #waitMs(): number {
    const now = this.clock.now();
    // The clock may have stepped back.
    this.#busyUntil = Math.min(this.#busyUntil, now + 60_000);
    return this.#busyUntil - now - (this.burst - 1) * this.#spacing;
  }
}

/** A budget for each chat. */
export function budgetsByChat(clock: Clock, perMinute: number, burst: number): (chatId: string) => Budget {
  const budgets = new LRUCache<string, Budget>({ max: 1000, memoMethod: () => new Budget(clock, perMinute, burst) });
  return (chatId) => budgets.memo(chatId);
}
