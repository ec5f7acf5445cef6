import { MINUTE, SECOND, systemClock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { SEEN_FOR_MS, type StoreHost } from "../port.ts";
import type { Claims } from "./claims.ts";
import type { CallQueue } from "./call-queue.ts";

interface Sweep {
  unclaimed: string[];
  gateways: number;
  lockTable: number;
}

/** What a store does unasked: it finds work for its gateway, forgets what has expired, and so keeps its session alive. */
export class Upkeep {
  readonly #calls: CallQueue;
  readonly #claims: Claims;
  readonly #host: StoreHost;
  #tidyAt = 0;
  #cancel = (): void => {};

  constructor(calls: CallQueue, claims: Claims, host: StoreHost) {
    this.#calls = calls;
    this.#claims = claims;
    this.#host = host;
  }

  start(): void {
    // This uses the system's clock, because the server's idle time-out counts real seconds.
    this.#cancel = systemClock.after(SECOND, () => {
      this.start();
      this.sweep();
      this.#attend(this.#calls.rehearseFailedCommit());
      if (performance.now() >= this.#tidyAt) this.#attend(this.#tidy());
    });
  }

  stop(): void {
    this.#cancel();
  }

  /** Wakes the lanes that have items and no holder. */
  sweep(): void {
    this.#attend(this.#sweep());
  }

  /** Acts on a notification from the routine `apply`. */
  notice(notice: string): void {
    if (notice === "records") this.#attend(this.#calls.call({ do: "records" }, this.#calls.session));
    else if (notice === "lanes") this.#attend(this.#wakeAll());
    else this.#host.laneChanged(notice.slice("lane:".length));
  }

  async #sweep(): Promise<void> {
    const sweep = await this.#calls.call<Sweep>({ do: "sweep" }, this.#calls.session);
    if (!sweep) return;
    this.#claims.share(sweep.lockTable, sweep.gateways);
    for (const lane of sweep.unclaimed) this.#host.laneChanged(lane);
  }

  async #wakeAll(): Promise<void> {
    const lanes = await this.#calls.call<string[]>({ do: "lanes" }, this.#calls.session);
    for (const lane of lanes ?? []) this.#host.laneChanged(lane);
  }

  async #tidy(): Promise<void> {
    this.#tidyAt = performance.now() + MINUTE;
    const seenUntil = this.#host.clock.now() - SEEN_FOR_MS;
    const more = await this.#calls.call<boolean>({ do: "tidy", seenUntil }, this.#calls.session);
    if (more) this.#tidyAt = 0;
  }

  #attend(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.#host.log.warn(messageOf(error)));
  }
}
