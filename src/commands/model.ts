import { z } from "zod";
import type { Model } from "../agent/agent.ts";
import type { Models } from "../agent/models.ts";
import { excerpt } from "../base/text.ts";
import type { Caller } from "../inbox/caller.ts";
import { lines, type Phrase, sentences, verbatim } from "../language/phrase.ts";
import type { Settings } from "../sessions/row.ts";
import { type CliAccessNeeds, mayRunOn } from "../turn/cli-access.ts";
import { accessRefusal } from "./access.ts";
import { type Answer, bullet, type Offer } from "./answer.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

/** The right to choose a model, by `/model` or by `/new`. Anyone may see the list. */
export const CHOOSING_A_MODEL = { name: "model", access: "trustedInRooms" } as const;

const args = z.object({ model: z.string().transform(narrow).optional() });

export const model: Command<keyof CliAccessNeeds, typeof args> = {
  name: "model",
  description: words("aboutModel"),
  group: "Settings",
  isUseful: ({ models }) => models.all().length > 1,
  args,
  argNames: { model: words("nameModel") },
  completions: ({ models }) => modelNames(models),
  isAboutSession: true,
  timing: "queued",
  bareTiming: "immediate",
  refusal: (caller, { model: name }, services) => (name ? modelRefusal(caller, name, "model", services) : undefined),
  run({ session, caller }, { model: name }, services) {
    const { models } = services;
    const chosen = name && models.find(name);
    if (!chosen)
      return withModels(words("modelInUse", { model: models.of(session.row).ref }), "model", caller, services);
    session.update(overrideFor(chosen));
    return words("modelChosen", { model: chosen.ref });
  },
};

export function modelNames(models: Models): string[] {
  return models.all().flatMap(({ ref, alias }) => (alias ? [alias, ref] : [ref]));
}

export function modelTitle({ ref, alias }: Model): string {
  return alias ? `${ref} (${alias})` : ref;
}

/** Why the caller cannot have the model called `name`, if there is a reason. The buttons send `command` again. */
export function modelRefusal(
  caller: Caller,
  name: string,
  command: string,
  services: CliAccessNeeds,
): Answer | undefined {
  const { models } = services;
  const wanted = models.find(name);
  if (wanted) {
    const isOutOfReach = !mayRunOn(services, caller, wanted);
    return (
      accessRefusal(services, caller, CHOOSING_A_MODEL) ??
      (isOutOfReach ? words("cliOwnerOnly", { model: wanted.ref }) : undefined)
    );
  }
  const guess = models.nearMiss(name);
  const heading = sentences(words("noSuchModel", { name: excerpt(name) }), guess && words("didYouMean", { guess }));
  return withModels(heading, command, caller, services);
}

function withModels(heading: Phrase, command: string, caller: Caller, services: CliAccessNeeds): Offer {
  const { models } = services;
  const titleOf = (each: Model): Phrase =>
    each === models.primary ? words("defaultModel", { model: modelTitle(each) }) : verbatim(modelTitle(each));
  const mayChoose = !accessRefusal(services, caller, CHOOSING_A_MODEL);
  return {
    text: lines(heading, words("models"), ...models.all().map((each) => bullet(titleOf(each)))),
    choices: models
      .all()
      .filter((each) => mayChoose && mayRunOn(services, caller, each))
      // An alias may be given to another model later, so a button has the full name.
      .map(({ ref, alias }) => ({ label: verbatim(alias ?? ref), command, args: ref })),
  };
}

export function overrideFor({ provider, id }: Model): Settings {
  return { providerOverride: provider, modelOverride: id };
}
