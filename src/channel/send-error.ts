/**
 * `passing`: worth another try (429, 5xx, network). `final`: this address will not take it.
 * `markup`: the platform refused the formatting, so plain text may work.
 */
export type SendFailure = "passing" | "final" | "markup";

/** Tells the gateway how to go on after a failed send. Any other error counts as `passing`. */
export class SendError extends Error {
  override readonly name = "SendError";

  constructor(
    readonly kind: SendFailure,
    message: string,
    /** How long the platform asked us to wait. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
