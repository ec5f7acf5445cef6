import { isDeepStrictEqual } from "node:util";
import type { Cancellation } from "../base/cancellation.ts";
import type { ToolCallPart } from "../base/parts.ts";
import type { Call, ToolResult } from "./step-log.ts";

/** The calls of a turn's earlier tries. Each answers one repeat, so that a tool which is meant to run twice still does. */
export class EarlierCalls {
  /** The model is known to have read them, so if it repeats one whose outcome is unknown, it means to. */
  areSeen = false;
  readonly #calls: Call[];

  constructor(
    calls: readonly Call[],
    private readonly cancellation: Cancellation,
  ) {
    this.#calls = [...calls];
  }

  add(call: Call): void {
    this.#calls.push(call);
  }

  /** The result of the earlier call that this one repeats. Undefined if it is a new call. */
  answer({ name, arguments: input }: ToolCallPart): Promise<ToolResult> | undefined {
    const index = this.#calls.findIndex(
      ({ part, result, running }) =>
        part.name === name &&
        !(result?.isUnknown && !running && this.areSeen) &&
        isDeepStrictEqual(part.arguments, input),
    );
    return index < 0 ? undefined : this.#resultOf(this.#calls.splice(index, 1)[0]!);
  }

  /** A tool that ignored the time-out is waited for, since a second run beside it would act twice. */
  async #resultOf(call: Call): Promise<ToolResult> {
    if (call.result!.isUnknown && call.running) await this.cancellation.race(call.running);
    return call.result!;
  }
}
