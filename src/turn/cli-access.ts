// A CLI backend can act on the machine that the gateway runs on.
import type { Model } from "../agent/agent.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Needs } from "../services.ts";

export type CliAccessNeeds = Needs<"models" | "config" | "directory" | "channels">;

/** Whether a turn in the session `key` may run on `model`. */
export function mayRunOn(
  services: CliAccessNeeds,
  { key, isPrivateToOwner }: Pick<Caller, "key" | "isPrivateToOwner">,
  model: Model,
): boolean {
  const { models, config, directory, channels } = services;
  if (!models.isCli(model) || isOpenToAnyone(services, model)) return true;
  const policies = channels.all.filter(({ adapter }) => !adapter.local).map(({ policy }) => policy);
  const isShared = config.session.dmScope === "main" && key === directory.mainKey && directory.admitsOthers(policies);
  return isPrivateToOwner && !isShared;
}

export function isOpenToAnyone({ config }: Needs<"config">, model: Model): boolean {
  return config.agents.defaults.cliBackends[model.provider]?.allow === "anyone";
}
