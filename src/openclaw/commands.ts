import { BUILT_IN } from "../commands/built-in.ts";
import type { Bot } from "./bots.ts";
import { EVERYONE, usersIn } from "./ids.ts";
import { namedBy } from "./people.ts";
import type { Source } from "./source.ts";

/** People need these to be let in at all. */
const FOR_EVERYONE = ["start", "whoami"];

/** OpenClaw has one list of who may use commands, and Hawser has one for each command. */
export function commandsOf({ config }: Source, bots: Bot[]): object | undefined {
  const lists = config.get("commands", "allowFrom");
  const users = bots.map((bot) => {
    const list = lists.get(bot.platform).or(lists.get("*"));
    const ids = list.exists ? usersIn(list, bot.platform, config.get("accessGroups")) : [EVERYONE];
    return { bot, ids: ids.includes(EVERYONE) ? undefined : ids };
  });
  if (users.every(({ ids }) => !ids)) return undefined;
  const accounts = users.flatMap(({ bot, ids = namedBy(bot) }) => ids.map((id) => `${bot.platform}:${id}`));
  const limited = BUILT_IN.filter(({ name, access }) => access !== "owner" && !FOR_EVERYONE.includes(name));
  return { allow: Object.fromEntries(limited.map(({ name }) => [name, [...new Set(accounts)]])) };
}
