import type { ChannelHost } from "../../src/channel/index.ts";

const PATIENCE_MS = 10_000;

/** Reports a socket that stays down. An SDK renews a healthy socket now and then, which is no fault. */
export class Outage {
  #cancelReport: (() => void) | undefined;

  constructor(
    private readonly host: ChannelHost,
    private readonly reason: string,
  ) {}

  begin(): void {
    const { host } = this;
    this.#cancelReport ??= host.clock.after(PATIENCE_MS, () => host.report("receiving", new Error(this.reason)), true);
  }

  end(): void {
    this.forget();
    this.host.report("receiving");
  }

  /** For a socket that is no longer wanted. */
  forget(): void {
    this.#cancelReport?.();
    this.#cancelReport = undefined;
  }
}
