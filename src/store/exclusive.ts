import { backoffMs, type Clock, MINUTE, pause, SECOND } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import type { Claim, Store } from "./port.ts";

/**
 * Runs `work` on one gateway at a time until `until` aborts; the others stand by to take over.
 * Work that throws starts again after a pause. A `HawserError` from it is final, and is thrown on.
 */
export async function runExclusively(
  { store, clock, log }: { store: Store; clock: Clock; log: Logger },
  name: string,
  until: AbortSignal,
  work: (signal: AbortSignal, claim: Claim) => Promise<void>,
): Promise<void> {
  for (let failures = 0; !until.aborted; await pause(clock, Math.max(SECOND, backoffMs(failures)), until)) {
    // A store that is away says so itself.
    const claim = await store.claim(name).catch(() => undefined);
    if (!claim) continue;
    const startedAt = clock.now();
    const signal = AbortSignal.any([until, claim.signal]);
    try {
      await work(signal, claim);
      failures = 0;
    } catch (error) {
      if (signal.aborted) continue;
      if (error instanceof HawserError && error.code !== "store-failed") throw error;
      failures = clock.now() - startedAt > MINUTE ? 1 : failures + 1;
      log.warn(`${name} stopped and will start again: ${messageOf(error)}`);
    } finally {
      await claim.release();
    }
  }
}
