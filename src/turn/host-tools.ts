// Tools as a host's own loop runs them. The built-in agent's are run by `model-loop.ts`.
import { setImmediate } from "node:timers/promises";
import type { StreamEvent } from "../agent/read-result.ts";
import { StreamedParts } from "../agent/streamed-parts.ts";
import { inputAsJson, type Tool, type ToolOptions, type TurnTools } from "../agent/tools.ts";
import { newId } from "../base/ids.ts";
import type { ToolCallPart } from "../base/parts.ts";
import { textOf } from "../sessions/transcript.ts";
import type { AgentTurn } from "./agent-turn.ts";
import type { Run } from "./run.ts";
import type { Call } from "./step-log.ts";
import { valueResult } from "./tool-results.ts";
import type { ToolRunner } from "./tool-runner.ts";

export class HostTools {
  /** The ids of calls that were answered from an earlier try, and are in the history already. */
  readonly repeatedIds = new Set<string>();
  readonly #heldIds = new Set<string>();
  /** Set if the agent returned the AI SDK's stream. */
  #streamed: StreamedParts | undefined;
  /** The call that was last stored with the text and reasoning before it. */
  #lastWhole: Call | undefined;

  constructor(
    private readonly run: Run,
    private readonly agentTurn: AgentTurn,
    private readonly runner: ToolRunner,
  ) {}

  /** `turn.tools`. */
  wrapped(): TurnTools {
    const tools: Record<string, Tool> = {};
    for (const [name, tool] of Object.entries(this.run.tools))
      tools[name] = tool.execute ? this.#wrap(name, tool) : tool;
    return tools as TurnTools;
  }

  /** Is given each event of the agent's stream. */
  follow(event: StreamEvent): Promise<void> | undefined {
    const streamed = (this.#streamed ??= new StreamedParts());
    streamed.add(event);
    this.agentTurn.streamedText = streamed.text;
    const { type, toolName = "", providerExecuted, preliminary } = event;
    const isAboutCall = type === "tool-call" || type === "tool-result" || type === "tool-error";
    if (!isAboutCall || this.runner.toolNamed(toolName) || providerExecuted || preliminary) return undefined;
    return this.#keepHostsOwn(event);
  }

  /** A tool that the host gave the AI SDK itself is seen only as the stream reports it. */
  async #keepHostsOwn({ type, toolCallId: id = "", toolName: name = "", ...event }: StreamEvent): Promise<void> {
    const { steps } = this.run;
    if (type === "tool-call") {
      this.#addCall({ type: "toolCall", id, name, arguments: inputAsJson(event.input) });
      return steps.save();
    }
    const call = steps.calls.find(({ part, result }) => !result && part.id === id);
    if (!call) return;
    const result =
      type === "tool-error" ? this.runner.errorResult(call, event.error) : valueResult(call.part, event.output);
    return this.runner.finish(call, result);
  }

  #wrap(name: string, tool: Tool): Tool {
    const execute = (input: unknown, options?: Partial<ToolOptions>): Promise<unknown> =>
      this.#execute(name, tool, input, { messages: [], ...options, toolCallId: options?.toolCallId ?? newId() });
    // Hawser asks for approval itself, so the host's loop must not.
    const wrapped = { ...tool, needsApproval: undefined, execute };
    if (!tool.toModelOutput) return wrapped;
    // An earlier try's result, or the note that a call waits, is in the model's form already.
    const toModelOutput = (given: { toolCallId: string; output: unknown }): unknown =>
      this.repeatedIds.has(given.toolCallId) || this.#heldIds.has(given.toolCallId)
        ? { type: typeof given.output === "string" ? "text" : "json", value: given.output }
        : tool.toModelOutput(given);
    return { ...wrapped, toModelOutput };
  }

  async #execute(name: string, tool: Tool, input: unknown, options: ToolOptions): Promise<unknown> {
    const { runner } = this;
    const { toolCallId: id, messages } = options;
    const part: ToolCallPart = { type: "toolCall", id, name, arguments: inputAsJson(input) };
    const earlier = runner.earlier.answer(part);
    if (earlier) {
      const { message, isJson } = await earlier;
      this.repeatedIds.add(id);
      if (message.isError) throw new Error(textOf(message));
      return isJson ? JSON.parse(textOf(message)) : textOf(message);
    }

    // The AI SDK starts a tool while the events that lead up to its call are still on their way through the stream.
    if (this.#streamed) await setImmediate();
    const isHeld = await runner.needsApproval(tool, input, part, messages);
    const call = this.#addCall(part);
    if (!isHeld) return runner.execute(call, tool, input, options);
    this.#heldIds.add(id);
    await runner.hold(call, input);
    return textOf(call.result!.message);
  }

  /** Providers want their reasoning and signatures back with a call, so it is stored with all that a stream has shown. */
  #addCall(part: ToolCallPart): Call {
    const { agentTurn, runner } = this;
    const taken = this.#streamed?.takeUpTo(part);
    if (!taken) return runner.addCall([part], { isParsed: true });
    const { parts, isFirst } = taken;
    const isWhole = isFirst || this.run.steps.calls.at(-1) === this.#lastWhole;
    const place = isWhole && { wholeFor: agentTurn.model.ref, joinsLast: !isFirst };
    const call = runner.addCall(parts, { isParsed: true, ...place });
    if (isWhole) this.#lastWhole = call;
    agentTurn.streamedText = this.#streamed!.text;
    return call;
  }
}
