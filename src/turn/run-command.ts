import { words } from "../commands/messages/index.ts";
import type { Registry } from "../commands/registry.ts";
import { notice } from "../delivery/delivery.ts";
import { type InterruptionNeeds, interruptEarlierTurns } from "./interruption.ts";
import type { Handler, Run } from "./run.ts";

export function runCommand(registry: Registry): Handler<keyof InterruptionNeeds> {
  async function replyTo(run: Run, services: InterruptionNeeds): Promise<string | void> {
    const { name, args } = run.job.command!;
    const command = registry.get(name);
    if (!command) return run.language.say(words("gone", { name }));
    const refusal = registry.refusal({ command, args }, run.caller);
    if (refusal) return refusal;
    // Only now has everything that could refuse it let it pass.
    if (run.job.timing === "interrupt") await interruptEarlierTurns(run, services);
    run.timeLimit.start();
    return registry.run({ command, args }, run);
  }

  return async (run, next, services) => {
    if (!run.job.command) return next();
    const reply = await replyTo(run, services);
    const text = [run.interrupted, reply].filter(Boolean).join(" ");
    run.interrupted = undefined;
    if (text) run.replies.sendHome(notice(text));
  };
}
