// Fitting a conversation into a model's context window.
import { setImmediate } from "node:timers/promises";
import { estimateTokenCount } from "tokenx";
import type { History, Line } from "../sessions/history.ts";
import type { Message, Model } from "./agent.ts";

const TOKENS_PER_MESSAGE = 4;
const CHARACTERS_PER_TICK = 50_000;
const RUN_OF_TEXT = /[^]{1,2000}/g;

/** In slices, which bounds the cost of the estimator's patterns on text with no spaces. */
export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const [slice] of text.matchAll(RUN_OF_TEXT)) tokens += estimateTokenCount(slice);
  return tokens;
}

export function lineTokens(line: Line): number {
  return (line.tokens ??= estimateTokens(line.text) + TOKENS_PER_MESSAGE);
}

/** It lets the event loop turn as it goes, since an imported history can take a third of a second. */
export async function historyTokens({ lines, summary = "" }: History): Promise<number> {
  let tokens = estimateTokens(summary);
  let estimated = 0;
  for (const line of lines) {
    if (line.tokens === undefined && (estimated += line.text.length) > CHARACTERS_PER_TICK) {
      estimated = 0;
      await setImmediate();
    }
    tokens += lineTokens(line);
  }
  return tokens;
}

/** The tokens that a request may take. The rest is for the answer, and for the error in our estimates. */
export function inputBudget({ contextWindow, maxTokens = 0 }: Model): number {
  return Math.floor(Math.max(contextWindow / 2, Math.min(contextWindow * 0.8, contextWindow * 0.9 - maxTokens)));
}

/** Text seldom has more tokens than characters, so most turns need no estimate. */
export function plainlyFits(history: History, rest: string, budget: number): boolean {
  return history.length + history.lines.length * TOKENS_PER_MESSAGE + rest.length <= budget;
}

/** The latest whole turns that fit in `tokens`. */
export function latestTurns(lines: readonly Line[], tokens: number): readonly Line[] {
  let start = lines.length;
  let used = 0;
  for (let index = lines.length - 1; index >= 0; index--) {
    used += lineTokens(lines[index]!);
    if (used > tokens) break;
    if (index === 0 || (lines[index]!.role === "user" && lines[index - 1]!.role !== "user")) start = index;
  }
  return lines.slice(start);
}

export function messagesOf({ summary, lines }: Pick<History, "summary" | "lines">): Message[] {
  const messages = lines.map(({ role, text }): Message => ({ role, content: text }));
  if (summary) messages.unshift({ role: "user", content: `[Summary of the conversation so far]\n${summary}` });
  return messages;
}
