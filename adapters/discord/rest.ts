import {
  DefaultRestOptions,
  DiscordAPIError,
  RateLimitError,
  REST,
  RESTEvents,
  RESTJSONErrorCodes,
  type RESTOptions,
} from "discord.js";
import { messageOf, SendError } from "../../src/channel/index.ts";

export const WRONG_TOKEN = "Discord refused the token. Copy it afresh from the Bot page of the Developer Portal.";

const LONGEST_PACING_MS = 5000;

/** A REST client that makes one attempt at each request. A host's own client would repeat a send after a 5xx. */
export function singleAttemptRest(token: string, options: Partial<RESTOptions>): REST {
  // The SDK announces only the limits it foresees. A short wait for one of those is pacing, not a retry.
  const foreseen = new WeakSet<object>();
  const rest = new REST({
    ...options,
    makeRequest: withFormsAsBytes(options.makeRequest ?? DefaultRestOptions.makeRequest),
    retries: 0,
    rejectOnRateLimit: (limit) => !foreseen.has(limit) || limit.retryAfter > LONGEST_PACING_MS,
  });
  rest.on(RESTEvents.RateLimited, (limit) => void foreseen.add(limit));
  return rest.setToken(token);
}

/** The SDK's undici hands a form to the process's dispatcher, which cannot encode it if it is of another version. */
function withFormsAsBytes(makeRequest: RESTOptions["makeRequest"]): RESTOptions["makeRequest"] {
  return async (url, init) => {
    if (!(init.body instanceof FormData)) return makeRequest(url, init);
    const form = new Response(init.body);
    const headers = { ...(init.headers as Record<string, string>), "Content-Type": form.headers.get("content-type")! };
    return makeRequest(url, { ...init, headers, body: new Uint8Array(await form.arrayBuffer()) });
  };
}

export function hasCode(error: unknown, code: RESTJSONErrorCodes): boolean {
  return error instanceof DiscordAPIError && error.code === code;
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof DiscordAPIError && statuses.includes(error.status);
}

export function sendErrorOf(error: unknown): SendError {
  if (error instanceof SendError) return error;
  if (error instanceof RateLimitError) return new SendError("passing", "Discord asked to slow down", error.retryAfter);
  if (!(error instanceof DiscordAPIError)) return new SendError("passing", `Discord failed: ${messageOf(error)}`);
  // A refused token says nothing about the chat, so the reply is kept for a token that works.
  const passing = hasStatus(error, 401) || hasCode(error, RESTJSONErrorCodes.OpeningDirectMessagesTooFast);
  return new SendError(passing ? "passing" : "final", `Discord refused: ${error.message} (${error.code})`);
}
