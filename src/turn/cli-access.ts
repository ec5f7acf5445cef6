// A CLI backend or an MCP server can act on the machine that the gateway runs on.
import type { Model } from "../agent/agent.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Needs } from "../services.ts";

export type CliAccessNeeds = Needs<"models" | "config" | "directory" | "channels">;

/** Whether a turn in the session `key` may run on `model`. */
export function mayRunOn(
  services: CliAccessNeeds,
  caller: Pick<Caller, "key" | "isPrivateToOwner">,
  model: Model,
): boolean {
  if (!services.models.isCli(model) || isOpenToAnyone(services, model)) return true;
  return isOwnersOwnTurn(services, caller);
}

export function isOpenToAnyone({ config }: Needs<"config">, model: Model): boolean {
  return config.agents.defaults.cliBackends[model.provider]?.allow === "anyone";
}

/** Only the owner asked, and nobody else writes to the session or reads its answers. */
export function isOwnersOwnTurn(
  services: CliAccessNeeds,
  { key, isPrivateToOwner }: Pick<Caller, "key" | "isPrivateToOwner">,
): boolean {
  return isPrivateToOwner && !isSharedByAllDms(services, key);
}

/** Under `dmScope: "main"`, everyone who is admitted writes in the one session. */
export function isSharedByAllDms(
  { config, directory, channels }: Needs<"config" | "directory" | "channels">,
  key: string,
): boolean {
  if (config.session.dmScope !== "main" || key !== directory.mainKey) return false;
  return directory.admitsOthers(channels.all.filter(({ adapter }) => !adapter.local).map(({ policy }) => policy));
}
