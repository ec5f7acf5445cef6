export type ErrorCode =
  | "bad-config"
  | "bad-input"
  | "channel-failed"
  | "closed"
  | "missing-package"
  | "model-failed"
  | "not-found"
  | "state-damaged"
  | "state-locked"
  | "store-failed";

/** A fault whose message states the cause and, where there is one, the fix. `code` is stable. */
export class HawserError extends Error {
  override readonly name = "HawserError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Only the message: the nested fields of an SDK's error can hold a token. */
export function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  const { message, name } = error as Partial<Error>;
  if (typeof message === "string" && message) return message;
  return `${typeof name === "string" ? name : "An error"} with no message`;
}

/** Whether it is a system error with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}
