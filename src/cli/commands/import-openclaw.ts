import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { plural } from "../../base/text.ts";
import { importOpenClaw } from "../../openclaw/index.ts";
import { storeHost } from "../operate.ts";
import { oneLine, print, printJson } from "../output.ts";
import { type CommonOptions, configPathOf, stateDirOf } from "../setup.ts";

export async function importFrom(options: CommonOptions & { from?: string; dryRun?: boolean }): Promise<void> {
  const from = resolve(options.from || join(homedir(), ".openclaw"));
  const { dryRun = false } = options;
  const target = { configPath: configPathOf(options), stateDir: stateDirOf(options), dryRun };
  const report = await importOpenClaw({ from, agentId: options.agent, ...target }, storeHost);
  if (options.json) return printJson({ from, ...target, ...report });

  const { bots, owner, notes, leftOut } = report;
  const unset = report.variables.filter((name) => !process.env[name]);
  const amounts = [
    plural(report.sessions, "session"),
    plural(report.archives, "earlier session"),
    plural(report.pairings, "pairing"),
    plural(report.cronJobs, "cron job"),
    plural(report.workspaceFiles, "workspace file"),
  ];
  print(
    `${dryRun ? "Would write" : "Wrote"} ${target.configPath} and the state in ${target.stateDir}`,
    `  Bots: ${bots.join(", ") || "none"}`,
    `  Owner: ${owner.join(", ") || "not set"}`,
    `  ${amounts.join(", ")}`,
    notes.length > 0 && "\nLeft out or changed:",
    ...notes.map(({ path, why }) => `  ${oneLine(`${path}: ${why}`)}`),
    leftOut.length > 0 && `\nLeft out, since Hawser has no such setting:\n  ${oneLine(leftOut.join(", "))}`,
    unset.length > 0 &&
      `\nSet these variables before you start. OpenClaw may have them in its .env, or under "env":\n  ${unset.join(", ")}`,
    dryRun ? "\nNothing was written." : "\nNext: stop OpenClaw, then run `hawser security audit` and `hawser start`.",
  );
}
