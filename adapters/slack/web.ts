import { type Logger as BoltLogger, LogLevel, webApi } from "@slack/bolt";
import { HawserError, messageOf, SendError } from "../../src/channel/index.ts";

export const REQUEST_TIMEOUT_MS = 15_000;

const PASSING_REFUSALS = new Set([
  "fatal_error",
  "internal_error",
  "rate_limited",
  "ratelimited",
  "request_timeout",
  "service_unavailable",
  "team_added_to_org",
]);

const TOKEN_REFUSALS = new Set(["account_inactive", "invalid_auth", "not_authed", "token_expired", "token_revoked"]);

/** Options for one attempt at each call. By default the SDK repeats a send after a 5xx, which can post twice. */
export function singleAttempt(options: webApi.WebClientOptions): webApi.WebClientOptions {
  return {
    ...options,
    headers: { ...options.headers }, // The SDK writes its token into this object.
    logger: boltLogger(),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: options.timeout || REQUEST_TIMEOUT_MS,
  };
}

/** Silent unless given `warn`: most of what the SDK logs, it also throws. */
export function boltLogger(warn: (message: string) => void = () => {}): BoltLogger {
  const ignore = (): void => {};
  const report = (...parts: unknown[]): void => warn(`Slack: ${parts.map(messageOf).join(" ")}`);
  return {
    debug: ignore,
    info: ignore,
    warn: report,
    error: report,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}

/** The reason in an `ok: false` answer. */
export function refusalOf(error: unknown): string | undefined {
  return error instanceof webApi.WebAPIPlatformError ? error.data.error : undefined;
}

export function isBadToken(error: unknown): boolean {
  return TOKEN_REFUSALS.has(refusalOf(error) ?? "");
}

export function sendErrorOf(error: unknown): SendError {
  if (error instanceof SendError) return error;
  if (error instanceof webApi.WebAPIRateLimitedError) {
    return new SendError("passing", "Slack asked to slow down", error.retryAfter * 1000);
  }
  const refusal = refusalOf(error);
  if (!refusal) return new SendError("passing", `Slack failed: ${messageOf(error)}`);
  return new SendError(PASSING_REFUSALS.has(refusal) ? "passing" : "final", `Slack refused: ${refusal}`);
}

export function loginErrorOf(error: unknown, token: "botToken" | "appToken"): Error {
  if (sendErrorOf(error).kind === "passing") {
    return new Error(`Could not reach Slack: ${messageOf(error)}`);
  }
  const source =
    token === "botToken"
      ? "the xoxb- token on the app's OAuth & Permissions page"
      : "an xapp- token with connections:write, from the app's Basic Information page";
  return new HawserError("channel-failed", `Slack refused the ${token} (${refusalOf(error)}). It must be ${source}.`);
}
