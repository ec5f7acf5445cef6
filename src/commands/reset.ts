import { withdrawApprovals } from "../approvals/commands.ts";
import { z } from "zod";
import type { Envelope } from "../channel/envelope.ts";
import type { Caller } from "../inbox/caller.ts";
import { type Phrase, sentences } from "../language/phrase.ts";
import type { CliAccessNeeds } from "../turn/cli-access.ts";
import type { Run } from "../turn/run.ts";
import { type AccessNeeds, isEnabled, mayUse } from "./access.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { CHOOSING_A_MODEL, modelNames, modelRefusal, overrideFor } from "./model.ts";
import { firstLatinWord } from "./parse.ts";

const newArgs = z.object({ model: z.string().optional(), text: z.string().default("") });

export const newSession: Command<keyof CliAccessNeeds, typeof newArgs> = {
  name: "new",
  description: words("aboutNew"),
  args: newArgs,
  argNames: { model: words("nameModel"), text: words("nameText") },
  completions: ({ models, config }) => (isEnabled(config, CHOOSING_A_MODEL) ? modelNames(models) : []),
  split: splitModelFromText,
  isAboutSession: true,
  timing: "interrupt",
  changesSession: true,
  refusal: (caller, { model }, services) => (model ? modelRefusal(caller, model, "new", services) : undefined),
  async run(run, { model: name, text }, services) {
    const { models } = services;
    const model = name ? models.find(name) : undefined;
    await run.session.rollOver("new", model ? overrideFor(model) : {});
    return begin(run, services, words("newSession", { model: (model ?? models.primary).ref }), text);
  },
};

const resetArgs = z.object({ text: z.string().default("") });

export const reset: Command<"models" | keyof AccessNeeds, typeof resetArgs> = {
  name: "reset",
  description: words("aboutReset"),
  group: "History",
  args: resetArgs,
  argNames: { text: words("nameText") },
  // Quotation marks in a prompt are part of it.
  split: (text) => ({ text }),
  isAboutSession: true,
  timing: "interrupt",
  changesSession: true,
  async run(run, { text }, services) {
    await run.session.rollOver("reset");
    return begin(run, services, words("newSessionSameModel", { model: services.models.of(run.session.row).ref }), text);
  },
};

export const stop: Command<"store" | "clock"> = {
  name: "stop",
  description: words("aboutStop"),
  isAboutSession: true,
  timing: "interrupt",
  run: (run, _args, services) =>
    withdrawApprovals(run, services) ?? (run.interrupted ? undefined : words("nothingRunning")),
};

/** A lone word that could name a model, or a slip for one, is meant as a model: it must not become a prompt and cost the session. */
function splitModelFromText(
  typed: string,
  caller: Caller,
  services: CliAccessNeeds,
): { model?: string; text?: string } {
  const { models, config } = services;
  const [word, rest] = firstLatinWord(typed);
  if (!word || !isEnabled(config, CHOOSING_A_MODEL)) return { text: typed };
  const couldBeName = (!rest && /^[\w.:/@-]*\w$/.test(word)) || models.nearMiss(word);
  const isModel = models.find(word) || (couldBeName && (caller.inRoom || mayUse(services, caller, CHOOSING_A_MODEL)));
  return isModel ? { model: word, text: rest } : { text: typed };
}

/** Turns the job into an ordinary message, in the same commit as the reset, so that a replay cannot reset again. */
async function begin(run: Run, services: AccessNeeds, reply: Phrase, prompt: string): Promise<Phrase> {
  const { origin, attachments, private: isPrivate } = run.job.envelope;
  if (prompt || attachments?.length)
    goOnAsMessage(run, { text: prompt, origin: isPrivate ? { ...origin, scope: "private" } : origin });
  const [previous] = await run.session.archives();
  return sentences(reply, previous && mayUse(services, run.caller, { name: "resume" }) && words("resumeHint"));
}

export function goOnAsMessage({ job, draft }: Run, changes: Partial<Envelope>, more?: Partial<Run["job"]>): void {
  const body = {
    ...job,
    envelope: { ...job.envelope, ...changes },
    timing: "turn",
    command: undefined,
    attempts: 0,
    ...more,
  };
  draft.changes.enqueue.push({ ...draft.jobItem, body });
}
