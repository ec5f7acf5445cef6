// Who OpenClaw answers in which room. Where Hawser cannot draw the same line, it draws a tighter one and says so.
import type { BotSettings } from "./bots.ts";
import { EVERYONE, idOf, inAll, type Platform } from "./ids.ts";
import type { Setting } from "./setting.ts";

/** One bot's settings, as far as rooms need them. */
export interface RoomRules extends BotSettings {
  users(list: Setting): string[];
  isOpen: boolean;
  /** The bot's `allowFrom`. */
  allowFrom: Setting;
}

export interface Room {
  senders: string[];
  /** Where its other settings are, closest first. */
  settings: Setting[];
}

/** By room id. `*` is always there, and stands for every room that is not listed. */
export type Rooms = Map<string, Room>;

export const ANY_ROOM = "*";
const NOT_AN_ID = "rooms are matched by id, not by name. /whoami there shows it";

export const ROOMS_ON: Record<Platform, (rules: RoomRules) => Rooms> = {
  telegram: telegramRooms,
  discord: discordRooms,
  slack: slackRooms,
};

function telegramRooms(rules: RoomRules): Rooms {
  const [own, shared] = [rules.own.get("groups"), rules.shared.get("groups")];
  const ownRooms = telegramRoomsIn(own, rules);
  if (own.entries().length > 0 || shared.entries().length === 0) return ownRooms;
  const rooms = telegramRoomsIn(shared, rules);
  if (rules.shared.get("accounts").entries().length < 2) return rooms;

  // With several bots, the platform's list always limits the rooms, but only some releases apply its entries.
  shared.note("several bots share it, so each answers there only those whom its groupAllowFrom or groupPolicy lets in");
  const allowed = ownRooms.get(ANY_ROOM)!.senders;
  for (const room of rooms.values()) room.senders = inAll([room.senders, allowed]);
  return rooms;
}

function telegramRoomsIn(groups: Setting, rules: RoomRules): Rooms {
  const listed = [rules.get("groupAllowFrom"), rules.allowFrom].find((list) => list.items().length > 0);

  const sendersIn = (id: string, ...entries: Setting[]): string[] => {
    const policy = closest(entries, "groupPolicy").word();
    const own = closest(entries, "allowFrom");
    if (entries.some(isSwitchedOff) || (policy && policy !== "open" && policy !== "allowlist")) return [];
    if (own.exists) return rules.users(own);
    if (policy ? policy === "open" : rules.isOpen) return [EVERYONE];
    // With no list of senders at all, OpenClaw answers everyone in a group that is listed by its id.
    return listed ? rules.users(listed) : id === ANY_ROOM ? [] : [EVERYONE];
  };

  const takesAnyGroup = groups.entries().length === 0 && (rules.isOpen || rules.get("groupAllowFrom") === listed);
  const anyRoom = groups.get(ANY_ROOM);
  const rooms: Rooms = new Map([
    [ANY_ROOM, { senders: takesAnyGroup ? sendersIn(ANY_ROOM, anyRoom) : [], settings: [] }],
  ]);
  for (const [key, entry] of groups.entries()) {
    const id = idOf("telegram", "room", key) ?? entry.note(NOT_AN_ID);
    if (!id) continue;
    const topics = entry
      .get("topics")
      .entries()
      .map(([, topic]) => sendersIn(id, topic, entry));
    if (topics.length > 0)
      entry
        .get("topics")
        .note("topics share their group's settings, so only those allowed in all of them are answered");
    rooms.set(id, { senders: inAll([sendersIn(id, entry), ...topics]), settings: [entry, anyRoom] });
  }
  return rooms;
}

function discordRooms(rules: RoomRules): Rooms {
  const guilds = rules.get("guilds").entries();
  const sendersIn = (...entries: Setting[]): string[] => {
    const [users, roles] = [closest(entries, "users"), closest(entries, "roles")];
    if (entries.some(isSwitchedOff)) return [];
    if (roles.items().length > 0) roles.note("roles are not matched. List these people's ids in the room's allowFrom");
    return users.items().length + roles.items().length > 0 ? rules.users(users) : [EVERYONE];
  };

  const rooms: Rooms = new Map();
  const anyGuild = rules.get("guilds").get("*");
  /** The lists of the places that no room id names. Hawser cannot tell these apart. */
  const elsewhere = [anyGuild.exists || (rules.isOpen && guilds.length === 0) ? [EVERYONE] : []];
  for (const [guildId, guild] of guilds) {
    const channels = guild.get("channels").entries();
    const anyChannel = guild.get("channels", ANY_ROOM);
    const isWhole = channels.length === 0 || anyChannel.exists;
    elsewhere.push(isWhole ? sendersIn(anyChannel, guild) : []);
    if (isWhole && guildId !== "*")
      guild.note("a whole server cannot be listed. Add the ids of its channels to channels.discord.groups");
    for (const [key, channel] of channels.filter(([name]) => name !== ANY_ROOM)) {
      const senders = sendersIn(channel, guild);
      const id = idOf("discord", "room", key) ?? channel.note(NOT_AN_ID);
      if (id) rooms.set(id, { senders, settings: [channel, guild] });
      else elsewhere.push(senders);
    }
  }
  return rooms.set(ANY_ROOM, { senders: inAll(elsewhere), settings: [anyGuild.get("channels", ANY_ROOM), anyGuild] });
}

function slackRooms(rules: RoomRules): Rooms {
  const channels = rules.get("channels");
  const anyRoom = channels.get(ANY_ROOM);
  const sendersIn = (entry: Setting): string[] => {
    const users = closest([entry, anyRoom], "users");
    const hasSwitch = entry.get("enabled").exists || entry.get("allow").exists;
    if (isSwitchedOff(entry) || (!hasSwitch && isSwitchedOff(anyRoom))) return [];
    return users.items().length > 0 ? rules.users(users) : [EVERYONE];
  };

  const rooms: Rooms = new Map();
  const elsewhere = [rules.isOpen || anyRoom.exists ? sendersIn(anyRoom) : []];
  for (const [key, entry] of channels.entries().filter(([name]) => name !== ANY_ROOM)) {
    const senders = sendersIn(entry);
    const id = idOf("slack", "room", key) ?? entry.note(NOT_AN_ID);
    if (id) rooms.set(id, { senders, settings: [entry, anyRoom] });
    else elsewhere.push(senders);
  }
  return rooms.set(ANY_ROOM, { senders: inAll(elsewhere), settings: [anyRoom] });
}

export function closest(entries: Setting[], key: string): Setting {
  const settings = entries.map((entry) => entry.get(key));
  return settings.find(({ exists }) => exists) ?? settings[0]!;
}

/** `allow` is the older spelling. */
function isSwitchedOff(entry: Setting): boolean {
  const isSwitch = entry.exists && typeof entry.value !== "object";
  return isSwitch ? entry.isOff : entry.get("enabled").isOff || entry.get("allow").isOff;
}
