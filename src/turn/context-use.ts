import { type PromptPart, systemPrompt } from "../agent/prompt.ts";
import { estimateTokens, historyTokens } from "../agent/window.ts";
import type { Session } from "./session.ts";

/** How many tokens of its window a session takes. `/status`, the CLI and the page all show this figure. */
export async function contextUsed(
  session: Session,
  prompt: readonly PromptPart[],
): Promise<{ used: number; estimated: boolean }> {
  const { totalTokens, totalTokensFresh } = session.row;
  if (totalTokens && totalTokensFresh !== false) return { used: totalTokens, estimated: false };
  const used = estimateTokens(systemPrompt(prompt)) + (await historyTokens(await session.history()));
  return { used, estimated: true };
}
