import type { Model } from "../agent/agent.ts";
import { estimateTokens, historyTokens, trimmed } from "../agent/window.ts";
import type { Part } from "../base/parts.ts";
import { cut } from "../base/text.ts";
import { ChatError } from "../language/chat-error.ts";
import type { Needs } from "../services.ts";
import { type Line, lineCount, linesOf } from "../sessions/history.ts";
import { attachmentLabel } from "../sessions/labels.ts";
import { partsOf } from "../sessions/transcript.ts";
import { askForSummary, type SummaryNeeds } from "./ask-for-summary.ts";
import { words } from "./messages/index.ts";
import type { Run } from "./run.ts";

export type CompactionNeeds = SummaryNeeds & Needs<"log" | "histories">;

const INSTRUCTION =
  "Summarise this conversation so that you could carry it on from the summary alone. Keep facts, names, " +
  "decisions, preferences, what tools have already done, and open questions. Write only the summary.";

/** The share of the budget that recent turns may keep, word for word, through a compaction. */
export const KEPT_WHOLE = 0.25;

// An imported transcript may be many windows long. Its oldest part stays on disk, but out of the summary.
const MAX_TOKENS_READ = 400_000;
const MAX_PASSES = 64;

/** Replaces all but the `kept` lines with a summary, in requests of at most `budget` tokens. The transcript only gains an entry. */
export async function compact(
  run: Run,
  services: CompactionNeeds,
  model: Model,
  budget: number,
  kept: readonly Line[],
): Promise<void> {
  const { session } = run;
  const history = await session.history();
  const tokensBefore = await historyTokens(history);
  const old = trimmed(linesOf(history).slice(0, lineCount(history) - kept.length), budget);
  let { summary = "" } = history;
  // A summary made for a larger window is read in pieces like the rest.
  const isCarried = estimateTokens(summary) <= budget / 3;
  const texts = [...(isCarried ? [] : [`Summary of what came before: ${summary}`]), ...old.map(lineText)];
  if (!isCarried) summary = "";
  for (const pass of passes(texts, budget / 2)) {
    const content = `${summary && `Summary of what came before:\n${summary}\n\n`}${pass}\n\n${INSTRUCTION}`;
    const text = (await askForSummary(run, services, model, INSTRUCTION, content)).trim();
    if (!text)
      throw new ChatError(words("emptySummary", { model: model.ref }), `${model.ref} returned an empty summary.`);
    summary = cut(text, Math.floor((text.length * budget) / 4 / Math.max(1, estimateTokens(text))));
  }
  await session.append({ type: "compaction", summary, firstKeptEntryId: kept[0]?.id, tokensBefore });
  session.update({
    compactionCount: (session.row.compactionCount ?? 0) + 1,
    totalTokens: await historyTokens(await session.history()),
    totalTokensFresh: false,
  });
}

/** Later lines are indented, so that no text can pass for the start of another speaker's. */
function lineText({ message }: Line): string {
  const speaker = message.role === "toolResult" ? `result of ${message.toolName}` : message.role;
  return `${speaker}: ${partsOf(message).flatMap(partText).join("\n").replaceAll("\n", "\n ")}`;
}

function partText(part: Part): string[] {
  if (part.type === "text") return [part.text];
  if (part.type === "toolCall") return [`[Called ${part.name} with ${JSON.stringify(part.arguments)}]`];
  return part.type === "file" ? [attachmentLabel(part.name, part.mimeType)] : [];
}

/** The texts, joined or split into pieces of at most `tokens` each. */
function passes(texts: readonly string[], tokens: number): string[] {
  const pieces: string[] = [];
  let room = 0;
  for (let text of texts) {
    const tokensPerCharacter = estimateTokens(text) / text.length;
    while (text) {
      const piece = cut(text, Math.max(2, Math.floor(tokens / tokensPerCharacter)));
      const size = piece.length * tokensPerCharacter;
      if (size > room) room = tokens;
      pieces.push(room === tokens ? piece : `${pieces.pop()}\n\n${piece}`);
      room -= size + 1;
      text = text.slice(piece.length);
    }
  }
  return pieces.slice(-Math.min(MAX_PASSES, Math.max(8, Math.floor(MAX_TOKENS_READ / tokens))));
}
