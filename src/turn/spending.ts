import type { Usage } from "../agent/agent.ts";

/** The tokens that one job has used, over all its calls to models, summaries included. */
export class Spending {
  inputTokens = 0;
  outputTokens = 0;
  /** The model that was asked last, as `provider/id`. */
  model: string | undefined;
  /** The provider's count for the last request of the turn itself. */
  lastRequestTokens: number | undefined;

  add({ inputTokens, outputTokens }: Usage, isSummary = false): void {
    this.inputTokens += wholeTokens(inputTokens);
    this.outputTokens += wholeTokens(outputTokens);
    if (!isSummary) this.lastRequestTokens = wholeTokens(inputTokens);
  }
}

/** A provider that does not count gives `undefined` or `NaN`. */
function wholeTokens(reported: number | undefined): number {
  return Number.isFinite(reported) ? Math.max(0, Math.round(reported!)) : 0;
}
