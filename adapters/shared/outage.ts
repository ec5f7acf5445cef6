import type { ChannelHost } from "../../src/channel/index.ts";

const PATIENCE_MS = 10_000;

/** Reports a socket that stays down. An SDK renews a healthy socket now and then, which is no fault. */
export class Outage {
  #cancelReport: (() => void) | undefined;
  #since: number | undefined;

  constructor(
    private readonly host: ChannelHost,
    private readonly reason: string,
  ) {}

  begin(): void {
    const { host } = this;
    this.#since ??= host.clock.now();
    this.#cancelReport ??= host.clock.after(PATIENCE_MS, () => host.report("receiving", new Error(this.reason)), true);
  }

  /** True if it was more than a renewal. */
  end(): boolean {
    const wasLong = this.#since !== undefined && this.host.clock.now() - this.#since >= PATIENCE_MS;
    this.#since = undefined;
    this.forget();
    this.host.report("receiving");
    return wasLong;
  }

  /** For a socket that is no longer wanted. */
  forget(): void {
    this.#cancelReport?.();
    this.#cancelReport = undefined;
  }
}
