import { type Settings, THINKING_LEVELS } from "../sessions/row.ts";
import type { CliAccessNeeds } from "../turn/cli-access.ts";
import { modelList, modelRefusal, overrideFor } from "./choose-model.ts";
import { type Command, trustedInRooms } from "./command.ts";

export const model: Command<keyof CliAccessNeeds> = {
  name: "model",
  description: "Show the models, or switch to one and keep the history",
  usage: "[name]",
  choices: "models",
  timing: "queued",
  bareTiming: "immediate",
  refusal: (caller, args, services) => (args ? modelRefusal(caller, args, services) : undefined),
  run({ session }, args, { models }) {
    const chosen = args ? models.find(args) : undefined;
    if (!chosen)
      return `This session is on ${models.of(session.row).ref}. /model <name> switches.\n${modelList(models)}`;
    session.update(overrideFor(chosen));
    return `This session is now on ${chosen.ref}.`;
  },
};

interface Toggle {
  name: string;
  title: string;
  description: string;
  field: keyof Settings;
  values: readonly string[];
}

function toggle({ name, title, description, field, values }: Toggle): Command {
  const usage = values.join("|");
  return {
    name,
    description,
    usage,
    choices: values,
    timing: "queued",
    refusal: (caller, args) =>
      trustedInRooms(caller) ??
      (values.includes(args.toLowerCase()) ? undefined : `Use /${name} ${usage}. /status shows the present setting.`),
    run({ session }, args) {
      session.update({ [field]: args.toLowerCase() });
      return `${title}: ${args.toLowerCase()}.`;
    },
  };
}

const thinkingToggle = toggle({
  name: "think",
  title: "Thinking",
  description: "Set how hard the model thinks",
  field: "thinkingLevel",
  values: THINKING_LEVELS,
});

export const think: Command<"models"> = {
  ...thinkingToggle,
  run({ session }, args, { models }) {
    const level = args.toLowerCase();
    session.update({ thinkingLevel: level });
    const model = models.of(session.row);
    const real = models.describeThinking(model, session.row);
    return real === level ? `Thinking: ${level}.` : `Thinking: ${real}, since ${model.ref} cannot be set to ${level}.`;
  },
};

export const usage = toggle({
  name: "usage",
  title: "Usage line",
  description: "Show token use under each answer",
  field: "responseUsage",
  values: ["on", "off"],
});

const roomActivation = toggle({
  name: "activation",
  title: "Activation",
  description: "In a group: answer mentions only, or every message",
  field: "groupActivation",
  values: ["mention", "always"],
});

export const activation: Command = {
  ...roomActivation,
  refusal: (caller, args) =>
    caller.inRoom
      ? roomActivation.refusal!(caller, args, {})
      : "/activation is for groups. Here I answer every message.",
};
