// Carries out the cleanup plan, for the CLI and for a running gateway alike.
import { count, plural } from "../base/text.ts";
import { type CleanupAction, CleanupPlanner, type CleanupStep, highWater } from "./cleanup-plan.ts";
import { archiveName, transcriptName } from "../sessions/transcript.ts";
import type { SessionChange } from "../store/port.ts";
import { INBOX_PREFIX, inboxLane } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { inBatches, type Pace } from "./batches.ts";
import type { Input } from "./inputs.ts";
import { fullKey } from "./lookup.ts";
import { eraseArchives, expiredArchives } from "./retention.ts";

export interface CleanupCounts {
  pruned: number;
  capped: number;
  dmScopeRetired: number;
  archivesErased: number;
}

/** Its counts are of what was done, or in a dry run of what enforcing would do. */
export interface CleanupReport extends CleanupCounts {
  path: string;
  mode: "warn" | "enforce";
  dryRun: boolean;
  beforeCount: number;
  afterCount: number;
  /** What the limits call for, whether or not it was done. */
  planned: CleanupCounts;
  /** The start of the plan. */
  steps: CleanupStep[];
  /** Rows that are never removed. */
  kept: number;
  /** Rows that came into use during the run, and so stayed. */
  skipped: number;
  maxEntries: number;
  /** Why the cap cannot be met, if it cannot. */
  capUnmet: string | null;
}

export interface CleanupRun extends Input<"cleanup"> {
  /** Cap only once the rows reach the high-water mark. */
  atHighWater?: boolean;
  /** Leave archives alone, which saves listing every transcript. */
  rowsOnly?: boolean;
  /** Takes a line for people to read. */
  onProgress?: (progress: string) => void;
}

export type CleanupNeeds = Needs<"config" | "store" | "directory" | "clock" | "closing">;

const MAX_STEPS_REPORTED = 1000;

export async function cleanUp(services: CleanupNeeds, run: CleanupRun): Promise<CleanupReport> {
  const { config, store, closing } = services;
  const { maxEntries, mode: configuredMode } = config.session.maintenance;
  const { dryRun = false } = run;
  const mode = run.enforce ? "enforce" : configuredMode;
  const { planner, rows } = await readRows(services, run);
  const steps = run.atHighWater ? withoutEarlyCap(planner.steps(), rows.size, maxEntries) : planner.steps();
  const expired = run.rowsOnly ? [] : await expiredArchives(services);
  const planned = countSteps(steps, expired.length);

  const pace = (task: string, total: number): Pace => ({
    signal: closing,
    onProgress: (done) => run.onProgress?.(`${task}: ${count(done)} of ${count(total)}`),
  });
  const due = steps.filter(({ action }) => dryRun || mode === "enforce" || action === "retire-dm-scope");
  const removed = dryRun ? due : await removeRows(services, due, rows, pace("Removing sessions", due.length));
  let archivesErased = dryRun ? expired.length : 0;
  if (!dryRun && mode === "enforce")
    archivesErased = await eraseArchives(services, expired, pace("Erasing archives", expired.length));

  return {
    path: store.location,
    mode,
    dryRun,
    beforeCount: rows.size,
    afterCount: rows.size - removed.length,
    ...countSteps(removed, archivesErased),
    planned,
    steps: steps.slice(0, MAX_STEPS_REPORTED),
    kept: planner.kept,
    skipped: due.length - removed.length,
    maxEntries,
    capUnmet: planner.sparesDirect && rows.size - steps.length > maxEntries ? explainCap(planner, maxEntries) : null,
  };
}

/** A row as it was when the plan was made. */
interface PlannedRow {
  expect: SessionChange["expect"];
  transcript: string;
}

async function readRows(
  { config, store, directory, clock }: CleanupNeeds,
  { fixDmScope, activeKeys = [] }: CleanupRun,
): Promise<{ planner: CleanupPlanner; rows: Map<string, PlannedRow> }> {
  const busy = (await store.lanes()).filter((lane) => lane.startsWith(INBOX_PREFIX));
  const planner = new CleanupPlanner(config, directory.people, {
    now: clock.now(),
    fixDmScope,
    activeKeys: [
      ...activeKeys.map((key) => fullKey(config, key)),
      ...busy.map((lane) => lane.slice(INBOX_PREFIX.length)),
    ],
  });
  const rows = new Map<string, PlannedRow>();
  for await (const batch of store.rows()) {
    for (const [key, row] of batch) {
      planner.consider(key, row);
      rows.set(key, {
        expect: { sessionId: row.sessionId, updatedAt: row.updatedAt },
        transcript: transcriptName(row),
      });
    }
  }
  return { planner, rows };
}

function withoutEarlyCap(steps: CleanupStep[], rowCount: number, maxEntries: number): CleanupStep[] {
  const others = steps.filter(({ action }) => action !== "cap-overflow");
  return rowCount - others.length >= highWater(maxEntries) ? steps : others;
}

/** A row stays if it was written to after the plan, or has work in its lane. Returns the steps taken. */
async function removeRows(
  { store, clock }: Needs<"store" | "clock">,
  steps: CleanupStep[],
  rows: Map<string, PlannedRow>,
  pace: Pace,
): Promise<CleanupStep[]> {
  const removed: CleanupStep[] = [];
  if (steps.length === 0) return removed;
  // In an imported store two keys can name one transcript. It is archived with the last of them.
  const users = new Map<string, number>();
  const shared = new Set<string>();
  await inBatches([...rows.values()], ({ transcript }) => {
    if (users.has(transcript)) shared.add(transcript);
    users.set(transcript, (users.get(transcript) ?? 0) + 1);
  });

  const remove = async (step: CleanupStep): Promise<void> => {
    const { key } = step;
    const { expect, transcript: name } = rows.get(key)!;
    const outcome = await store.commit({
      atMost: [{ lane: inboxLane(key), items: 0 }],
      sessions: [{ key, expect, remove: true }],
      transcripts: users.get(name) === 1 ? [{ name, renameTo: archiveName(name, "deleted", clock.now()) }] : [],
    });
    if (outcome !== "committed") return;
    users.set(name, users.get(name)! - 1);
    removed.push(step);
  };
  const sharers: CleanupStep[] = [];
  await inBatches(
    steps,
    (step) => (shared.has(rows.get(step.key)!.transcript) ? sharers.push(step) : remove(step)),
    pace,
  );
  for (const step of sharers) if (!pace.signal?.aborted) await remove(step);
  return removed;
}

function countSteps(steps: CleanupStep[], archivesErased: number): CleanupCounts {
  const countOf = (wanted: CleanupAction): number => steps.filter(({ action }) => action === wanted).length;
  return {
    pruned: countOf("prune-stale"),
    capped: countOf("cap-overflow"),
    dmScopeRetired: countOf("retire-dm-scope"),
    archivesErased,
  };
}

function explainCap({ kept }: CleanupPlanner, maxEntries: number): string {
  return (
    `The cap of ${count(maxEntries)} cannot be met: groups, rooms, threads, the main session and busy sessions are always kept, ` +
    `and they alone make ${plural(kept, "row")}. DMs were spared, since removing them would not help. ` +
    "Raise session.maintenance.maxEntries, or remove rooms with `hawser sessions delete`."
  );
}
