import { getEventListeners } from "node:events";
import type { Api, GrammyError, HttpError } from "grammy";
import { HawserError, messageOf, SendError } from "../../src/channel/index.ts";

/** grammY types its signals with a polyfill. */
export type ApiSignal = NonNullable<Parameters<Api["getMe"]>[0]>;

// grammY's own limit is 500 seconds, for which a dead connection would hold up a chat.
const TIME_LIMIT_MS = 30_000;

// On Node 20 a signal is slow to make and to collect, so one that did not abort serves the next request.
const unusedControllers: AbortController[] = [];
const MAX_UNUSED = 256;

const BAD_MARKUP = /can't parse|entit/i;
const BAD_ADDRESS = /not found|chat|thread|topic|rights|peer|user|can't be/i;

export async function inTime<Result>(
  request: (signal: ApiSignal) => Promise<Result>,
  limitMs = TIME_LIMIT_MS,
): Promise<Result> {
  const limit = unusedControllers.pop() ?? new AbortController();
  const timer = setTimeout(() => limit.abort(), limitMs);
  try {
    return await request(limit.signal as ApiSignal);
  } finally {
    clearTimeout(timer);
    const isClean = !limit.signal.aborted && getEventListeners(limit.signal, "abort").length === 0;
    if (isClean && unusedControllers.length < MAX_UNUSED) unusedControllers.push(limit);
  }
}

/** Telegram's answer, if there was one. Known by its shape, since the host may have another copy of grammY. */
export function refusalIn(error: unknown): GrammyError | undefined {
  return error instanceof Error && "error_code" in error ? (error as GrammyError) : undefined;
}

/** The only part of an error that leaves the adapter: its nested fields hold the token. */
export function reasonOf(error: unknown): string {
  const refusal = refusalIn(error);
  if (refusal) return `Telegram answered ${refusal.error_code}: ${refusal.description}`;
  const cause = (error as Partial<HttpError> | undefined)?.error as NodeJS.ErrnoException | undefined;
  const detail = cause?.name === "AbortError" ? "timed out" : cause?.code;
  return detail ? `${messageOf(error)} (${detail})` : messageOf(error);
}

function isPassing(error: unknown): boolean {
  const status = refusalIn(error)?.error_code;
  return status === undefined || status === 429 || status >= 500;
}

/** A token of the wrong shape gets a 404. */
export function isBadToken(error: unknown): boolean {
  return [401, 404].includes(refusalIn(error)?.error_code ?? 0);
}

export function retryAfterMs(error: unknown): number | undefined {
  const seconds = refusalIn(error)?.parameters.retry_after;
  return seconds === undefined ? undefined : seconds * 1000;
}

export function toSendError(error: unknown, formatted = false): SendError {
  // A refused token says nothing about the chat, so the reply is kept for a token that works.
  if (isPassing(error) || isBadToken(error)) return new SendError("passing", reasonOf(error), retryAfterMs(error));
  const { error_code: status, description = "" } = refusalIn(error) ?? {};
  // Telegram does not document its wording, so any 400 that does not blame the chat is worth a try as plain text.
  const isMarkup = formatted && status === 400 && (BAD_MARKUP.test(description) || !BAD_ADDRESS.test(description));
  return new SendError(isMarkup ? "markup" : "final", reasonOf(error));
}

/** An error after which the gateway tries again. */
export function toFault(error: unknown): Error {
  const advice = isBadToken(error) ? ". The bot token is wrong or was revoked: copy it again from @BotFather." : "";
  return new Error(reasonOf(error) + advice);
}

/** Only a wrong token is final. */
export function toLoginError(error: unknown): Error {
  const fault = toFault(error);
  return isBadToken(error) ? new HawserError("channel-failed", fault.message) : fault;
}
