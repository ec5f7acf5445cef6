import { count, plural } from "../../base/text.ts";
import type { CleanupCounts, CleanupReport } from "../../operator/cleanup.ts";
import { ask } from "../operate.ts";
import { print, printJson } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";
import { table } from "../table.ts";

export interface CleanupOptions extends CommonOptions {
  dryRun?: boolean;
  enforce?: boolean;
  fixDmScope?: boolean;
  activeKey?: string[];
}

const STEPS_SHOWN = 100;

export async function cleanup(options: CleanupOptions): Promise<void> {
  const { dryRun, enforce, fixDmScope, activeKey: activeKeys } = options;
  const setup = loadSetup(options);
  const writes = !dryRun && (enforce || fixDmScope || setup.config.session.maintenance.mode === "enforce");
  const report = await ask(setup, writes ? "write" : "read", "cleanup", { dryRun, enforce, fixDmScope, activeKeys });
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
