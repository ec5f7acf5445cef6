// One bot's policy keys. Hawser's defaults are wider in places, so each is written out.
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { type ChannelPolicy, channelOptionsSchema } from "../config/channel-schema.ts";
import { isObject } from "../store/files/json.ts";
import type { BotSettings } from "./bots.ts";
import { EVERYONE, idOf, type Platform, usersIn } from "./ids.ts";
import { closest, type Room, ROOMS_ON } from "./rooms.ts";
import { definedIn, type Setting } from "./setting.ts";
import type { Source } from "./source.ts";

export interface Access {
  policy: Required<Pick<ChannelPolicy, "dmPolicy" | "allowFrom" | "groupPolicy" | "groups">>;
  /** The ids that were approved by a pairing code. */
  paired: string[];
  /** Its `allowFrom` has people whose ids are not known, such as user names. */
  hasUnknownPeople: boolean;
}

type RoomConfig = Access["policy"]["groups"][string];

const ROOM_LISTS = ["groups", "guilds", "channels"];
const roomFields = channelOptionsSchema.shape.groups.unwrap().valueType.shape;

export function accessOf(source: Source, bot: BotSettings): Access {
  const users = (list: Setting): string[] => usersIn(list, bot.platform, source.config.get("accessGroups"));
  const allowFrom = allowListOf(bot);
  const { dmPolicy, named, paired } = directAccess(source, bot, users(allowFrom));

  const groupPolicy = choice(
    bot.get("groupPolicy").or(source.config.get("channels", "defaults", "groupPolicy")),
    ["allowlist", "open", "disabled"],
    "disabled",
  );
  const rooms = ROOMS_ON[bot.platform]({ ...bot, users, allowFrom, isOpen: groupPolicy === "open" });
  const misshapen = ROOM_LISTS.map((key) => bot.get(key)).find((list) => list.exists && !isObject(list.value));
  misshapen?.note("expected an object with an entry for each room, so no room is answered");
  const hasRooms =
    groupPolicy !== "disabled" && !misshapen && [...rooms.values()].some(({ senders }) => senders.length > 0);
  const groups = hasRooms ? [...rooms].map(([id, room]) => [id, roomConfig(source, bot, room)] as const) : [];
  return {
    policy: {
      dmPolicy,
      allowFrom: named,
      groupPolicy: hasRooms ? "allowlist" : "disabled",
      groups: Object.fromEntries(groups),
    },
    paired,
    hasUnknownPeople: allowFrom.items().some((item) => users(item).length === 0),
  };
}

/** If the platform's list names anyone, a bot's `*` does not count. The bot's own names do, or else the platform's list. */
function allowListOf({ own, shared }: BotSettings): Setting {
  const listIn = (settings: Setting): Setting => settings.get("allowFrom").or(settings.get("dm", "allowFrom"));
  const isName = (item: Setting): boolean => item.text() !== EVERYONE;
  const [ours, theirs] = [listIn(own), listIn(shared)];
  if (ours.items().every(isName) || !theirs.items().some(isName)) return ours.or(theirs);
  ours.note("its wildcard does not count, since the platform's allowFrom names people");
  return ours.items().some(isName) ? ours.only(isName) : theirs;
}

function directAccess(
  source: Source,
  bot: BotSettings,
  listed: string[],
): { dmPolicy: Access["policy"]["dmPolicy"]; named: string[]; paired: string[] } {
  const { own, shared } = bot;
  const setting = own.get("dmPolicy").or(own.get("dm", "policy"), shared.get("dmPolicy"), shared.get("dm", "policy"));
  const policy = choice(setting, ["pairing", "allowlist", "open", "disabled"], "disabled");
  // Hawser lets `allowFrom` in even when DMs are disabled.
  if (policy === "disabled" || bot.get("dm", "enabled").isOff) return { dmPolicy: "disabled", named: [], paired: [] };

  const barred = barredIn(bot);
  const isAllowed = (id: string): boolean => id !== EVERYONE && !barred.includes(id) && !barred.includes(EVERYONE);
  const named = listed.filter(isAllowed);
  if (listed.includes(EVERYONE) && barred.length === 0) return { dmPolicy: "open", named, paired: [] };
  if (policy === "open")
    setting.note('OpenClaw opens DMs only with "*" in allowFrom and nobody barred, so this is "allowlist"');
  if (policy !== "pairing") return { dmPolicy: "allowlist", named, paired: [] };
  return { dmPolicy: "pairing", named, paired: pairedWith(source, bot.platform, bot.accountId).filter(isAllowed) };
}

/** The people whose entry under Telegram's `direct` shuts their DM. */
function barredIn(bot: BotSettings): string[] {
  const entries = bot.get("direct").entries();
  return entries.flatMap(([key, entry]) => {
    const id = idOf(bot.platform, "user", key) ?? key;
    const list = entry.get("allowFrom");
    const isUnlisted = list.exists && !usersIn(list, bot.platform).some((each) => each === id || each === EVERYONE);
    const isNarrowed = ![undefined, "open"].includes(entry.get("dmPolicy").word()) && !list.exists;
    return entry.get("enabled").isOff || entry.get("dmPolicy").word() === "disabled" || isUnlisted || isNarrowed
      ? id
      : [];
  });
}

function pairedWith(source: Source, platform: Platform, accountId: string): string[] {
  const names = [`${platform}-${accountId}`, ...(accountId === DEFAULT_ACCOUNT ? [platform] : [])];
  const lists = names.map((name) => source.file(`credentials/${name}-allowFrom.json`).get("allowFrom"));
  return [...new Set(lists.flatMap((list) => usersIn(list, platform)))];
}

function roomConfig(source: Source, { own, shared }: BotSettings, { senders, settings }: Room): RoomConfig {
  const places = [...settings, own, shared, source.config.get("messages", "groupChat")];
  // No list of senders keeps the owner out.
  if (senders.length === 0) return { enabled: false };
  return definedIn({
    allowFrom: senders,
    requireMention: closest(places, "requireMention").as(roomFields.requireMention),
    historyLimit: closest(places, "historyLimit").as(roomFields.historyLimit),
    systemPrompt: closest(places, "systemPrompt").as(roomFields.systemPrompt),
  });
}

/** The first of `choices` is the default. A word that is none of them counts as `safest`. */
function choice<Word extends string>(setting: Setting, choices: Word[], safest: Word): Word {
  if (!setting.exists) return choices[0]!;
  const found = choices.find((each) => each === setting.word());
  return found ?? setting.note(`expected one of ${choices.join(", ")}, so it counts as ${safest}`) ?? safest;
}
