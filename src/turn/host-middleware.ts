import { HawserError } from "../base/errors.ts";
import { type Context, contextOf, type Middleware } from "./context.ts";
import type { Handler } from "./run.ts";

export function hostMiddleware(middleware: readonly Middleware[]): Handler {
  async function dispatch(context: Context, index: number, last: () => Promise<void>): Promise<void> {
    const current = middleware[index];
    if (!current) return last();
    let rest: Promise<void> | undefined;
    let hasEnded = false;
    await current(context, () => {
      if (rest) throw new HawserError("bad-input", "A middleware called next() twice.");
      rest = dispatch(context, index + 1, last);
      const noteEnd = (): boolean => (hasEnded = true);
      rest.then(noteEnd, noteEnd);
      return rest;
    });
    // A middleware that forgot to await next() must not cost the user their answer.
    if (!hasEnded) await rest;
  }

  return async (run, next) => {
    // Nothing from someone who is not admitted reaches the host.
    if (middleware.length === 0 || run.job.guest) return next();
    run.timeLimit.start();
    try {
      await dispatch(contextOf(run), 0, () => {
        run.cancellation.throwIfCancelled();
        return next();
      });
    } catch (error) {
      // A middleware may throw while the agent that it started is still working.
      if (run.agentTurn?.isRunning) run.cancellation.cancel(error as Error);
      throw error;
    }
  };
}
