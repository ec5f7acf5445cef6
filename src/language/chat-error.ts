import { HawserError } from "../base/errors.ts";
import type { Phrase } from "./phrase.ts";

/** A failed turn whose cause anyone may read. The chat is told `phrase`; the log and the host get `message`. */
export class ChatError extends HawserError {
  constructor(
    readonly phrase: Phrase,
    message: string,
  ) {
    super("model-failed", message);
  }
}
