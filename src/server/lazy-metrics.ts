import { messageOf } from "../base/errors.ts";
import type { JobReport } from "../turn/commit.ts";
import type { Runtime } from "../gateway/runtime.ts";
import type { Metrics } from "./metrics.ts";

const MAX_HELD = 10_000;

/** Holds job reports from the start, and loads prom-client only at the first scrape or once it holds too many. */
export class LazyMetrics {
  readonly #held: JobReport[] = [];
  #metrics: Promise<Metrics> | undefined;

  constructor(private readonly runtime: Runtime) {
    runtime.pipeline.observers.add(this.#hold);
  }

  load(): Promise<Metrics> {
    const { observers } = this.runtime.pipeline;
    return (this.#metrics ??= import("./metrics.ts")
      .then(({ createMetrics }) => {
        const metrics = createMetrics(this.runtime);
        for (const report of this.#held.splice(0)) metrics.observe(report);
        observers.add(metrics.observe);
        observers.delete(this.#hold);
        return metrics;
      })
      .catch((error: unknown) => {
        observers.delete(this.#hold);
        throw error;
      }));
  }

  readonly #hold = (report: JobReport): void => {
    if (this.#held.push(report) !== MAX_HELD) return;
    this.load().catch((error: unknown) => this.runtime.services.log.warn(`No metrics: ${messageOf(error)}`));
  };
}
