// Puts what a host's own agent did into the turn's steps.
import { isDeepStrictEqual } from "node:util";
import type { ModelMessage } from "../agent/model-messages.ts";
import type { ReadResult } from "../agent/read-result.ts";
import { withoutReasoning } from "../agent/think-tags.ts";
import { inputAsJson } from "../agent/tools.ts";
import { asJson } from "../base/json.ts";
import { type Part, type ProviderOptions, textPart } from "../base/parts.ts";
import { lineOf } from "../sessions/history.ts";
import { partsOf, said, textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import type { AgentTurn } from "./agent-turn.ts";
import type { Run } from "./run.ts";
import { type SdkOutput, sdkResult } from "./tool-results.ts";
import type { ToolRunner } from "./tool-runner.ts";

/** A part of one of the AI SDK's messages. */
interface SdkPart {
  type: string;
  text: string;
  toolCallId: string;
  toolName: string;
  input: unknown;
  output: SdkOutput;
  providerExecuted?: boolean;
  providerOptions?: ProviderOptions;
}

/** Where the steps stood when the agent was called, and which of its calls were answered from them. */
interface TryRecord {
  start: ToolRunner["start"];
  repeatedIds: ReadonlySet<string> | undefined;
}

/** Returns the message that ends the turn. The ones before it are then in the run's steps. */
export async function keepHostMessages(
  run: Run,
  agentTurn: AgentTurn,
  tools: TryRecord,
  result: ReadResult,
  request: readonly ModelMessage[] = [],
): Promise<TranscriptMessage> {
  const { inputTokens: input, outputTokens: output } = run.spending;
  const { provider, id: model } = agentTurn.model;
  const about = { provider, model, usage: input ? { input, output } : undefined, stopReason: result.stopReason };
  if (!result.messages) return said("assistant", result.text, about);

  // A host may give back the whole conversation, with the calls of earlier tries, and only its end is new.
  const known = afterQuestion(request);
  const added = afterQuestion(result.messages).filter((given) => !known.some((old) => isDeepStrictEqual(old, given)));
  const messages = await mergedMessages(run, agentTurn, tools, added);
  const texts = messages.flatMap((message) => (message.role === "assistant" && textOf(message)) || []);
  const isInMessages = result.text === texts.at(-1) || result.text === texts.join("\n\n");
  const last =
    messages.at(-1)?.role === "assistant" && messages.at(-1)!.stopReason !== "toolUse" ? messages.pop() : undefined;
  run.steps.lines = [...run.steps.lines.slice(0, tools.start.lines), ...messages.map((message) => lineOf(message))];
  if (!isInMessages) return said("assistant", result.text, about);
  return { role: "assistant", content: last ? [...partsOf(last)] : [], ...about };
}

function afterQuestion<Message extends { role: string }>(messages: readonly Message[]): Message[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
}

/** The host's messages also have the text and reasoning around each call, so they replace what was stored as it ran. */
async function mergedMessages(
  { steps }: Run,
  { model, files }: AgentTurn,
  { start, repeatedIds }: TryRecord,
  given: NonNullable<ReadResult["messages"]>,
): Promise<TranscriptMessage[]> {
  steps.markOpenCallsUnknown();
  const unmatched = steps.calls.slice(start.calls);
  const messages: TranscriptMessage[] = [];
  for (const { role, content } of given) {
    const all = (typeof content === "string" ? [textPart(content)] : content) as SdkPart[];
    const parts = all.filter(({ toolCallId, providerExecuted }) => !providerExecuted && !repeatedIds?.has(toolCallId));
    if (role === "assistant") {
      const own = parts.flatMap(partOf);
      const stopReason = own.some(({ type }) => type === "toolCall") ? "toolUse" : "stop";
      if (own.length > 0) messages.push({ role, content: own, provider: model.provider, model: model.id, stopReason });
    }
    for (const { type, toolCallId: id, toolName: name, output } of role === "tool" ? parts : []) {
      if (type !== "tool-result") continue;
      const index = unmatched.findIndex(({ part }) => part.id === id);
      const stored = index < 0 ? undefined : unmatched.splice(index, 1)[0]!.result;
      messages.push((stored && !stored.isUnknown ? stored : await sdkResult({ id, name }, output, files)).message);
    }
  }
  const isGiven = (id: string): boolean =>
    messages.some((message) => partsOf(message).some((part) => part.type === "toolCall" && part.id === id));
  const madeDirectly = unmatched
    .filter(({ part }) => !isGiven(part.id))
    .flatMap(({ part, result }) => [{ role: "assistant", content: [part], stopReason: "toolUse" }, result!.message]);
  return [...madeDirectly, ...messages];
}

function partOf({ type, text, toolCallId, toolName, input, providerOptions }: SdkPart): Part[] {
  const extras = providerOptions && { providerOptions: asJson(providerOptions) };
  if (type === "text") return [{ type, text: withoutReasoning(text), ...extras }];
  if (type === "reasoning") return [{ type: "thinking", thinking: text, ...extras }];
  return type === "tool-call"
    ? [{ type: "toolCall", id: toolCallId, name: toolName, arguments: inputAsJson(input), ...extras }]
    : [];
}
