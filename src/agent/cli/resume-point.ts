// What a session stores to continue a program's conversation: its id and, after spaces, any token totals so far.
import type { Usage } from "../agent.ts";

export interface ResumePoint {
  id: string;
  /** What a program that counts over the whole conversation last reported. */
  totals?: Usage;
}

/** The id becomes an argument, so it may not look like a flag. */
const STORED = /^(\w[\x21-\x7e]{0,255})(?: (\d+) (\d+))?$/;

/** Undefined if the id is not usable. */
export function readResumePoint(stored: string): ResumePoint | undefined {
  const [, id, input, output] = STORED.exec(stored) ?? [];
  if (!id) return undefined;
  return { id, totals: input ? { inputTokens: Number(input), outputTokens: Number(output) } : undefined };
}

/** Undefined if the id is not usable. */
export function writeResumePoint({ id, totals }: ResumePoint): string | undefined {
  if (readResumePoint(id)?.id !== id) return undefined;
  return totals ? `${id} ${totals.inputTokens ?? 0} ${totals.outputTokens ?? 0}` : id;
}

/** What one turn used. That is unknown if the conversation went on from a point that has no totals. */
export function usageBetween(before: ResumePoint | undefined, after: ResumePoint): Usage | undefined {
  if (before?.id !== after.id) return after.totals;
  if (!before.totals || !after.totals) return undefined;
  const inputTokens = (after.totals.inputTokens ?? 0) - (before.totals.inputTokens ?? 0);
  const outputTokens = (after.totals.outputTokens ?? 0) - (before.totals.outputTokens ?? 0);
  // Totals that did not grow were counted afresh.
  return inputTokens > 0 && outputTokens >= 0 ? { inputTokens, outputTokens } : after.totals;
}
