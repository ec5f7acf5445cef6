// The built-in agent, on the AI SDK.
import {
  APICallError,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3Message,
  type LanguageModelV3Usage,
} from "@ai-sdk/provider";
import type { ModelMessage } from "ai";
import { HawserError, messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Agent, Model, Turn } from "./agent.ts";
import type { Provider } from "./providers.ts";
import { readAttachments } from "./read-attachments.ts";
import { languageModel, providerOptions } from "./sdk-models.ts";

const MAX_TOOL_STEPS = 20;

export async function sdkAgent(provider: Provider, model: Model): Promise<Agent> {
  const sdkModel = await languageModel(provider, model);

  return async function* (turn) {
    const { parts, notices } = await readAttachments(turn.attachments, model);
    const prompt: LanguageModelV3Message[] = turn.messages.map(({ role, content }) => ({
      role,
      content: [{ type: "text", text: content }],
    }));
    const last = prompt.at(-1)!;
    if (last.role === "user") last.content.push(...parts);
    const call = {
      prompt,
      maxOutputTokens: model.maxTokens,
      providerOptions: providerOptions(provider, turn),
      abortSignal: turn.signal,
    };

    let hasText = false;
    try {
      for await (const text of Object.keys(turn.tools).length > 0
        ? withTools(sdkModel, turn, call)
        : direct(sdkModel, turn, call)) {
        hasText ||= text.trim() !== "";
        yield text;
      }
    } catch (error) {
      throw explained(error, model);
    }
    if (!hasText) throw new HawserError("model-failed", `${model.ref} returned no text.`);
    for (const notice of notices) yield `\n\n(${notice})`;
  };
}

/** Calls the provider itself, at a third of the CPU cost of `streamText`. */
async function* direct(sdkModel: LanguageModelV3, turn: Turn, call: LanguageModelV3CallOptions): AsyncIterable<string> {
  const options = { ...call, prompt: [{ role: "system" as const, content: turn.system }, ...call.prompt] };
  const report = ({ inputTokens, outputTokens }: LanguageModelV3Usage): void =>
    turn.reportUsage({ inputTokens: inputTokens.total, outputTokens: outputTokens.total });

  if (!turn.streaming) {
    const { content, usage } = await sdkModel.doGenerate(options);
    report(usage);
    yield content.map((part) => (part.type === "text" ? part.text : "")).join("");
    return;
  }
  for await (const part of (await sdkModel.doStream(options)).stream) {
    if (part.type === "text-delta") yield part.delta;
    else if (part.type === "finish") report(part.usage);
    else if (part.type === "error") throw part.error;
  }
}

async function* withTools(
  sdkModel: LanguageModelV3,
  turn: Turn,
  { prompt, ...call }: LanguageModelV3CallOptions,
): AsyncIterable<string> {
  const { stepCountIs, streamText } = await import("ai");
  const { fullStream } = streamText({
    model: sdkModel,
    system: turn.system,
    messages: prompt.filter((message) => message.role === "user" || message.role === "assistant") as ModelMessage[],
    tools: turn.tools,
    maxOutputTokens: call.maxOutputTokens,
    providerOptions: call.providerOptions,
    abortSignal: call.abortSignal,
    stopWhen: stepCountIs(MAX_TOOL_STEPS),
    // Errors arrive in the stream. The default would also print them, with the whole request.
    onError: () => {},
  });
  let hasSpoken = false;
  for await (const part of fullStream) {
    if (part.type === "text-start" && hasSpoken) yield "\n\n";
    else if (part.type === "text-delta") yield part.text;
    else if (part.type === "finish-step") turn.reportUsage(part.usage);
    else if (part.type === "error") throw part.error;
    hasSpoken ||= part.type === "text-delta";
  }
}

function explained(error: unknown, model: Model): HawserError {
  const status = APICallError.isInstance(error) ? error.statusCode : undefined;
  // An error inside a stream is the provider's own JSON.
  const detail = excerpt(messageOf((error as { message?: string } | null)?.message ?? error), 300);
  const hint = status === 401 || status === 403 ? " Check the provider's API key." : "";
  const what = status ? `answered with HTTP ${status}` : "failed";
  return new HawserError("model-failed", `${model.ref} ${what}: ${detail.replace(/\.?$/, ".")}${hint}`, {
    cause: error,
  });
}
