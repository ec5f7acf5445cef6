import { setImmediate as nextTick } from "node:timers/promises";
import type { Clock } from "../base/clock.ts";
import { durationMs } from "../config/duration.ts";

/** A clock that moves only when told to. */
export class FakeClock implements Clock {
  #now: number;
  readonly #timers = new Set<{ at: number; action: () => void }>();

  constructor(start: number | string = "2030-01-07T12:00:00Z") {
    this.#now = new Date(start).getTime();
  }

  now(): number {
    return this.#now;
  }

  after(ms: number, action: () => void): () => void {
    const timer = { at: this.#now + ms, action };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** By milliseconds or by a duration such as `"1h30m"`, firing each timer on the way at its own time. */
  async advance(by: number | string): Promise<void> {
    const end = this.#now + (typeof by === "number" ? by : durationMs(by));
    if (Number.isNaN(end)) throw new TypeError(`"${by}" is not a duration.`);
    for (;;) {
      await nextTick();
      const [due] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      if (!due) break;
      this.#timers.delete(due);
      this.#now = Math.max(this.#now, due.at);
      due.action();
    }
    this.#now = end;
  }

  /** Sets the time, back or forward, as a wall clock jumps. Timers keep the wait that they have left. */
  set(time: number | string): void {
    const jump = new Date(time).getTime() - this.#now;
    this.#now += jump;
    for (const timer of this.#timers) timer.at += jump;
  }
}
