// A provider's answer, streamed or whole, as a reply.
import { randomBytes } from "node:crypto";
import type {
  LanguageModelV3Content,
  LanguageModelV3FinishReason,
  LanguageModelV3Reasoning,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import type { Part, ProviderOptions } from "../../base/parts.ts";
import { count } from "../../base/text.ts";
import type { ModelReply, StopReason } from "../model-client.ts";
import { isEarlyEnd } from "../model-error.ts";
import type { ModelMessage } from "../model-messages.ts";
import { TooLargeError } from "./http.ts";

/** Several times what any model can write in one reply. */
const MAX_REPLY_LENGTH = 2_000_000;

type Written = LanguageModelV3Text | LanguageModelV3Reasoning;

/** What `doGenerate` returns, and what a stream adds up to. */
export interface Generated {
  content: LanguageModelV3Content[];
  finishReason?: LanguageModelV3FinishReason;
  usage?: LanguageModelV3Usage;
}

export async function readStream(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  onText: (text: string) => void,
): Promise<Generated> {
  const generated: Generated = { content: [] };
  const open = new Map<string, Written>();
  let text = "";
  let length = 0;

  function extend(
    type: "text" | "reasoning",
    event: { id: string; providerMetadata?: SharedV3ProviderMetadata },
    delta = "",
  ): void {
    const known = open.get(type + event.id);
    const part: Written = known ?? { type, text: "" };
    if (!known) {
      open.set(type + event.id, part);
      generated.content.push(part);
    }
    part.text += delta;
    part.providerMetadata = event.providerMetadata ?? part.providerMetadata;
  }

  for await (const event of stream) {
    if ("delta" in event) checkLength((length += event.delta.length));
    switch (event.type) {
      case "text-delta":
        extend("text", event, event.delta);
        onText((text += event.delta));
        break;
      case "reasoning-delta":
        extend("reasoning", event, event.delta);
        break;
      case "text-start":
      case "text-end":
        extend("text", event);
        break;
      case "reasoning-start":
      case "reasoning-end":
        extend("reasoning", event);
        break;
      case "tool-call":
        generated.content.push(event);
        break;
      case "finish":
        generated.finishReason = event.finishReason;
        generated.usage = event.usage;
        if (event.providerMetadata?.openrouter && generated.content.some(({ type }) => type === "tool-call")) {
          const providerMetadata = { openrouter: event.providerMetadata.openrouter };
          generated.content.unshift({ type: "reasoning", text: "", providerMetadata });
        }
        break;
      case "error":
        // `replyOf` judges a missing finish reason, in the same way for every API.
        if (!isEarlyEnd(event.error)) throw event.error;
    }
  }
  return generated;
}

function checkLength(length: number): void {
  if (length > MAX_REPLY_LENGTH)
    throw new TooLargeError(`its answer is longer than ${count(MAX_REPLY_LENGTH)} characters`);
}

export function replyOf({ content, finishReason, usage }: Generated, history: ModelMessage[]): ModelReply {
  const stopped = stopReasonOf(finishReason);
  const parts: Part[] = [];
  let length = 0;
  for (const part of content) {
    const options = optionsOf(part.providerMetadata);
    if ("text" in part) checkLength((length += part.text.length));
    if (part.type === "text" && part.text) parts.push({ type: "text", text: part.text, ...options });
    else if (part.type === "reasoning" && (part.text || options))
      parts.push({ type: "thinking", thinking: part.text, ...options });
    else if (part.type === "tool-call") {
      // A call that was cut short must not run: with no input yet, it would look like a call that takes none.
      const input = parseInput(part.input);
      const looksWhole = part.input !== "" && typeof input !== "string";
      if (stopped !== "stop" && !(stopped === "incomplete" && looksWhole)) continue;
      const id = isFreeId(part.toolCallId, parts, history) ? part.toolCallId : `call_${randomBytes(8).toString("hex")}`;
      parts.push({ type: "toolCall", id, name: part.toolName, arguments: input, ...options });
    }
  }
  // Some servers say "stop" after calls, and some say nothing.
  const hasCalls = parts.some(({ type }) => type === "toolCall");
  if (stopped === "incomplete" && !hasCalls && !parts.some(({ type }) => type === "text"))
    throw new Error("its answer ended before any text");
  return {
    content: parts,
    stopReason: hasCalls ? "toolUse" : stopped,
    usage: { inputTokens: usage?.inputTokens.total, outputTokens: usage?.outputTokens.total },
  };
}

function stopReasonOf(reason: LanguageModelV3FinishReason | undefined): StopReason {
  if (reason?.unified === "stop" || reason?.unified === "tool-calls") return "stop";
  if (reason?.unified === "length") return "length";
  if (reason?.unified === "content-filter") return "refusal";
  // The SDK knows only OpenAI's words. These are Together's, Hugging Face's, Mistral's, Gemini's and Z.ai's.
  const raw = reason?.raw ?? "";
  if (/^(eos|eos_token|stop|stop_sequence|end_turn)$/i.test(raw)) return "stop";
  if (/length|max_tokens/i.test(raw)) return "length";
  return /content_filter|safety|sensitive|prohibited|recitation/i.test(raw) ? "refusal" : "incomplete";
}

/** OpenAI's item ids are left out. With one, it refuses an item whose neighbour has since been trimmed away. */
function optionsOf(metadata: SharedV3ProviderMetadata | undefined): { providerOptions: ProviderOptions } | undefined {
  const providerOptions: ProviderOptions = {};
  for (const [provider, fields] of Object.entries(metadata ?? {}))
    for (const [field, value] of Object.entries(fields))
      if (field !== "itemId" && value !== null && value !== undefined)
        (providerOptions[provider] ??= {})[field] = value;
  return Object.keys(providerOptions).length > 0 ? { providerOptions } : undefined;
}

function parseInput(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    return text;
  }
}

/** Some servers name every call `call_0`, but a result is matched to its call by id. */
function isFreeId(id: string, parts: Part[], history: ModelMessage[]): boolean {
  if (!id || parts.some((part) => part.type === "toolCall" && part.id === id)) return false;
  return !history.some(({ role, content }) => role === "tool" && content.some(({ toolCallId }) => toolCallId === id));
}
