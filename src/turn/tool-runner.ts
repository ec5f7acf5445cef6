import { isDeepStrictEqual } from "node:util";
import type { Turn } from "../agent/agent.ts";
import type { StreamEvent } from "../agent/read-result.ts";
import {
  inputAsJson,
  NO_TOOLS,
  needsApproval,
  parseInput,
  restoreInput,
  type Tool,
  type ToolOptions,
  type TurnTools,
} from "../agent/tools.ts";
import type { HeldCall } from "../approvals/approval.ts";
import { type AskingNeeds, holdForApproval } from "../approvals/ask.ts";
import type { Cancellation } from "../base/cancellation.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { MAX_OUTPUT_LENGTH } from "../base/limits.ts";
import type { Json, ToolCallPart } from "../base/parts.ts";
import { count, excerpt } from "../base/text.ts";
import type { Needs } from "../services.ts";
import { textOf } from "../sessions/transcript.ts";
import type { AgentTurn } from "./agent-turn.ts";
import type { Run } from "./run.ts";
import type { Call, ToolResult } from "./step-log.ts";
import { type SdkOutput, sdkResult, valueResult } from "./tool-results.ts";

/**
 * Runs tools and steps for one try at a turn. A call is stored before it runs and its result when it ends, and a call
 * that repeats one from an earlier try gets that one's result.
 */
export class ToolRunner {
  /** The model is known to have read the earlier tries' calls, so if it repeats one whose outcome is unknown, it means to. */
  hasSeenEarlierCalls = false;
  /** The ids of a host's calls that were answered from an earlier try, and are in the history already. */
  readonly repeatedIds = new Set<string>();
  /** How many lines and calls the steps held when the agent was called. */
  readonly start: { lines: number; calls: number };
  /** Each answers one repeat, so that a tool which is meant to run twice still does. */
  readonly #earlier: Call[];

  constructor(
    private readonly run: Run,
    private readonly services: AskingNeeds & Needs<"secrets">,
    private readonly agentTurn: AgentTurn,
    private readonly cancellation: Cancellation,
    private readonly turn: () => Turn,
  ) {
    this.#earlier = [...run.steps.calls];
    this.start = { lines: run.steps.lines.length, calls: run.steps.calls.length };
  }

  /** A call that an earlier try began runs again only if its tool is idempotent. */
  async settleCutOffCalls(): Promise<void> {
    const { steps } = this.run;
    const repeatable = steps.calls.filter(
      ({ part, result }) => !result && this.#toolNamed(part.name)?.idempotent === true,
    );
    await Promise.all(repeatable.map((call) => this.#checkAndRun(call, [])));
    steps.markOpenCallsUnknown();
    this.start.lines = steps.lines.length;
  }

  /** Runs the call that a person has approved. */
  async runApproved({ part, isParsed }: HeldCall): Promise<void> {
    const { steps } = this.run;
    const call = this.#addCall(part, isParsed ?? false);
    await this.#checkAndRun(call, []);
    // A model that makes the call again, now that it may, gets this result.
    this.#earlier.push(call);
    this.start.lines = steps.lines.length;
    this.start.calls = steps.calls.length;
  }

  /** Gives a stored call its result. A tool's error is a result too. */
  async runForModel(call: Call, messages: unknown[]): Promise<void> {
    const repeated = this.#takeEarlier(call.part);
    if (!repeated) return this.#checkAndRun(call, messages);
    const earlier = await this.#resultOf(repeated);
    return this.#finish(call, { ...earlier, message: { ...earlier.message, toolCallId: call.part.id } });
  }

  /** The tools as `turn.tools`, for a host to hand to its own loop. */
  forHost(): TurnTools {
    if (this.run.tools === NO_TOOLS) return NO_TOOLS;
    const tools: Record<string, Tool> = {};
    for (const [name, tool] of Object.entries(this.run.tools))
      tools[name] = tool.execute ? this.#wrap(name, tool) : tool;
    return tools as TurnTools;
  }

  /** Stores the calls of tools that the host gave the AI SDK itself, as its stream reports them. */
  async noteHostsOwn({ type, toolCallId: id = "", toolName: name = "", ...event }: StreamEvent): Promise<void> {
    if (this.#toolNamed(name) || event.providerExecuted || event.preliminary) return;
    if (type === "tool-call") {
      this.#addCall({ type: "toolCall", id, name, arguments: asJson(event.input) });
      await this.run.steps.save();
    }
    const call = type !== "tool-call" && this.run.steps.calls.find(({ part, result }) => !result && part.id === id);
    if (call)
      await this.#finish(
        call,
        type === "tool-error" ? this.#errorResult(call, event.error) : valueResult(call.part, event.output),
      );
  }

  async step<Result>(name: string, work: () => Result | PromiseLike<Result>): Promise<Result> {
    if (typeof name !== "string" || !name || typeof work !== "function")
      throw new HawserError("bad-input", "turn.step takes a name and a function.");
    this.cancellation.throwIfCancelled();
    const result = await this.run.steps.once(name, async () => {
      const json = JSON.stringify(await this.#keepingState(work)) as string | undefined;
      if (json === undefined || json.length <= MAX_OUTPUT_LENGTH) return json && (JSON.parse(json) as Json);
      throw new HawserError(
        "bad-input",
        `The result of the step "${excerpt(name)}" passes ${count(MAX_OUTPUT_LENGTH)} characters.`,
      );
    });
    // A copy, since the store may keep the value.
    return structuredClone(result) as Result;
  }

  #wrap(name: string, tool: Tool): Tool {
    const heldIds = new Set<string>();
    const execute = async (input: unknown, options?: Partial<ToolOptions>): Promise<unknown> => {
      const part: ToolCallPart = {
        type: "toolCall",
        id: options?.toolCallId ?? newId(),
        name,
        arguments: asJson(input),
      };
      const repeated = this.#takeEarlier(part);
      if (!repeated) {
        const given = { messages: [], ...options };
        const isHeld = await needsApproval(tool, input, {
          toolCallId: part.id,
          messages: given.messages,
          turn: this.turn(),
        });
        const call = this.#addCall(part);
        if (!isHeld) return this.#execute(call, tool, input, given);
        heldIds.add(part.id);
        await this.#finish(call, holdForApproval(this.run, this.services, call, input));
        return textOf(call.result!.message);
      }
      const earlier = await this.#resultOf(repeated);
      this.repeatedIds.add(part.id);
      const text = textOf(earlier.message);
      if (earlier.message.isError) throw new Error(text);
      return earlier.isJson ? JSON.parse(text) : text;
    };
    // Hawser asks for approval itself, so the host's loop must not.
    const wrapped = { ...tool, needsApproval: undefined, execute };
    if (!tool.toModelOutput) return wrapped;
    // An earlier try's result, or the note that a call waits, is in the model's form already.
    const toModelOutput = (given: { toolCallId: string; output: unknown }): unknown =>
      this.repeatedIds.has(given.toolCallId) || heldIds.has(given.toolCallId)
        ? { type: typeof given.output === "string" ? "text" : "json", value: given.output }
        : tool.toModelOutput(given);
    return { ...wrapped, toModelOutput };
  }

  #addCall(part: ToolCallPart, isParsed = true): Call {
    const { steps } = this.run;
    const { provider, id: model } = this.agentTurn.model;
    this.cancellation.throwIfCancelled();
    const message = { role: "assistant", content: [part], provider, model, stopReason: "toolUse" };
    return steps.addAssistant(message, isParsed)[0]!;
  }

  async #checkAndRun(call: Call, messages: unknown[]): Promise<void> {
    const { name, id: toolCallId } = call.part;
    const refuse = (reason: string): Promise<void> =>
      this.#finish(call, valueResult(call.part, `${reason} It did not run.`, true));
    const tool = this.#toolNamed(name);
    if (!tool?.execute) return refuse(`There is no tool "${excerpt(name)}" that can run here.`);
    let input: unknown;
    try {
      // A copy, since the tool may change its input and the store may keep the call.
      input = await (call.isParsed ? restoreInput : parseInput)(tool, asJson(call.part.arguments));
      // The approved call is the turn's first. A model cannot pass for it by choosing an id.
      const { decision } = this.run.job;
      if (decision?.isApproved && call === this.run.steps.calls[0]) input = await asShown(tool, input, decision.call);
      else if (await needsApproval(tool, input, { toolCallId, messages, turn: this.turn() }))
        return await this.#finish(call, holdForApproval(this.run, this.services, call, input));
    } catch (error) {
      return refuse(`The input is not valid: ${excerpt(messageOf(error), 2000)}`);
    }
    await this.#execute(call, tool, input, { messages }).catch((error: unknown) => {
      if (!call.result) throw error;
    });
    await this.run.steps.save();
  }

  #execute(call: Call, tool: Tool, input: unknown, given: Omit<ToolOptions, "toolCallId">): Promise<unknown> {
    const output = this.#runAndStore(call, tool, input, given);
    const end = (): void => void (call.running = undefined);
    call.running = output.then(end, end);
    return output;
  }

  /** Stores a call, runs it, and stores its result or its error before passing that on. */
  async #runAndStore(call: Call, tool: Tool, input: unknown, given: Omit<ToolOptions, "toolCallId">): Promise<unknown> {
    const { cancellation } = this;
    const { id: toolCallId } = call.part;
    // Stored only now, so that a crash cannot leave in doubt a call that was refused or waits for approval.
    await this.run.steps.save();
    cancellation.throwIfCancelled();
    const options = {
      context: undefined,
      ...given,
      toolCallId,
      turn: this.turn(),
      get abortSignal() {
        return given.abortSignal ? AbortSignal.any([given.abortSignal, cancellation.signal]) : cancellation.signal;
      },
    };
    let output: unknown;
    try {
      output = await this.#keepingState(() => lastValueOf(tool.execute!(input, options)));
    } catch (error) {
      // A tool that was aborted has not finished, and nobody knows how far it got.
      if (!cancellation.reason && !given.abortSignal?.aborted) await this.#finish(call, this.#errorResult(call, error));
      throw error;
    }
    await this.#finish(
      call,
      tool.toModelOutput ? await this.#shaped(call, tool, input, output) : valueResult(call.part, output),
    );
    return output;
  }

  /** What `work` does to the host's state is stored with its result, since it will not be done again. */
  #keepingState<Result>(work: () => Result | PromiseLike<Result>): Result | PromiseLike<Result> {
    const { state, steps } = this.run;
    return state ? state.during(work, (changes) => steps.addStateChanges(changes)) : work();
  }

  async #shaped(call: Call, tool: Tool, input: unknown, output: unknown): Promise<ToolResult> {
    try {
      const shaped = (await tool.toModelOutput({ toolCallId: call.part.id, input, output })) as SdkOutput;
      return await sdkResult(call.part, shaped, this.agentTurn.files);
    } catch (error) {
      return this.#errorResult(call, `The tool ran, but its result could not be read: ${messageOf(error)}`);
    }
  }

  #errorResult({ part }: Call, error: unknown): ToolResult {
    return valueResult(part, this.services.secrets.redact(messageOf(error)), true);
  }

  #finish(call: Call, result: ToolResult): Promise<void> {
    this.run.steps.addResult(call, result);
    return this.run.steps.save();
  }

  #takeEarlier({ name, arguments: input }: ToolCallPart): Call | undefined {
    const index = this.#earlier.findIndex(
      ({ part, result, running }) =>
        part.name === name &&
        !(result?.isUnknown && !running && this.hasSeenEarlierCalls) &&
        isDeepStrictEqual(part.arguments, input),
    );
    return index < 0 ? undefined : this.#earlier.splice(index, 1)[0];
  }

  /** A tool that ignored the time-out is waited for, since a second run beside it would act twice. */
  async #resultOf(earlier: Call): Promise<ToolResult> {
    if (earlier.result!.isUnknown && earlier.running) await this.cancellation.race(earlier.running);
    return earlier.result!;
  }

  #toolNamed(name: string): Tool | undefined {
    return Object.hasOwn(this.run.tools, name) ? this.run.tools[name] : undefined;
  }
}

/** A schema may read an input differently today, as when a default is random. The person agreed to what they saw. */
async function asShown(
  tool: Tool,
  input: unknown,
  { part, input: shown = part.arguments }: HeldCall,
): Promise<unknown> {
  return isDeepStrictEqual(inputAsJson(input), shown) ? input : restoreInput(tool, asJson(shown));
}

export function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? {}));
}

/** A tool may yield results as it goes. The last one counts. */
async function lastValueOf(returned: unknown): Promise<unknown> {
  if (typeof returned !== "object" || returned === null || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>);
  return last;
}
