// A job that has run before goes on from its stored steps, or is given up.
import { MAX_ATTEMPTS } from "../base/limits.ts";
import { ChatError } from "../language/chat-error.ts";
import type { Needs } from "../services.ts";
import type { Middleware } from "./context.ts";
import { modelOf } from "./fit-window.ts";
import { words } from "./messages/index.ts";
import { questionOf } from "./request.ts";
import type { Handler, Run } from "./run.ts";
import { takeBackRetried } from "./take-back.ts";

type RecoveryNeeds = Needs<"store" | "directory" | "models">;

export function recoverSteps(middleware: readonly Middleware[]): Handler<keyof RecoveryNeeds> {
  return (run, next, services) =>
    run.job.attempts === 1 ? next() : recover(run, services, middleware.length > 0).then(next);
}

export function wasCutShort({ job, setbacks }: Run): boolean {
  return job.attempts - setbacks > 1;
}

/** If this attempt is cut short too, the job is given up. */
export function isLastAttempt({ job, setbacks }: Run): boolean {
  return job.attempts - setbacks === MAX_ATTEMPTS;
}

async function recover(run: Run, services: RecoveryNeeds, hasMiddleware: boolean): Promise<void> {
  const { job, steps, spending, caller, setbacks, session } = run;
  const { store, directory } = services;
  const isGivenUp = job.attempts - setbacks > MAX_ATTEMPTS;
  await steps.load(store);
  if (isGivenUp) steps.useSpare();
  for (const { message } of steps.lines)
    if (message.usage) spending.add({ inputTokens: message.usage.input, outputTokens: message.usage.output });
  if (!steps.mayBeReadBy(directory, caller)) {
    steps.forget();
    throw new ChatError(words("accountsChanged"), "The sender's accounts changed after the turn had begun to act.");
  }
  if (steps.question) await takeBackRetried(session, job, store);
  if (!isGivenUp) return;

  const isNewMessage = !job.command && !job.guest && !job.retry && !job.decision;
  // Middleware might have refused or redacted it, so with any, it must not be kept as it was written.
  if (!steps.question && !hasMiddleware && isNewMessage)
    steps.begin(questionOf(run, modelOf(run, services)), directory, caller);
  throw new ChatError(words("givenUp", { count: MAX_ATTEMPTS }), `It was cut short ${MAX_ATTEMPTS} times.`);
}
