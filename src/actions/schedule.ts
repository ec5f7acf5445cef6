import { MINUTE, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Needs } from "../services.ts";
import type { Table } from "../store/table.ts";
import { type ActionNeeds, itemsFor, type Scheduled, scheduledIn } from "./action.ts";

// Timers stand still while a machine sleeps, and another gateway may have stored something sooner.
const LONGEST_WAIT = MINUTE;
const BATCH = 200;

/**
 * Fires each stored action when it is due. Every gateway on a store tries, and a guard lets only the first commit pass.
 * With nothing stored it sets no timer.
 */
export class Schedule {
  /** Resolves when nothing is being fired. */
  settled: Promise<void> = Promise.resolve();
  readonly #stored: Table<Scheduled>;
  #timer: { at: number; cancel: () => void } | undefined;
  #isStarted = false;

  constructor(private readonly services: ActionNeeds & Needs<"store" | "lanes" | "log" | "closing">) {
    this.#stored = scheduledIn(services.store);
    services.closing.addEventListener("abort", () => this.#timer?.cancel());
  }

  start(): void {
    this.#isStarted = true;
    if (this.#stored.all.size > 0) this.#check();
  }

  /** Makes sure of a check by that time, or by default within a minute. */
  checkBy(time = Infinity): void {
    const { clock, closing } = this.services;
    const at = Math.min(time, clock.now() + LONGEST_WAIT);
    if (!this.#isStarted || closing.aborted || this.#stored.all.size === 0 || (this.#timer && this.#timer.at <= at))
      return;
    this.#timer?.cancel();
    this.#timer = { at, cancel: clock.after(Math.max(0, at - clock.now()), () => this.#check()) };
  }

  #check(): void {
    const { clock, log, closing } = this.services;
    this.#timer = undefined;
    this.settled = this.settled
      .then(() => this.#fireDue())
      .catch((error: unknown) => {
        if (!closing.aborted) log.warn(`Scheduled messages will be tried again: ${messageOf(error)}`);
        this.checkBy(clock.now() + 5 * SECOND);
      });
  }

  async #fireDue(): Promise<void> {
    const { clock, lanes, closing } = this.services;
    const now = clock.now();
    const due: [string, Scheduled][] = [];
    let next = Infinity;
    this.#stored.all.forEach((action, id) => {
      if (action.at <= now) due.push([id, action]);
      else next = Math.min(next, action.at);
    });
    // A check reads the whole schedule, so a large one is checked less often: once a second for 100,000.
    this.checkBy(Math.max(next, now + Math.floor(this.#stored.all.size / 1000) * 10));

    due.sort(([, a], [, b]) => a.at - b.at);
    for (let start = 0; start < due.length && !closing.aborted; start += BATCH) {
      const commits = due.slice(start, start + BATCH).map(([id, action]) =>
        lanes.commit({
          records: [{ ...this.#stored.set(id, null), expect: action }],
          enqueue: itemsFor(this.services, action),
        }),
      );
      await Promise.all(commits);
    }
  }
}
