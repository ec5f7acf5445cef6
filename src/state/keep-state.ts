import { Slots } from "../inbox/slots.ts";
import type { Conclusion } from "../turn/commit.ts";
import type { Handler } from "../turn/run.ts";
import { holderOf } from "./person-states.ts";
import { RunState, type StateNeeds } from "./run-state.ts";
import type { StateSchemas } from "./schemas.ts";

/** One person's turns that conflicted run again one at a time, up to their commits, or all but one would conflict again. */
export function queueReruns(): Handler<"directory"> {
  const reruns = new Slots(Infinity, 1);
  return ({ setbacks, job, caller, cancellation }, next, { directory }) =>
    setbacks > 0 && job.timing === "turn"
      ? reruns.hold(holderOf(directory.people, caller.account), cancellation, next)
      : next();
}

/** Gives a run the host's state, and fails the run if it leaves a state that cannot be stored. */
export function provideState(schemas: StateSchemas): Handler<keyof StateNeeds> {
  return (run, next, services) => {
    const state = (run.state = new RunState(run, services, schemas));
    return next().then(() => state.check());
  };
}

export const keepState: Conclusion = ({ state }, hasFailed) => (hasFailed ? undefined : state?.keep());
