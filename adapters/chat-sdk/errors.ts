import { messageOf, SendError } from "../../src/channel/index.ts";

/** The fields in which adapters, and the clients under them, say what went wrong. */
interface Fault {
  code?: unknown;
  status?: unknown;
  statusCode?: unknown;
  /** In seconds. */
  retryAfter?: unknown;
  originalError?: unknown;
  cause?: unknown;
}

const FINAL_CODES: unknown[] = ["PERMISSION_DENIED", "NOT_FOUND", "VALIDATION_ERROR", "NOT_IMPLEMENTED"];
const PASSING_STATUSES = [401, 408, 409, 412, 429];

/** Adapters wrap a client's error in one of their own, and Teams' calls a 404 a network error. */
function faultsIn(error: unknown, depth = 0): Fault[] {
  if (typeof error !== "object" || error === null || depth > 3) return [];
  const fault: Fault = error;
  return [fault, ...faultsIn(fault.originalError ?? fault.cause, depth + 1)];
}

function statusOf(error: unknown): number | undefined {
  return faultsIn(error)
    .flatMap(({ status, statusCode, code }) => [status, statusCode, code])
    .find((value): value is number => typeof value === "number" && value >= 400 && value < 600);
}

function hasCode(error: unknown, ...codes: unknown[]): boolean {
  return faultsIn(error).some(({ code }) => codes.includes(code));
}

/** It stops every send until the operator mends it, so the replies are kept. */
export function isBadLogin(error: unknown): boolean {
  return hasCode(error, "AUTH_FAILED") || statusOf(error) === 401;
}

/** WhatsApp gives some of its rate limits the status 400. */
export function isRateLimit(error: unknown): boolean {
  return hasCode(error, "RATE_LIMITED") || statusOf(error) === 429;
}

/** `waitMs` is for a rate limit that names no wait, since most adapters drop the `Retry-After` header. */
export function toSendError(error: unknown, waitMs: number): SendError {
  if (error instanceof SendError) return error;
  const reason = messageOf(error);
  if (isRateLimit(error)) {
    const seconds = faultsIn(error).find(({ retryAfter }) => typeof retryAfter === "number")?.retryAfter;
    return new SendError("passing", reason, Number(seconds) * 1000 || waitMs);
  }
  const status = statusOf(error) ?? 500;
  const isRefusal = hasCode(error, ...FINAL_CODES) || (status < 500 && !PASSING_STATUSES.includes(status));
  return new SendError(isRefusal && !isBadLogin(error) ? "final" : "passing", reason);
}
