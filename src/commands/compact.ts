import { historyTokens, latestTurns } from "../agent/window.ts";
import { lineCount, linesOf, turnsOf } from "../sessions/history.ts";
import { compact as compactHistory, type CompactionNeeds, KEPT_WHOLE } from "../turn/compaction.ts";
import { budgetOf, modelOf } from "../turn/fit-window.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";

export const compact: Command<keyof CompactionNeeds> = {
  name: "compact",
  description: words("aboutCompact"),
  group: "History",
  access: "trustedInRooms",
  isAboutSession: true,
  timing: "turn",
  async run(run, _args, services) {
    const model = modelOf(run, services);
    if (services.models.isCli(model)) return words("compactsItself", { program: model.provider });
    await services.models.checkWindow(model);
    const history = await run.session.history();
    const budget = budgetOf(run, model);
    const kept = latestTurns(turnsOf(linesOf(history)).at(-1) ?? [], budget * KEPT_WHOLE);
    if (kept.length === lineCount(history)) return words("nothingToCompact");
    await compactHistory(run, services, model, budget, kept);
    const after = await historyTokens(await run.session.history());
    return words("compacted", { before: await historyTokens(history), after });
  },
};
