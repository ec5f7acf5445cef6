import { isDeepStrictEqual } from "node:util";
import type { Turn } from "../agent/agent.ts";
import { inputAsJson, needsApproval, parseInput, restoreInput, type Tool, type ToolOptions } from "../agent/tools.ts";
import type { HeldCall } from "../approvals/approval.ts";
import { type AskingNeeds, holdForApproval } from "../approvals/ask.ts";
import { isHeldByConfig } from "../approvals/named-tools.ts";
import type { Cancellation } from "../base/cancellation.ts";
import { messageOf } from "../base/errors.ts";
import { asJson } from "../base/json.ts";
import type { Part } from "../base/parts.ts";
import { excerpt } from "../base/text.ts";
import type { Needs } from "../services.ts";
import type { AgentTurn } from "./agent-turn.ts";
import { EarlierCalls } from "./earlier-calls.ts";
import { keepingState } from "./run-step.ts";
import type { Run } from "./run.ts";
import type { Call, CallSource, ToolResult } from "./step-log.ts";
import { type SdkOutput, sdkResult, valueResult } from "./tool-results.ts";

/** Runs the tools of one try at a turn. A call is stored before it runs, and its result when it ends. */
export class ToolRunner {
  readonly earlier: EarlierCalls;
  /** How many lines and calls the steps held when the agent was called. */
  readonly start: { lines: number; calls: number };

  constructor(
    private readonly run: Run,
    private readonly services: AskingNeeds & Needs<"secrets">,
    private readonly agentTurn: AgentTurn,
    private readonly cancellation: Cancellation,
    private readonly turn: () => Turn,
  ) {
    this.earlier = new EarlierCalls(run.steps.calls, cancellation);
    this.start = { lines: run.steps.lines.length, calls: run.steps.calls.length };
  }

  /** A call that an earlier try began runs again only if its tool is idempotent. */
  async settleCutOffCalls(): Promise<void> {
    const { steps } = this.run;
    const repeatable = steps.calls.filter(
      ({ part, result }) => !result && this.toolNamed(part.name)?.idempotent === true,
    );
    await Promise.all(repeatable.map((call) => this.#checkAndRun(call, [])));
    steps.markOpenCallsUnknown();
    this.start.lines = steps.lines.length;
  }

  /** Runs the call that a person has approved. */
  async runApproved({ part, isParsed }: HeldCall): Promise<void> {
    const { steps } = this.run;
    const call = this.addCall([part], { isParsed });
    await this.#checkAndRun(call, []);
    // A model that makes the call again, now that it may, gets this result.
    this.earlier.add(call);
    this.start.lines = steps.lines.length;
    this.start.calls = steps.calls.length;
  }

  /** Gives a stored call its result. A tool's error is a result too. */
  async runForModel(call: Call, messages: unknown[]): Promise<void> {
    const repeated = this.earlier.answer(call.part);
    if (!repeated) return this.#checkAndRun(call, messages);
    const earlier = await repeated;
    return this.finish(call, { ...earlier, message: { ...earlier.message, toolCallId: call.part.id } });
  }

  /** Adds a call to the steps. It is the last of the `content`. */
  addCall(content: Part[], source: CallSource): Call {
    const { provider, id: model } = this.agentTurn.model;
    this.cancellation.throwIfCancelled();
    const message = { role: "assistant", content, provider, model, stopReason: "toolUse" };
    return this.run.steps.addAssistant(message, source)[0]!;
  }

  async needsApproval(tool: Tool, input: unknown, part: Call["part"], messages: unknown[]): Promise<boolean> {
    if (isHeldByConfig(this.services.config, part.name, tool)) return true;
    return needsApproval(tool, input, { toolCallId: part.id, messages, turn: this.turn() });
  }

  /** Gives a call the result that it waits for a person. */
  hold(call: Call, input: unknown): Promise<void> {
    return this.finish(call, holdForApproval(this.run, this.services, call, input));
  }

  async #checkAndRun(call: Call, messages: unknown[]): Promise<void> {
    const { name } = call.part;
    const refuse = (reason: string): Promise<void> =>
      this.finish(call, valueResult(call.part, `${reason} It did not run.`, true));
    const tool = this.toolNamed(name);
    if (!tool?.execute) return refuse(`There is no tool "${excerpt(name)}" that can run here.`);
    let input: unknown;
    try {
      // A copy, since the tool may change its input and the store may keep the call.
      input = await (call.isParsed ? restoreInput : parseInput)(tool, asJson(call.part.arguments ?? {}));
      // The approved call is the turn's first. A model cannot pass for it by choosing an id.
      const { decision } = this.run.job;
      if (decision?.isApproved && call === this.run.steps.calls[0]) input = await asShown(tool, input, decision.call);
      else if (await this.needsApproval(tool, input, call.part, messages)) return await this.hold(call, input);
    } catch (error) {
      return refuse(`The input is not valid: ${excerpt(messageOf(error), 2000)}`);
    }
    await this.execute(call, tool, input, { messages }).catch((error: unknown) => {
      if (!call.result) throw error;
    });
    await this.run.steps.save();
  }

  execute(call: Call, tool: Tool, input: unknown, given: Omit<ToolOptions, "toolCallId">): Promise<unknown> {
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
      output = await keepingState(this.run, () => lastValueOf(tool.execute!(input, options)));
    } catch (error) {
      // A tool that was aborted has not finished, and nobody knows how far it got.
      if (!cancellation.reason && !given.abortSignal?.aborted) await this.finish(call, this.errorResult(call, error));
      throw error;
    }
    await this.finish(
      call,
      tool.toModelOutput ? await this.#shaped(call, tool, input, output) : valueResult(call.part, output),
    );
    return output;
  }

  async #shaped(call: Call, tool: Tool, input: unknown, output: unknown): Promise<ToolResult> {
    try {
      const shaped = (await tool.toModelOutput({ toolCallId: call.part.id, input, output })) as SdkOutput;
      return await sdkResult(call.part, shaped, this.agentTurn.files);
    } catch (error) {
      return this.errorResult(call, `The tool ran, but its result could not be read: ${messageOf(error)}`);
    }
  }

  errorResult({ part }: Call, error: unknown): ToolResult {
    return valueResult(part, this.services.secrets.redact(messageOf(error)), true);
  }

  finish(call: Call, result: ToolResult): Promise<void> {
    this.run.steps.addResult(call, result);
    return this.run.steps.save();
  }

  toolNamed(name: string): Tool | undefined {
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

/** A tool may yield results as it goes. The last one counts. */
async function lastValueOf(returned: unknown): Promise<unknown> {
  if (typeof returned !== "object" || returned === null || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>);
  return last;
}
