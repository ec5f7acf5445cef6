// Who may use which command. Every way of sending one ends here, under the command's one name.
import { foldAccount } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import type { Access, AnyCommand } from "./command.ts";
import { words } from "./messages/index.ts";

export type AccessNeeds = Needs<"config" | "directory">;

type Named = Pick<AnyCommand, "name" | "access" | "place" | "isAlwaysEnabled">;

export function isEnabled({ commands: { enabled } }: Config, { name, isAlwaysEnabled = false }: Named): boolean {
  return isAlwaysEnabled || !enabled || enabled.includes(name);
}

export function ruleFor(
  { commands: { allow } }: Config,
  { name, access = "anyone" }: Named,
): Access | "admitted" | string[] {
  return Object.hasOwn(allow, name) ? allow[name]! : access;
}

/** Why the caller may not use this command here, if there is a reason. */
export function accessRefusal({ config, directory }: AccessNeeds, caller: Caller, command: Named): Phrase | undefined {
  const { name, place } = command;
  if (place === "direct" && caller.inRoom) return words("directOnly");
  if (place === "room" && !caller.inRoom) return words("roomOnly", { name });
  const rule = ruleFor(config, command);
  if (rule === "anyone" || caller.isOwner) return undefined;
  if (rule === "owner") return words("ownerOnly", { name });
  if (rule === "admitted") return caller.isTrusted ? undefined : words("admittedOnly", { name });
  if (rule === "trustedInRooms") return caller.isTrusted || !caller.inRoom ? undefined : words("trustedInRooms");
  const accounts = [caller.account, ...(directory.people.of(caller.account)?.accounts ?? [])].map(foldAccount);
  return rule.some((account) => accounts.includes(foldAccount(account))) ? undefined : words("listedOnly", { name });
}

/** So that a reply points only to commands that its reader has. */
export function mayUse(services: AccessNeeds, caller: Caller, command: Named): boolean {
  return isEnabled(services.config, command) && !accessRefusal(services, caller, command);
}

/** What to type in a thread, where the platform keeps a leading slash for itself. */
export function threadHint({ config }: Needs<"config">, { name }: Named): Phrase {
  const prefix = config.commands.prefixes.find((each) => !each.startsWith("/"));
  return prefix ? words("needsThread", { command: prefix + name }) : words("needsThreadAndMention", { name });
}
