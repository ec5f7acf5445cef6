// `turn.step`: the host's own code, run once for a message.
import { HawserError } from "../base/errors.ts";
import { MAX_OUTPUT_LENGTH } from "../base/limits.ts";
import type { Json } from "../base/parts.ts";
import { count, excerpt } from "../base/text.ts";
import type { Cancellation } from "../base/cancellation.ts";
import type { Run } from "./run.ts";

type Work<Result> = () => Result | PromiseLike<Result>;

export async function runStep<Result>(
  run: Run,
  cancellation: Cancellation,
  name: string,
  work: Work<Result>,
): Promise<Result> {
  if (typeof name !== "string" || !name || typeof work !== "function")
    throw new HawserError("bad-input", "turn.step takes a name and a function.");
  cancellation.throwIfCancelled();
  const result = await run.steps.once(name, async () => {
    const json = JSON.stringify(await keepingState(run, work)) as string | undefined;
    if (json === undefined || json.length <= MAX_OUTPUT_LENGTH) return json && (JSON.parse(json) as Json);
    throw new HawserError(
      "bad-input",
      `The result of the step "${excerpt(name)}" passes ${count(MAX_OUTPUT_LENGTH)} characters.`,
    );
  });
  // A copy, since the store may keep the value.
  return structuredClone(result) as Result;
}

/** What a step or a tool does to the host's state is stored with its result, since it will not be done again. */
export function keepingState<Result>({ state, steps }: Run, work: Work<Result>): Result | PromiseLike<Result> {
  return state ? state.during(work, (changes) => steps.addStateChanges(changes)) : work();
}
