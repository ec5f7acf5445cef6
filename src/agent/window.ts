// Measuring a conversation against a model's context window, and trimming it to fit.
import { setImmediate } from "node:timers/promises";
import { estimateTokenCount } from "tokenx";
import { type Part, textPart } from "../base/parts.ts";
import { count, cut } from "../base/text.ts";
import { beginsTurn, type History, type Line, lineOf, linesOf, mediaTokens } from "../sessions/history.ts";
import { partsOf } from "../sessions/transcript.ts";
import type { Model } from "./agent.ts";

/** With the time that a person's message carries. */
export const TOKENS_PER_MESSAGE = 12;

const CHARACTERS_PER_TICK = 50_000;
const RUN_OF_TEXT = /[^]{1,2000}/g;
// A file's text is not at hand when a request is measured. Few texts have fewer bytes to a token than this.
const BYTES_PER_TOKEN = 3;
// A trimmed result keeps at least its beginning, which often has the id or the status that matters.
const FEWEST_TOKENS_KEPT = 100;
const TOKENS_PER_NOTE = 20;

/** In slices, which bounds the cost of the estimator's patterns on text with no spaces. */
export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const [slice] of text.matchAll(RUN_OF_TEXT)) tokens += estimateTokenCount(slice);
  return tokens;
}

function partTokens(part: Part): number {
  if (part.type === "text") return estimateTokens(part.text ?? "");
  if (part.type === "thinking") return estimateTokens(part.thinking ?? "");
  if (part.type === "toolCall") return estimateTokens(JSON.stringify([part.id, part.name, part.arguments]));
  if (part.type === "buttons" || !part.fileId) return TOKENS_PER_NOTE;
  return mediaTokens(part) ?? Math.ceil(part.bytes / BYTES_PER_TOKEN);
}

export function lineTokens(line: Line): number {
  return (line.tokens ??= partsOf(line.message).reduce((sum, part) => sum + partTokens(part), TOKENS_PER_MESSAGE));
}

export function tokensIn(lines: readonly Line[]): number {
  return lines.reduce((sum, line) => sum + lineTokens(line), 0);
}

/** It lets the event loop turn as it goes, since an imported history can take a third of a second. */
export async function historyTokens(history: History): Promise<number> {
  const { summary = "", packed, recent } = history;
  let tokens = estimateTokens(summary) + (packed?.tokens ?? 0);
  let estimated = 0;
  for (const line of packed?.tokens ? recent : linesOf(history)) {
    if (line.tokens === undefined && (estimated += line.length) > CHARACTERS_PER_TICK) {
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

/** The latest whole turns that fit in `tokens`. */
export function latestTurns(lines: readonly Line[], tokens: number): readonly Line[] {
  let start = lines.length;
  let used = 0;
  for (let index = lines.length - 1; index >= 0; index--) {
    used += lineTokens(lines[index]!);
    if (used > tokens) break;
    if (beginsTurn(lines, index)) start = index;
  }
  return lines.slice(start);
}

/** Trims files and long tool results, oldest first, until the lines fit in `tokens` or there is no more to trim. */
export function trimmed(lines: readonly Line[], tokens: number): readonly Line[] {
  let excess = tokensIn(lines) - tokens;
  return lines.map((line) => {
    if (excess <= 0) return line;
    const shorter = shortenResult(withoutFiles(line), lineTokens(line) - excess);
    excess -= lineTokens(line) - lineTokens(shorter);
    return shorter;
  });
}

function withoutFiles(line: Line): Line {
  const parts = partsOf(line.message);
  if (!parts.some((part) => part.type === "file" && part.fileId)) return line;
  const content = parts.map((part): Part => {
    if (part.type !== "file" || !part.fileId) return part;
    return { type: "file", name: part.name, mimeType: part.mimeType, unread: "it was left out to save room" };
  });
  return { ...lineOf({ ...line.message, content }, line.id), sentAt: line.sentAt };
}

function shortenResult(line: Line, tokens: number): Line {
  const keptTokens = Math.max(FEWEST_TOKENS_KEPT, tokens - TOKENS_PER_NOTE);
  if (line.message.role !== "toolResult" || lineTokens(line) <= keptTokens + TOKENS_PER_NOTE) return line;
  const share = keptTokens / lineTokens(line);
  const content = partsOf(line.message).map((part) => {
    if (part.type !== "text") return part;
    const kept = cut(part.text, Math.floor(part.text.length * share));
    return textPart(`${kept}\n[${count(part.text.length - kept.length)} more characters were left out to save room.]`);
  });
  return { ...lineOf({ ...line.message, content }, line.id), tokens: keptTokens + TOKENS_PER_NOTE };
}
