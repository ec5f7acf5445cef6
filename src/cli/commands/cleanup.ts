import { count, plural } from "../../base/text.ts";
import type { CleanupCounts, CleanupReport } from "../../operator/cleanup.ts";
import { type Call, operate } from "../operate.ts";
import { print, printJson, showProgress } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";
import { table } from "../table.ts";

export interface CleanupOptions extends CommonOptions {
  dryRun?: boolean;
  enforce?: boolean;
  fixDmScope?: boolean;
  activeKey?: string[];
}

const STEPS_SHOWN = 100;
const PROGRESS_EVERY_MS = 300;

export async function cleanup(options: CleanupOptions): Promise<void> {
  const { dryRun, enforce, fixDmScope, activeKey: activeKeys } = options;
  const setup = loadSetup(options);
  const writes = !dryRun && (enforce || fixDmScope || setup.config.session.maintenance.mode === "enforce");
  const report = await operate(setup, writes ? "write" : "read", (call) =>
    withProgress(call, call("cleanup", { dryRun, enforce, fixDmScope, activeKeys })),
  );
  if (options.json) return printJson(report);
  const { steps, planned, skipped, capUnmet } = report;
  const unshown = planned.pruned + planned.capped + planned.dmScopeRetired - STEPS_SHOWN;
  if (dryRun && steps.length > 0) {
    const rows = steps.slice(0, STEPS_SHOWN).map(({ action, key }) => [action, key]);
    print(table(["ACTION", "KEY"], rows), unshown > 0 && `…and ${count(unshown)} more.`, "");
  }
  print(
    ...verdict(report),
    skipped > 0 && `${plural(skipped, "session")} came into use meanwhile, and stayed.`,
    capUnmet ?? false,
  );
}

async function withProgress<Result>(call: Call, work: Promise<Result>): Promise<Result> {
  let isDone = false;
  const report = async (): Promise<void> => {
    const { progress } = await call("progress", {});
    if (progress && !isDone) showProgress(progress);
  };
  // If the gateway goes away, `work` says so.
  const timer = setInterval(() => void report().catch(() => {}), PROGRESS_EVERY_MS);
  try {
    return await work;
  } finally {
    isDone = true;
    clearInterval(timer);
    showProgress("");
  }
}

function verdict(report: CleanupReport): string[] {
  const { dryRun, mode, planned, beforeCount, afterCount, path } = report;
  const done = inWords(report);
  const rows = `${count(afterCount)} of ${plural(beforeCount, "session")}`;
  if (!inWords(planned)) return [`Nothing to remove among ${plural(beforeCount, "session")} in ${path}`];
  if (dryRun) return [`Enforcing would remove ${done}, and leave ${rows}.`, "This was a dry run: nothing was changed."];
  const undone = mode === "warn" && inWords({ ...planned, dmScopeRetired: 0 });
  return [
    `Removed ${done || "nothing"}, and left ${rows}.`,
    ...(undone ? [`The mode is "warn". With --enforce it would remove ${undone}.`] : []),
  ];
}

/** Empty if all are zero. */
function inWords({ pruned, capped, dmScopeRetired, archivesErased }: CleanupCounts): string {
  return [
    pruned && plural(pruned, "stale session"),
    capped && `${plural(capped, "session")} over the cap`,
    dmScopeRetired && `${plural(dmScopeRetired, "DM session")} whose sender now routes to main`,
    archivesErased && plural(archivesErased, "old archive"),
  ]
    .filter(Boolean)
    .join(", ");
}
