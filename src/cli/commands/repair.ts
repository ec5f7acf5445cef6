import { systemClock } from "../../base/clock.ts";
import { HawserError } from "../../base/errors.ts";
import { count, plural } from "../../base/text.ts";
import { repairFileStore } from "../../store/files/repair.ts";
import { print, printJson } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";

export async function repair(options: CommonOptions): Promise<void> {
  const { config, stateDir } = loadSetup(options);
  if (config.store.url)
    throw new HawserError(
      "bad-input",
      "This config keeps its state in PostgreSQL, which has no sessions.json to repair.",
    );
  const report = await repairFileStore({ stateDir, agentId: config.agentId.toLowerCase() }, { clock: systemClock });
  if (options.json) return printJson(report);
  const { path, damage, sessions, rebuilt, unplaced, warnings } = report;
  if (damage.length === 0) return print(`Nothing is damaged. ${path} holds ${plural(sessions, "session")}.`);
  print(
    ...damage.map(({ path, problem, keptAs }) => `${path}: ${problem}.${keptAs ? ` It is kept as ${keptAs}` : ""}`),
    `Repaired: ${path} holds ${plural(sessions, "session")}.`,
    rebuilt.length > 0 &&
      `Rebuilt from transcripts, perhaps without their model and toggles: ${count(rebuilt.length)}.`,
    unplaced.length > 0 &&
      `Transcripts whose key is not certain stay on disk: ${count(unplaced.length)}. --json lists them.`,
    ...warnings,
  );
}
