// What a turn and a request for a summary share: one call to one model's agent, under the time-out.
import { subAgentId } from "../actions/sub-agent-ids.ts";
import type { Agent, Model, Turn } from "../agent/agent.ts";
import { Cancellation } from "../base/cancellation.ts";
import { SECOND } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import { asModelError } from "../agent/provider/errors.ts";
import { accountOf } from "../config/account.ts";
import { backgroundOrigin, submit } from "../inbox/submit.ts";
import { ChatError } from "../language/chat-error.ts";
import type { Needs } from "../services.ts";
import { words } from "./messages/index.ts";
import type { Run } from "./run.ts";

export type CallNeeds = Needs<"clock" | "config" | "models" | "directory" | "lanes">;

export interface AgentCall {
  agent: Agent;
  cancellation: Cancellation;
  /** When the time-out ends. */
  deadline: number;
}

export async function withAgent<Result>(
  run: Run,
  { clock, config, models }: CallNeeds,
  model: Model,
  work: (call: AgentCall) => Promise<Result>,
): Promise<Result> {
  const agent = await models.agentFor(model);
  run.cancellation.throwIfCancelled();
  const { timeoutSeconds } = config.agents.defaults;
  const cancellation = new Cancellation(run.cancellation);
  const cancelTimer = clock.after(timeoutSeconds * SECOND, () =>
    cancellation.cancel(
      new ChatError(
        words("modelTookTooLong", { model: model.ref, seconds: timeoutSeconds }),
        `${model.ref} did not finish within ${timeoutSeconds} seconds.`,
      ),
    ),
  );
  run.spending.model = model.ref;
  try {
    return await cancellation.race(work({ agent, cancellation, deadline: clock.now() + timeoutSeconds * SECOND }));
  } catch (error) {
    // Whatever the agent still has running must not act beside the fallback.
    cancellation.cancel(new Error("The agent's call has failed."));
    throw asModelError(error, model.ref) ?? error;
  } finally {
    cancelTimer();
  }
}

export function spawner({ session, job, assignment }: Run, services: CallNeeds): Turn["spawn"] {
  return async (text, { model } = {}) => {
    if (job.task?.kind === "subagent")
      throw new HawserError("bad-input", "A sub-agent cannot start sub-agents of its own.");
    if (model && !services.models.find(model)) throw new HawserError("bad-input", `There is no model "${model}".`);
    // Derived from the job, so that a turn that runs again after a crash does not start the same sub-agent twice.
    const uuid = subAgentId(accountOf(job.envelope.origin), `${assignment.item.id} ${model} ${text}`);
    const child = backgroundOrigin("subagent", uuid);
    const parent = { origin: job.envelope.origin, key: job.key, sessionId: session.id };
    await submit(
      services,
      { origin: child, text, task: { kind: "subagent", deliver: false, model, parent } },
      { once: `subagent:${uuid}` },
    );
    return services.directory.keyOf(child);
  };
}
