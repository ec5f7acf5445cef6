import { type ErrorCode, HawserError } from "../base/errors.ts";
import { Language } from "./language.ts";
import type { Phrase } from "./phrase.ts";

/** A failure whose cause anyone in the chat may read. Its `message` is the English, for the log and the host. */
export class ChatError extends HawserError {
  constructor(
    code: ErrorCode,
    readonly phrase: Phrase,
    message: string,
  ) {
    super(code, message);
  }
}

const ENGLISH = new Language("en", ["en"], {}, "/");

export async function chatError(code: ErrorCode, phrase: Phrase): Promise<ChatError> {
  return new ChatError(code, phrase, await ENGLISH.say(phrase));
}
