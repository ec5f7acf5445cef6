import { HawserError } from "../base/errors.ts";

/**
 * `outage`: 429, 5xx or a lost connection. `too-long`: the request passed the window. `account`: the key, the balance
 * or the model's name. `rejected`: something in the request, which would be refused again.
 */
export type ModelFault = "outage" | "too-long" | "account" | "rejected";

/** A provider's failure. Its message may name an account or a balance, so only the owner and the log see it. */
export class ModelError extends HawserError {
  constructor(
    readonly fault: ModelFault,
    message: string,
    options?: ErrorOptions,
    /** The window in tokens, if the provider named it. */
    readonly window?: number,
  ) {
    super("model-failed", message, options);
  }
}

/** The AI SDK reports a stream that ends without a reason as an error for some APIs, and only by its finish for others. */
export function isEarlyEnd(error: unknown): boolean {
  return /without a finish reason/.test(String((error as Error | null)?.message));
}
