// The built-in agent: ask the model, store its calls, run them, store their results, and ask again.
import type { Turn } from "../agent/agent.ts";
import type { ModelClient, ModelReply } from "../agent/model-client.ts";
import type { ModelMessage } from "../agent/model-messages.ts";
import { checkLength, noTextError } from "../agent/read-result.ts";
import { withoutReasoning } from "../agent/think-tags.ts";
import { prepareTools } from "../agent/tools.ts";
import { said, textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import type { AgentCall } from "./agent-call.ts";
import type { AgentTurn } from "./agent-turn.ts";
import type { Run } from "./run.ts";
import type { ToolRunner } from "./tool-runner.ts";

const MAX_REQUESTS = 20;

interface Loop {
  run: Run;
  agentTurn: AgentTurn;
  turn: Turn;
  client: ModelClient;
  call: AgentCall;
  tools: ToolRunner;
  /** The history with the steps so far, fitted to the window. */
  nextMessages(this: void): Promise<ModelMessage[]>;
}

/** Returns the message that ends the turn. The ones before it are in the run's steps. */
export async function runModelLoop({
  run,
  agentTurn,
  turn,
  client,
  call,
  tools,
  nextMessages,
}: Loop): Promise<TranscriptMessage> {
  const { system, thinking, streaming, model } = turn;
  const { cancellation, deadline } = call;
  const { descriptions } = await prepareTools(run.tools);
  const onText = (text: string): void => checkLength((agentTurn.streamedText = text), model);
  const ending = (stopReason: string): TranscriptMessage =>
    said("assistant", "", { provider: model.provider, model: model.id, stopReason });

  for (let requests = 0; requests < MAX_REQUESTS; requests++) {
    const messages = await nextMessages();
    const reply = await client.ask({
      system,
      messages,
      tools: descriptions,
      thinking,
      streaming,
      cancellation,
      deadline,
      onText,
    });
    cancellation.throwIfCancelled();
    turn.reportUsage(reply.usage);
    const message = assistantMessage(reply, turn);
    if (message.stopReason !== "toolUse") {
      const hasAnswer =
        agentTurn.textEndingWith(textOf(message)) || reply.stopReason === "length" || reply.stopReason === "refusal";
      if (!hasAnswer) throw noTextError(model);
      return message;
    }

    agentTurn.streamedText = "";
    const calls = run.steps.addAssistant(message);
    await Promise.all(calls.map((each) => tools.runForModel(each, messages)));
    if (calls.some(({ result }) => result?.approval)) return ending("approval");
  }
  return ending("toolUse");
}

function assistantMessage({ content, stopReason, usage }: ModelReply, { model }: Turn): TranscriptMessage {
  // The input of a call that was cut short or declined may be only part of what the model meant.
  const isWhole = stopReason !== "length" && stopReason !== "refusal";
  const parts = content
    .filter(({ type }) => isWhole || type !== "toolCall")
    .map((part) => (part.type === "text" ? { ...part, text: withoutReasoning(part.text) } : part));
  const hasCalls = parts.some(({ type }) => type === "toolCall");
  return {
    role: "assistant",
    content: parts,
    provider: model.provider,
    model: model.id,
    usage: usage.inputTokens ? { input: usage.inputTokens, output: usage.outputTokens ?? 0 } : undefined,
    stopReason: hasCalls ? "toolUse" : stopReason === "toolUse" ? "incomplete" : stopReason,
  };
}
