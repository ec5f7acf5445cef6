import { type Answer, asOffer, contentOf } from "../commands/answer.ts";
import { words } from "../commands/messages/index.ts";
import type { Registry } from "../commands/registry.ts";
import { sentences } from "../language/phrase.ts";
import { type InterruptionNeeds, interruptEarlierTurns } from "./interruption.ts";
import type { Handler, Run } from "./run.ts";

export function runCommand(registry: Registry): Handler<keyof InterruptionNeeds> {
  async function answerTo(run: Run, services: InterruptionNeeds): Promise<Answer | void> {
    const { name, args } = run.job.command!;
    const command = registry.get(name);
    if (!command) return words("gone", { name });
    const checked = registry.check({ command, args }, run.caller);
    if ("refusal" in checked) return checked.refusal;
    // Only now has everything that could refuse it let it pass.
    if (run.job.timing === "interrupt") await interruptEarlierTurns(run, services);
    run.timeLimit.start();
    return checked.run(run);
  }

  return async (run, next, services) => {
    if (!run.job.command) return next();
    const answer = await answerTo(run, services);
    if (!answer) return;
    const { text, choices } = asOffer(answer);
    const offer = registry.offerTo(run.caller, { text: sentences(run.interrupted, text), choices });
    run.interrupted = undefined;
    run.replies.sendHome(await contentOf(offer, run.language, services.channels.get(run.job.envelope.origin)?.adapter));
  };
}
