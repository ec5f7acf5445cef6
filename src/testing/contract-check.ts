export interface ContractCheck {
  name: string;
  /** Give it the test runner's context, whose `skip` it calls if the check cannot run. Without one it prints a warning. */
  run: (...context: unknown[]) => Promise<void>;
}

/** `attempt` returns what the check lacks, if it could not run. It then counts as skipped, never as passed. */
export function contractCheck(name: string, attempt: () => Promise<string | undefined>): ContractCheck {
  return {
    name,
    // Jest and Mocha would take a declared parameter for a `done` callback. Mocha's context is `this`.
    async run(this: unknown, ...context: unknown[]) {
      const missing = await attempt();
      if (!missing) return;
      const runner = [...context, this].find(canSkip);
      if (runner) runner.skip(`needs ${missing}`);
      else console.warn(`SKIPPED, not passed: "${name}" needs ${missing}.`);
    },
  };
}

function canSkip(context: unknown): context is { skip(reason: string): void } {
  return typeof (context as { skip?: unknown } | undefined)?.skip === "function";
}
