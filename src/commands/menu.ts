// What a platform's own command menu shows. Everyone reads the same one, so it holds what the ordinary reader can use.
import { cut } from "../base/text.ts";
import type { MenuCommand, MenuWords } from "../channel/adapter.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import type { Policy } from "../identity/policy.ts";
import type { Language } from "../language/language.ts";
import { joined } from "../language/phrase.ts";
import type { Services } from "../services.ts";
import { ruleFor } from "./access.ts";
import { fieldsOf, usageOf } from "./arguments.ts";
import { channelName } from "./channel-name.ts";
import type { AnyCommand } from "./command.ts";
import { DOCK_PREFIX } from "./dock.ts";
import { words } from "./messages/index.ts";
import type { Registry } from "./registry.ts";

const MAX_DESCRIPTION_LENGTH = 100;

export async function menuFor(services: Services, registry: Registry, policy: Policy): Promise<MenuCommand[]> {
  // A platform's menu writes a slash, which would then be ordinary text.
  if (!services.config.commands.prefixes.includes("/")) return [];
  const { languages } = services;
  const shown = registry.listed().flatMap((listed) => {
    if (placesOf(services, listed, policy).length === 0) return [];
    return [listed, ...dockShortcuts(services, registry, listed, policy)]
      .map((command) => ({ command, places: placesOf(services, command, policy) }))
      .filter(({ places }) => places.length > 0);
  });
  const entries: MenuCommand[] = [];
  for (const { command, places } of shown) {
    const choices = command.completions?.(services) ?? [...(fieldsOf(command)[0]?.choices.keys() ?? [])];
    const translations: Record<string, MenuWords> = {};
    for (const tag of languages.available) translations[tag] = await wordsOf(command, languages.find(tag)!);
    entries.push({
      name: command.name,
      ...(await wordsOf(command, languages.default)),
      translations,
      choices: choices.length > 0 ? choices : undefined,
      place: places.length === 1 ? places[0] : undefined,
      isPrivate: command.isPrivate,
    });
  }
  return entries;
}

/** The kinds of chat in which everyone whom this bot answers may use the command. */
function placesOf({ config }: Services, command: AnyCommand, policy: Policy): ("direct" | "room")[] {
  const rule = ruleFor(config, command);
  if (rule === "owner" || Array.isArray(rule)) return [];
  const answersStrangers = {
    direct: policy.dmPolicy === "open",
    room: policy.groupPolicy === "open" || [...policy.groups.values()].some((room) => !room.onlyTunes),
  };
  return (["direct", "room"] as const).filter((place) => {
    const needsTrust = rule === "admitted" || (rule === "trustedInRooms" && place === "room");
    return (command.place ?? place) === place && !(needsTrust && answersStrangers[place]);
  });
}

/** A `/dock-<channel>` for each other chat app. */
function dockShortcuts(
  { channels }: Services,
  registry: Registry,
  command: AnyCommand,
  { channel: own }: Policy,
): AnyCommand[] {
  if (command.name !== "dock") return [];
  return channels
    .names()
    .filter((channel) => channel !== own && !LOCAL_CHANNELS.includes(channel))
    .filter((channel) => registry.match({ name: DOCK_PREFIX + channel, args: "" })?.command === command)
    .map((channel) => ({
      ...command,
      name: DOCK_PREFIX + channel,
      // A message with a value in it would load the message library at every start.
      description: joined(" ", [words("aboutDockOn"), channelName(channel)]),
      args: undefined,
      completions: undefined,
    }));
}

async function wordsOf(command: AnyCommand, language: Language): Promise<MenuWords> {
  const usage = usageOf(command);
  return {
    description: cut(await language.say(command.description), MAX_DESCRIPTION_LENGTH),
    usage: usage && (await language.say(usage)),
  };
}
