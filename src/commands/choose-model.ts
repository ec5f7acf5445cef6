import type { Model } from "../agent/agent.ts";
import type { Models } from "../agent/models.ts";
import { excerpt } from "../base/text.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Settings } from "../sessions/row.ts";
import { type CliAccessNeeds, cliRefusal } from "../turn/cli-access.ts";
import { trustedInRooms } from "./command.ts";

export function modelList(models: Models): string {
  const lines = models
    .all()
    .map(
      (model) =>
        `• ${model.ref}${model.alias ? ` (${model.alias})` : ""}${model === models.primary ? " – default" : ""}`,
    );
  return ["Models:", ...lines].join("\n");
}

/** Why the caller cannot have the model called `name`, if there is a reason. */
export function modelRefusal(caller: Caller, name: string, services: CliAccessNeeds): string | undefined {
  const { models } = services;
  const model = models.find(name);
  if (model) return trustedInRooms(caller) ?? cliRefusal(services, caller, model);
  const guess = models.nearMiss(name);
  return `There is no model "${excerpt(name)}", so nothing has changed.${guess ? ` Did you mean ${guess}?` : ""}\n${modelList(models)}`;
}

export function overrideFor({ provider, id }: Model): Settings {
  return { providerOverride: provider, modelOverride: id };
}
