import { HawserError, messageOf } from "../base/errors.ts";

/** For a change that is itself at fault, by its size or by a value that is not JSON. Trying it again cannot help. */
export function unstorable(cause: unknown): HawserError {
  return new HawserError("bad-input", `A change cannot be stored: ${messageOf(cause)}`, { cause });
}

/** `JSON.stringify`, for part of a change. */
export function storableJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (cause) {
    throw unstorable(cause);
  }
}
