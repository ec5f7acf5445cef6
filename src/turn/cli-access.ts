// A CLI backend can act on the machine that the gateway runs on.
import type { Model } from "../agent/agent.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Needs } from "../services.ts";

export type CliAccessNeeds = Needs<"models" | "config" | "directory" | "channels">;

/** Why a turn in the session `key` may not run on `model`, if there is a reason. */
export function cliRefusal(
  services: CliAccessNeeds,
  { key, isPrivateToOwner }: Pick<Caller, "key" | "isPrivateToOwner">,
  model: Model,
): string | undefined {
  const { models, config, directory, channels } = services;
  if (!models.isCli(model) || isOpenToAnyone(services, model)) return undefined;
  const policies = channels.all.filter(({ adapter }) => !adapter.local).map(({ policy }) => policy);
  const isShared = config.session.dmScope === "main" && key === directory.mainKey && directory.admitsOthers(policies);
  if (isPrivateToOwner && !isShared) return undefined;
  return `${model.ref} can act on the machine this bot runs on, so it answers only the owner, in a session that nobody else shares.`;
}

export function isOpenToAnyone({ config }: Needs<"config">, model: Model): boolean {
  return config.agents.defaults.cliBackends[model.provider]?.allow === "anyone";
}
