// Maintenance in a running gateway. It runs by the clock, so that no turn pays for it.
import { expiredApprovals } from "../approvals/approval.ts";
import { type Clock, DAY, HOUR, MINUTE, pause } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { count, plural } from "../base/text.ts";
import { runExclusively } from "../store/exclusive.ts";
import { removeOrphanFiles } from "../store/orphan-files.ts";
import type { Needs } from "../services.ts";
import { cleanUp, type CleanupNeeds, type CleanupReport } from "./cleanup.ts";

/** The rest after a pass, as a multiple of its duration, so that a large store is looked at less often. */
const REST_FACTOR = 100;

/** Resolves once the gateway is closing. Of several gateways on one store, one does the work. */
export function runUpkeep(services: CleanupNeeds & Needs<"log">): Promise<void> {
  const { config, clock, log, closing } = services;
  const enforces = config.session.maintenance.mode === "enforce";
  const shortestRest = enforces ? MINUTE : HOUR;
  let warnedAt = -Infinity;
  let filesCheckedAt = -Infinity;
  let archivesCheckedAt = -Infinity;

  async function pass(): Promise<void> {
    const now = clock.now();
    // The distance counts either way, so that a clock which is set back does not suspend the work.
    if (Math.abs(now - filesCheckedAt) >= DAY) {
      filesCheckedAt = now;
      await removeOrphanFiles(services);
    }
    const expired = expiredApprovals(services);
    if (expired.length > 0) await services.store.commit({ records: expired });
    const mayWarn = Math.abs(now - warnedAt) >= DAY;
    if (!enforces && !mayWarn) return;
    const rowsOnly = !enforces || Math.abs(now - archivesCheckedAt) < HOUR;
    const report = await cleanUp(services, { atHighWater: enforces, rowsOnly });
    if (!rowsOnly) archivesCheckedAt = now;
    const { pruned, capped, archivesErased } = report;
    if (pruned + capped + archivesErased > 0) {
      log.info(
        `Maintenance removed ${plural(pruned, "stale session")}, ${count(capped)} over the cap and ${plural(archivesErased, "old archive")}.`,
      );
    }
    const warning = mayWarn && warningFor(report);
    if (!warning) return;
    warnedAt = now;
    log.warn(warning);
  }

  return runExclusively(services, "upkeep", closing, async (signal) => {
    for (let restMs = shortestRest; await rest(clock, restMs, signal);) {
      const began = performance.now();
      await pass().catch((error: unknown) => {
        if (!signal.aborted) log.warn(`Maintenance failed and will be tried again: ${messageOf(error)}`);
      });
      restMs = Math.max(shortestRest, Math.min(HOUR, REST_FACTOR * (performance.now() - began)));
    }
  });
}

function warningFor({ mode, planned: { pruned, capped }, capUnmet }: CleanupReport): string {
  const overdue =
    mode === "warn" &&
    pruned + capped > 0 &&
    `Maintenance would remove ${plural(pruned, "stale session")} and ${count(capped)} over the cap, but its mode is "warn". ` +
      "See `hawser sessions cleanup --dry-run`.";
  return [overdue, capUnmet].filter(Boolean).join(" ");
}

/** False if `signal` aborted. Its timer lets the process exit meanwhile. */
async function rest(clock: Clock, ms: number, signal: AbortSignal): Promise<boolean> {
  await pause({ now: () => clock.now(), after: (wait, action) => clock.after(wait, action, true) }, ms, signal);
  return !signal.aborted;
}
