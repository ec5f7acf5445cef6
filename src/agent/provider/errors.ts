// What a provider's failure means. It reads errors by their shape, since a host may use another major of the AI SDK.
import { excerpt } from "../../base/text.ts";
import { ModelError, type ModelFault } from "../model-error.ts";

/** The fields that we read, in the AI SDK's errors and in the JSON that a provider puts in a stream. */
interface Failure {
  name?: unknown;
  message?: unknown;
  type?: unknown;
  code?: unknown;
  statusCode?: unknown;
  responseBody?: unknown;
  data?: unknown;
  responseHeaders?: Record<string, string | undefined>;
  error?: unknown;
  lastError?: unknown;
  cause?: unknown;
}

const WRAPPERS = /^AI_(Retry|NoOutputGenerated)Error$/;
const PROVIDER_FAILURES =
  /^(AI_(APICall|StreamProvider|InvalidResponseData|EmptyResponseBody|NoOutputGenerated)|Gateway\w+)Error$/;
const UNREADABLE_EVENTS = /^AI_(JSONParse|TypeValidation)Error$/;
const FAULTS_BY_NAME: Record<string, ModelFault> = {
  AI_LoadAPIKeyError: "account",
  AI_NoSuchModelError: "account",
  AI_UnsupportedFunctionalityError: "rejected",
};

/** Each server's words for a request that is too long. A group holds the window. Those that name one come first. */
const TOO_LONG = [
  /maximum context length (?:is|of) (\d+)/i, // OpenAI, vLLM, OpenRouter, DeepSeek
  /configured limit of (\d+) tokens/i, // OpenAI
  /prompt is too long: \d+ tokens > (\d+)/i, // Anthropic
  /exceed context limit: \d+ \+ \d+ > (\d+)/i, // Anthropic
  /maximum (?:model|prompt) length (?:is|of) (\d+)/i, // vLLM, xAI
  /(?:context length (?:is|of) only|available context size \() ?(\d+)/i, // vLLM, LM Studio, llama.cpp
  /n_ctx\\?"?: ?(\d+)/, // llama.cpp, LM Studio
  /model with (\d+) maximum context length/i, // Mistral
  /maximum number of tokens allowed \(?(\d+)/i, // Gemini
  /model token limit: (\d+)/i, // Moonshot
  /exceeds the (\d+)-token context window/i, // LM Studio
  /input length should be \[1, (\d+)/i, // DashScope
  /request too large for .{0,200}\(TPM\): Limit (\d+)/i, // Groq and OpenAI, where no wait would help
  /context_length_exceeded|request_too_large|prompt (?:is )?too long|reduce the length of the messages/i,
  /(?:exceeds?|greater than|longer than) the (?:available |maximum |model's )*context (?:window|size|length)/i,
  /exceeds the maximum number of tokens|context (?:size has been exceeded|window exceeds limit)|input is too long/i,
];

/** Rate limits mention quotas and billing too, so these words are narrow. */
const ACCOUNT =
  /insufficient[_ ](?:quota|balance|credits|funds)|credit balance|exceeded_current_quota|billing_(?:error|hard_limit|not_active)|API usage limits|余额不足|(?:invalid|incorrect)[_ ]api[_ ]key|API key not valid|pass a valid API key|authentication_error|permission_error|not_found_error|model_not_found|invalid[_ ]model|model not exist|not a valid model/i;

/** Undefined if `error` is not a provider's failure. */
export function asModelError(error: unknown, modelRef: string): ModelError | undefined {
  if (error instanceof ModelError) return error;
  if (typeof error !== "object" || error === null) return undefined;
  const failure: Failure = error;
  const name = String(failure.name);
  const wrapped = WRAPPERS.test(name) && (failure.lastError ?? failure.cause);
  if (wrapped) return asModelError(wrapped, modelRef);
  const isKnown = name in FAULTS_BY_NAME || PROVIDER_FAILURES.test(name) || UNREADABLE_EVENTS.test(name);
  return isKnown || isStreamEvent(failure) ? providerFailure(error, modelRef) : undefined;
}

/** The SDK passes on an error inside a stream as the provider's own JSON. */
function isStreamEvent(failure: Failure): boolean {
  if (failure instanceof Error) return false;
  const event = innerOf(failure) ?? failure;
  return typeof event.message === "string" && ("type" in event || "code" in event);
}

/** Explains whatever a request to a provider failed with. */
export function providerFailure(error: unknown, modelRef: string): ModelError {
  if (error instanceof ModelError) return error;
  const failure: Failure = typeof error === "object" && error !== null ? error : { message: error };
  const { message, type, code, statusCode, responseBody } = {
    ...failure,
    message: failure.message,
    ...innerOf(failure),
  };
  const status = [statusCode, code].map(Number).find((number) => number >= 400 && number < 600);
  const body = typeof responseBody === "string" ? responseBody.slice(0, 4000) : "";
  const said = String(message).slice(0, 4000);
  const words = `${said} ${String(type)} ${String(code)} ${body}`;

  const tooLong = TOO_LONG.map((pattern) => pattern.exec(words)).find(Boolean);
  const fault = FAULTS_BY_NAME[String(failure.name)] ?? (tooLong ? "too-long" : faultOf(status, words));
  const cause = !status && failure.cause instanceof Error ? failure.cause.message : "";
  // The SDK keeps a body that it understood as `data`. Of any other it says only "Bad Request" or the like.
  const detail = excerpt(body && !failure.data ? body : said.includes(cause) ? said : `${said}: ${cause}`, 300);
  const what = status ? `answered with HTTP ${status}` : "failed";
  const hint = status === 401 || status === 403 ? " Check the provider's API key." : "";
  const text = `${modelRef} ${what}${detail && `: ${detail.replace(/\.$/, "")}`}.${hint}`;
  return new ModelError(fault, text, { cause: error }, Number(tooLong?.[1]) || undefined);
}

function innerOf({ error }: Failure): Failure | undefined {
  return typeof error === "object" && error !== null ? error : undefined;
}

function faultOf(status: number | undefined, words: string): ModelFault {
  if (ACCOUNT.test(words)) return "account";
  // OpenRouter's moderation answers with 403, which otherwise means a fault of the key.
  if (/was flagged/.test(words)) return "rejected";
  if (status === undefined) return /invalid_request_error/.test(words) ? "rejected" : "outage";
  if (status === 413) return "too-long";
  if (status >= 401 && status <= 405) return "account";
  return status >= 498 || [408, 409, 429].includes(status) ? "outage" : "rejected";
}

/** How long the provider asked us to wait, in milliseconds. */
export function retryAfterMs({ cause }: ModelError, now: number): number | undefined {
  const headers = (cause as Failure | undefined)?.responseHeaders;
  const after = headers?.["retry-after"] ?? "";
  const waits = [parseFloat(headers?.["retry-after-ms"] ?? ""), parseFloat(after) * 1000, Date.parse(after) - now];
  return waits.find((wait) => wait >= 0);
}
