import { backoffMs, type Clock, MINUTE, pause, SECOND } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Needs } from "../services.ts";
import type { Claim } from "./port.ts";

interface Watcher {
  /** The work threw, and will start again. */
  onFailure?: (error: unknown) => void;
  /** Another gateway has the work. */
  onStandby?: () => void;
}

/** Whether waiting cannot mend it. A store that fails, as on a full disk, may recover. */
export function isFinal(error: unknown): boolean {
  return error instanceof HawserError && error.code !== "store-failed";
}

/** The pauses before work starts again. They grow from a second to a minute, and start over after a run that lasted. */
export class RestartPauses {
  #failures = 0;
  #startedAt: number;

  constructor(private readonly clock: Clock) {
    this.#startedAt = clock.now();
  }

  started(): void {
    this.#startedAt = this.clock.now();
  }

  afterFailure(): number {
    this.#failures = this.clock.now() - this.#startedAt > MINUTE ? 1 : this.#failures + 1;
    return Math.max(SECOND, backoffMs(this.#failures));
  }
}

/**
 * Runs `work` on one gateway at a time until `until` aborts; the others stand by to take over.
 * Work that throws starts again after a pause. An error that `isFinal` is thrown on.
 */
export async function runExclusively(
  { store, clock, log }: Needs<"store" | "clock" | "log">,
  name: string,
  until: AbortSignal,
  work: (signal: AbortSignal, claim: Claim) => Promise<void>,
  {
    onFailure = (error) => log.warn(`${name} stopped and will start again: ${messageOf(error)}`),
    onStandby,
  }: Watcher = {},
): Promise<void> {
  const pauses = new RestartPauses(clock);
  for (let pauseMs = SECOND; !until.aborted; await pause(clock, pauseMs, until)) {
    pauseMs = SECOND;
    // A store that cannot be reached logs that itself.
    const claim = await store.claim(name).catch(() => null);
    if (claim === undefined) onStandby?.();
    if (!claim) continue;
    const signal = AbortSignal.any([until, claim.signal]);
    pauses.started();
    try {
      await work(signal, claim);
    } catch (error) {
      if (signal.aborted) continue;
      if (isFinal(error)) throw error;
      pauseMs = pauses.afterFailure();
      onFailure(error);
    } finally {
      // A claim that cannot be released has gone with the store's connection, and the work must still go on.
      await claim.release().catch(() => {});
    }
  }
}
