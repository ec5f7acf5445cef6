import type { Clock } from "../../src/channel/index.ts";

export const HANDBACK_MS = 3000;

/**
 * Tells when a host's bot is wholly the host's again. A host that is shutting down stops its bot just after the gateway.
 * Until then its messages must stay unacknowledged, so that the platform delivers them to the next process.
 */
export class Handback {
  isDone = false;

  now(): void {
    this.isDone = true;
  }

  soon(clock: Clock | undefined): void {
    clock?.after(HANDBACK_MS, () => this.now(), true);
  }
}
