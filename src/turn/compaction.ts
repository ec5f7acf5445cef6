import type { Model } from "../agent/agent.ts";
import { historyTokens, inputBudget, lineTokens } from "../agent/window.ts";
import { HawserError } from "../base/errors.ts";
import { cut } from "../base/text.ts";
import type { Line } from "../sessions/history.ts";
import { callAgent } from "./call-agent.ts";
import type { Exchange } from "./exchange.ts";

const INSTRUCTION =
  "Summarise this conversation so that you could carry it on from the summary alone. Keep facts, names, " +
  "decisions, preferences and open questions. Write only the summary.";

/** The share of the budget that recent turns may keep, word for word, through a compaction. */
export const KEPT_WHOLE = 0.25;

// An imported transcript may be many windows long. Its oldest part stays on disk, but out of the summary.
const MAX_PASSES = 8;

/** Replaces all but the `kept` lines with a summary. The transcript only gains an entry. */
export async function compact(exchange: Exchange, model: Model, kept: readonly Line[]): Promise<void> {
  const { session } = exchange;
  const history = await session.history();
  const budget = inputBudget(model);
  const tokensBefore = await historyTokens(history);
  let { summary = "" } = history;
  for (const pass of passes(history.lines.slice(0, history.lines.length - kept.length), budget / 2)) {
    const content = `${summary && `Summary of what came before:\n${summary}\n\n`}${pass}\n\n${INSTRUCTION}`;
    const { text } = await callAgent(exchange, {
      model,
      system: INSTRUCTION,
      messages: [{ role: "user", content }],
      isSummary: true,
    });
    if (!text.trim()) throw new HawserError("model-failed", `${model.ref} returned an empty summary.`);
    summary = cut(text.trim(), Math.floor(budget / 3));
  }
  const spent = exchange.usage
    .splice(0)
    .reduce((sum, { inputTokens = 0, outputTokens = 0 }) => sum + inputTokens + outputTokens, 0);
  await session.append({
    type: "compaction",
    summary,
    firstKeptEntryId: kept[0]?.id,
    tokensBefore,
  });
  session.update({
    compactionCount: (session.row.compactionCount ?? 0) + 1,
    spentTokens: (session.row.spentTokens ?? 0) + spent,
    totalTokens: await historyTokens(await session.history()),
    totalTokensFresh: false,
  });
}

/** The lines as texts of at most `tokens` each. */
function passes(lines: readonly Line[], tokens: number): string[] {
  const texts: string[] = [];
  let room = 0;
  for (const line of lines) {
    const share = Math.min(1, tokens / lineTokens(line));
    const text = `${line.role}: ${cut(line.text, Math.floor(line.text.length * share))}`;
    const size = lineTokens(line) * share;
    if (size > room) room = tokens;
    texts.push(room === tokens ? text : `${texts.pop()}\n\n${text}`);
    room -= size;
  }
  return texts.slice(-MAX_PASSES);
}
