import { z } from "zod";
import { joined, lines, type Phrase, sentences } from "../language/phrase.ts";
import type { Caller } from "../inbox/caller.ts";
import { type AccessNeeds, mayUse } from "./access.ts";
import { typed } from "./answer.ts";
import { usageLine } from "./arguments.ts";
import type { AnyCommand, Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { commandName } from "./parse.ts";

const GROUPS = ["History", "Settings", "Accounts"] as const;
// So few fit on a phone's screen with a line each.
const MAX_UNGROUPED = 10;

const helpArgs = z.object({ command: z.string().optional() });

export function helpCommand(listed: (toOwner: boolean) => AnyCommand[]): Command<keyof AccessNeeds, typeof helpArgs> {
  return {
    name: "help",
    description: words("aboutHelp"),
    args: helpArgs,
    argNames: { command: words("nameCommand") },
    timing: "immediate",
    needsNoSession: true,
    isPrivate: true,
    run({ caller }, { command: asked }, services) {
      const usable = listed(caller.isOwner).filter(
        (command) => command.name !== "help" && mayUse(services, caller, command),
      );
      const one = asked && usable.find(({ name }) => name === commandName(asked));
      if (one) return lines(usageLine(one), one.description);
      if (usable.length === 0) return words("greeting");
      if (usable.length <= MAX_UNGROUPED) return lines(words("helpIntro"), ...usable.map(explained));
      const groups = GROUPS.map((group) => {
        const names = usable.filter((command) => command.group === group).map(({ name }) => typed(name));
        return names.length > 0 && words(`help${group}`, { commands: joined(" ", names) });
      });
      const main = lines(words("helpIntro"), ...usable.filter(({ group }) => !group).map(explained));
      return joined("\n\n", [main, groups.some(Boolean) && lines(...groups), words("helpMore")]);
    },
  };
}

function explained(command: AnyCommand): Phrase {
  return joined(" – ", [usageLine(command), command.description]);
}

export function helpHint(services: AccessNeeds, caller: Caller): Phrase | false {
  return mayUse(services, caller, { name: "help" }) && words("helpHint");
}

/** Telegram sends it when someone opens the chat, with the payload of the link that they followed. */
export const start: Command<keyof AccessNeeds> = {
  name: "start",
  description: words("aboutStart"),
  hidden: true,
  timing: "immediate",
  needsNoSession: true,
  isPrivate: true,
  run: ({ caller }, _payload, services) => sentences(words("greeting"), helpHint(services, caller)),
};
