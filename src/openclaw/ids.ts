// Ids as OpenClaw takes them. What cannot be matched by id is left out, which can only admit fewer people.
import { faultOnRealPlatform, type IdKind, readChannel, readId } from "../config/platform-ids.ts";
import { hasVariable, type Setting } from "./setting.ts";

export const PLATFORMS = ["telegram", "discord", "slack"] as const;
export type Platform = (typeof PLATFORMS)[number];

export const EVERYONE = "*";

export function platformNamed(name = ""): Platform | undefined {
  return PLATFORMS.find((platform) => platform === readChannel(name));
}

export function idOf(platform: Platform, kind: IdKind, typed: string): string | undefined {
  if (hasVariable(typed)) return typed;
  const id = readId(platform, kind, typed);
  if (typeof id !== "string" || faultOnRealPlatform(platform, kind, id)) return undefined;
  return platform === "slack" ? id.toUpperCase() : id;
}

/** User ids, or `*`. `groups` is the config's `accessGroups`. */
export function usersIn(list: Setting, platform: Platform, groups?: Setting): string[] {
  const ids = list.items().flatMap((item) => {
    if (typeof item.value === "number" && !Number.isSafeInteger(item.value))
      return item.note("this id is not in quotes, and has lost digits") ?? [];
    const typed = item.text() ?? "";
    const group = typed.startsWith("accessGroup:") && groups?.get(typed.slice("accessGroup:".length));
    if (group && group.get("type").text() === "message.senders")
      return [platform, "*"]
        .flatMap((key) => usersIn(group.get("members", key), platform))
        .filter((id) => id !== EVERYONE);
    const id = idOf(platform, "user", typed);
    // OpenClaw takes no Telegram group for a sender.
    return id && !id.startsWith("-") ? id : (item.note(`"${typed}" is not a user's id. /whoami shows it`) ?? []);
  });
  return [...new Set(ids)];
}

/** Those who are in every list. */
export function inAll(lists: string[][]): string[] {
  const [first, ...rest] = lists.filter((list) => !list.includes(EVERYONE));
  return first ? first.filter((id) => rest.every((list) => list.includes(id))) : [EVERYONE];
}

/** `channel:id` of one person. Undefined for a name, a wildcard or a platform that Hawser lacks. */
export function accountIn(typed: string, assumed?: Platform): string | undefined {
  const [, prefix, rest = typed] = /^([a-z]+)\s*:(.*)$/i.exec(typed) ?? [];
  const platform = prefix ? platformNamed(prefix) : assumed;
  const id = platform && idOf(platform, "user", rest.trim());
  return id && id !== EVERYONE ? `${platform}:${id}` : undefined;
}
