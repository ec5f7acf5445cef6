// Reads ids as people copy them from a platform or from another bot's config, and refuses those that can never match.
import { closeMatch } from "../base/text.ts";

export type IdKind = "user" | "room";

/** Why a value is refused. */
export interface Fault {
  fault: string;
}

interface Platform {
  /** How the real platform's ids look, and an example of each. */
  user: [RegExp, string];
  room: [RegExp, string];
}

const PLATFORMS = new Map<string, Platform>([
  // Someone who writes in a group's or a channel's name has its negative id, but is never admitted as a person.
  ["telegram", { user: [/^\d+$/, "123456789"], room: [/^-\d+$/, "-1001234567890"] }],
  ["discord", { user: [/^\d+$/, "123456789012345678"], room: [/^\d+$/, "123456789012345678"] }],
  [
    "slack",
    {
      user: [/^([UW][A-Z\d]+|[uw](?=.*\d)[a-z\d]+)$/, "U012AB3CD"],
      room: [/^([CG][A-Z\d]+|[cg](?=.*\d)[a-z\d]+)$/, "C012AB3CD"],
    },
  ],
]);

const LABEL = { user: /^user\s*:\s*/i, room: /^(group|channel)\s*:\s*/i };
const MENTION = { user: /^<@!?(\w+)(?:\|[^>]*)?>$/, room: /^<#(\w+)(?:\|[^>]*)?>$/ };
const ROOM_RECIPIENT = /^(group|channel):(.+?)(:(?:thread|topic):.+)?$/;

export function readChannel(typed: string): string | Fault {
  const channel = typed.trim().toLowerCase();
  if (channel === "tg") return "telegram";
  if (!/^[a-z][a-z0-9]*$/.test(channel)) return { fault: 'expected the name of a channel, such as "telegram"' };
  // A host's own adapter may have any name, "slack2" included, so only a slip is refused.
  const meant = closeMatch(channel, [...PLATFORMS.keys()]);
  if (!meant || channel.includes(meant)) return channel;
  return { fault: `there is no channel "${channel}". Did you mean "${meant}"?` };
}

/** The bare id, or `*`. Ids of other platforms are left alone: on Matrix they do start with `@`. */
export function readId(channel: string, kind: IdKind, typed: string): string | Fault {
  if (!PLATFORMS.has(channel)) return typed;
  const id = typed
    .trim()
    .replace(/^(\w+)\s*:\s*/, (prefix, name: string) => (readChannel(name) === channel ? "" : prefix))
    .replace(LABEL[kind], "")
    .replace(MENTION[kind], "$1");
  // Names such as "alice" pass here, since the fake channels of hawser/testing use them as ids.
  return /^(\*|[\p{L}\p{N}_.-]+)$/u.test(id) ? id : notAnId(channel, kind, typed);
}

/** `channel:id` of one person. */
export function readPerson(channel: string, typed: string): string | Fault {
  const id = readId(channel, "user", typed);
  if (id === "*") return { fault: "this names one person, so it cannot be a wildcard" };
  return typeof id === "string" ? `${channel}:${id}` : id;
}

/** `channel:id` of a person, or of a room with any thread or topic. */
export function readRecipient(channel: string, typed: string): string | Fault {
  const [, type, room, within = ""] = ROOM_RECIPIENT.exec(typed.replace(MENTION.room, "channel:$1")) ?? [];
  if (!room) return readPerson(channel, typed);
  const id = readId(channel, "room", room);
  return typeof id === "string" ? `${channel}:${type}:${id}${within}` : id;
}

/** Why the real platform would never send this id, if there is a reason. */
export function faultOnRealPlatform(channel: string, kind: IdKind, id: string): Fault | undefined {
  const shape = PLATFORMS.get(channel)?.[kind][0];
  return !shape || id === "*" || shape.test(id) ? undefined : notAnId(channel, kind, id);
}

function notAnId(channel: string, kind: IdKind, typed: string): Fault {
  const [, example] = PLATFORMS.get(channel)![kind];
  return {
    fault:
      `"${typed.slice(0, 100)}" can never match. Expected one ${kind}'s id on ${channel}, such as "${example}", ` +
      "not a name or a link. /whoami shows it",
  };
}
