import type { Models } from "../agent/models.ts";
import type { CliAccessNeeds } from "../turn/cli-access.ts";
import type { Run } from "../turn/run.ts";
import { modelRefusal, overrideFor } from "./choose-model.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { firstWord } from "./parse.ts";

export const newSession: Command<keyof CliAccessNeeds> = {
  name: "new",
  description: "Start a fresh session, on the default model or the one you name",
  usage: "[model] [text]",
  choices: "models",
  timing: "interrupt",
  changesSession: true,
  refusal(caller, args, services) {
    const { modelName } = splitArgs(services.models, args);
    return modelName ? modelRefusal(caller, modelName, services) : undefined;
  },
  async run(run, args, { models }) {
    const { modelName, prompt } = splitArgs(models, args);
    const model = modelName ? models.find(modelName) : undefined;
    await run.session.rollOver("new", model ? overrideFor(model) : {});
    return begin(run, `New session on ${(model ?? models.primary).ref}.`, prompt);
  },
};

export const reset: Command<"models"> = {
  name: "reset",
  description: "Start a fresh session with the same settings",
  usage: "[text]",
  timing: "interrupt",
  changesSession: true,
  async run(run, args, { models }) {
    await run.session.rollOver("reset");
    return begin(run, `New session, still on ${models.of(run.session.row).ref}.`, args);
  },
};

export const stop: Command = {
  name: "stop",
  description: "Stop the running turn and cancel waiting messages",
  timing: "interrupt",
  run: ({ interrupted, language }) => (interrupted ? undefined : language.say(words("nothingRunning"))),
};

/** A lone word, or a slip for a model's name, is meant as a model: it must not become a prompt and cost the session. */
function splitArgs(models: Models, args: string): { modelName?: string; prompt: string } {
  const [word, rest] = firstWord(args);
  return word && (!rest || models.find(word) || models.nearMiss(word))
    ? { modelName: word, prompt: rest }
    : { prompt: args };
}

/** Turns the job into an ordinary message, in the same commit as the reset, so that a replay cannot reset again. */
async function begin({ job, draft, session }: Run, reply: string, prompt: string): Promise<string> {
  const { envelope } = job;
  if (prompt || envelope.attachments?.length) {
    const body = { ...job, envelope: { ...envelope, text: prompt }, timing: "turn", command: undefined, attempts: 0 };
    draft.changes.enqueue.push({ ...draft.jobItem, body });
  }
  const [previous] = await session.archives();
  return previous ? `${reply} /resume goes back.` : reply;
}
