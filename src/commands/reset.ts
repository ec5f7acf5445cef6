import type { Models } from "../agent/models.ts";
import type { Exchange } from "../turn/exchange.ts";
import { modelRefusal, overrideFor } from "./choose-model.ts";
import type { Command } from "./command.ts";
import { firstWord } from "./parse.ts";

export const newSession: Command = {
  name: "new",
  description: "Start a fresh session, on the default model or the one you name",
  usage: "[model] [text]",
  choices: "models",
  timing: "interrupt",
  refusal(caller, args) {
    const { modelName } = splitArgs(caller.services.models, args);
    return modelName ? modelRefusal(caller, modelName) : undefined;
  },
  async run(exchange, args) {
    const { models } = exchange.services;
    const { modelName, prompt } = splitArgs(models, args);
    const model = modelName ? models.find(modelName) : undefined;
    await exchange.session.rollOver("new", model ? overrideFor(model) : {});
    return begin(exchange, `New session on ${(model ?? models.primary).ref}.`, prompt);
  },
};

export const reset: Command = {
  name: "reset",
  description: "Start a fresh session with the same settings",
  usage: "[text]",
  timing: "interrupt",
  async run(exchange, args) {
    await exchange.session.rollOver("reset");
    return begin(exchange, `New session, still on ${exchange.services.models.of(exchange.session.row).ref}.`, args);
  },
};

export const stop: Command = {
  name: "stop",
  description: "Stop the running turn and cancel waiting messages",
  timing: "interrupt",
  run: ({ interrupted }) => (interrupted ? undefined : "Nothing is running."),
};

/** A lone word, or a slip for a model's name, is meant as a model: it must not become a prompt and cost the session. */
function splitArgs(models: Models, args: string): { modelName?: string; prompt: string } {
  const [word, rest] = firstWord(args);
  return word && (!rest || models.find(word) || models.nearMiss(word))
    ? { modelName: word, prompt: rest }
    : { prompt: args };
}

/** Turns the job into an ordinary message, in the same commit as the reset, so that a replay cannot reset again. */
async function begin(exchange: Exchange, reply: string, prompt: string): Promise<string> {
  const { job, envelope, updatedItem } = exchange;
  if (prompt || envelope.attachments?.length) {
    const body = { ...job, envelope: { ...envelope, text: prompt }, timing: "turn", command: undefined, attempts: 0 };
    exchange.staged.enqueue.push({ ...updatedItem, body });
  }
  const [previous] = await exchange.session.archives();
  return previous ? `${reply} /resume goes back.` : reply;
}
