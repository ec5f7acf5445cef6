// Reads whatever an agent returned: a string, an object, a stream, or the AI SDK's own result.
import type { Cancellation } from "../base/cancellation.ts";
import { MAX_OUTPUT_LENGTH } from "../base/limits.ts";
import type { ProviderOptions } from "../base/parts.ts";
import { count } from "../base/text.ts";
import { ChatError } from "../language/chat-error.ts";
import { type CheckedReply, checkReply } from "../replies/reply.ts";
import { words } from "../turn/messages/index.ts";
import type { AgentResult, Answer, Model, Usage } from "./agent.ts";
import type { StopReason } from "./model-client.ts";
import { isEarlyEnd } from "./model-error.ts";
import { withoutReasoning } from "./think-tags.ts";

export interface Reader {
  model: Model;
  cancellation: Cancellation;
  onUsage(this: void, usage: Usage): void;
  /** Given the whole text so far of a stream of strings. */
  onText?(text: string): void;
  /** Given each event of the AI SDK's stream. */
  onEvent?(event: StreamEvent): Promise<void> | undefined;
}

export interface ReadResult extends Pick<Answer, "messages" | "resumeId"> {
  text: string;
  /** The files and buttons that go with the text. */
  extras?: CheckedReply;
  stopReason: StopReason;
}

/** The fields that we read from the AI SDK's `fullStream`. */
export interface StreamEvent {
  type: string;
  id?: string;
  providerMetadata?: ProviderOptions;
  text?: string;
  error?: unknown;
  usage?: Usage;
  finishReason?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: unknown;
  providerExecuted?: boolean;
  preliminary?: boolean;
}

/** The fields that we read from the AI SDK's results. Major 7 has `responseMessages`, and major 6 `response.messages`. */
interface SdkResult extends Partial<Answer> {
  fullStream?: AsyncIterable<StreamEvent>;
  steps?: { usage: Usage }[];
  finishReason?: string;
  responseMessages?: Answer["messages"] | PromiseLike<Answer["messages"]>;
  response?: Pick<Answer, "messages"> | PromiseLike<Pick<Answer, "messages">>;
}

const STOP_REASONS: Record<string, StopReason | undefined> = {
  stop: "stop",
  length: "length",
  "content-filter": "refusal",
  "tool-calls": "toolUse",
};

export async function readResult(result: AgentResult | undefined, reader: Reader): Promise<ReadResult> {
  const read = await readAnyKind(result ?? "", reader);
  checkLength(read.text, reader.model);
  read.text = withoutReasoning(read.text);
  // A host may choose to say nothing, but a model that does so has failed, and the person would wait for ever.
  const isUnexplained = read.stopReason === "stop" || read.stopReason === "incomplete";
  if (!read.text.trim() && isUnexplained && isSdkResult(result)) throw noTextError(reader.model);
  return read;
}

export function noTextError({ ref }: Model): ChatError {
  return new ChatError(words("noText", { model: ref }), `${ref} returned no text.`);
}

function isSdkResult(result: AgentResult | undefined): boolean {
  return typeof result === "object" && result !== null && "steps" in result && "finishReason" in result;
}

export function checkLength(text: string, { ref }: Model): void {
  if (text.length > MAX_OUTPUT_LENGTH)
    throw new ChatError(
      words("tooMuchText", { model: ref, limit: MAX_OUTPUT_LENGTH }),
      `${ref} wrote more than ${count(MAX_OUTPUT_LENGTH)} characters.`,
    );
}

async function readAnyKind(result: AgentResult, reader: Reader): Promise<ReadResult> {
  if (typeof result === "string") return { text: result, stopReason: "stop" };
  if (typeof result === "object" && Symbol.asyncIterator in result) return readStrings(result, reader);
  const sdkResult = result as SdkResult;
  // Each read of `fullStream` makes a new copy of the stream.
  const { fullStream } = sdkResult;
  if (fullStream) return { ...(await readEvents(fullStream, reader)), messages: await messagesOf(sdkResult) };

  const { steps, finishReason, resumeId, files, buttons } = sdkResult;
  // The AI SDK's own result has `files` of another shape.
  const hasExtras = !Array.isArray(steps) && (files !== undefined || buttons !== undefined);
  const extras = hasExtras ? checkReply({ files, buttons }, "The agent's answer") : undefined;
  const text = sdkResult.text ?? (extras && "");
  if (typeof text !== "string")
    throw new TypeError("An agent must return a string, { text }, a stream of strings or the AI SDK's result.");
  for (const { usage } of Array.isArray(steps) ? steps : [sdkResult]) if (usage) reader.onUsage(usage);
  const stopReason = finishReason === undefined ? "stop" : (STOP_REASONS[finishReason] ?? "incomplete");
  return { text, extras, resumeId, stopReason, messages: await messagesOf(sdkResult) };
}

async function messagesOf(result: SdkResult): Promise<Answer["messages"]> {
  const messages = result.messages ?? (await result.responseMessages) ?? (await result.response)?.messages;
  if (messages !== undefined && !Array.isArray(messages)) throw new TypeError("An agent's messages must be an array.");
  return messages;
}

async function readStrings(stream: AsyncIterable<string>, reader: Reader): Promise<ReadResult> {
  let text = "";
  for await (const piece of stream) {
    reader.cancellation.throwIfCancelled();
    if (typeof piece !== "string") throw new TypeError("An agent's stream must yield strings.");
    checkLength((text += piece), reader.model);
    reader.onText?.(text);
  }
  // The AI SDK's `textStream` hides a provider's error by ending with nothing.
  if (!text && stream instanceof ReadableStream)
    throw new Error(
      "The agent's stream ended with no text. Return streamText's result, not its textStream, to see why.",
    );
  return { text, stopReason: "stop" };
}

async function readEvents(stream: AsyncIterable<StreamEvent>, reader: Reader): Promise<ReadResult> {
  let earlier = "";
  let current = "";
  let stopReason: StopReason = "incomplete";
  const whole = (): string => [earlier, withoutReasoning(current)].filter((text) => text.trim()).join("\n\n");
  for await (const event of stream) {
    reader.cancellation.throwIfCancelled();
    const { type } = event;
    if (type === "text-delta") checkLength(earlier + (current += event.text), reader.model);
    else if (type === "finish-step") {
      earlier = whole();
      current = "";
      reader.onUsage(event.usage ?? {});
    } else if (type === "finish") stopReason = STOP_REASONS[event.finishReason ?? ""] ?? "incomplete";
    else if (type === "error" && !isEarlyEnd(event.error)) throw event.error;
    const storing = reader.onEvent?.(event);
    if (storing) await storing;
  }
  return { text: whole(), stopReason };
}
