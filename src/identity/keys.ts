import { HawserError } from "../base/errors.ts";
import type { Origin } from "../channel/envelope.ts";
import { accountOf, foldId } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import { People, type Person } from "./people.ts";

/** Background work whose `chatId` names its session. */
export const SYNTHETIC_CHANNELS: readonly string[] = ["cron", "hook", "subagent", "acp", "node"];

/** The channel of work that belongs to the main session, such as a heartbeat. */
export const SYSTEM_CHANNEL = "system";

/** Words that give a key its shape, so an id may not be mistaken for one. */
export const KEY_WORDS: readonly string[] = ["direct", "group", "channel", "thread", "topic", "heartbeat"];

/** The key of the session that a message from `origin` belongs to. Links made with `/link` are not in the config. */
export function sessionKey(config: Config, origin: Origin, agentId: string = config.agentId): string {
  return resolveKey(config, new People(config), origin, agentId);
}

export function resolveKey(config: Config, people: People, origin: Origin, agentId: string = config.agentId): string {
  const { channel, chatType, chatId, threadId, topicId } = origin;
  if (channel === SYSTEM_CHANNEL) return personKey(config, people.owner, agentId);
  const prefix = `agent:${agentId.toLowerCase()}:`;
  const id = (raw: string): string => escapeId(foldId(channel, raw));
  if (SYNTHETIC_CHANNELS.includes(channel)) return `${prefix}${channel}:${id(chatId)}`;

  if (chatType !== "direct") {
    const room = `${prefix}${escapeId(channel)}:${chatType}:${id(chatId)}`;
    const member = origin.scope ? `:${origin.scope}:${id(origin.peerId)}` : "";
    if (topicId !== undefined) return `${room}:topic:${id(topicId)}${member}`;
    return threadId === undefined || threadId === chatId ? room + member : `${room}:thread:${id(threadId)}${member}`;
  }

  const peer = id(origin.peerId);
  const { dmScope } = config.session;
  const person = dmScope === "main" ? people.owner : people.of(accountOf(origin));
  if (person) return personKey(config, person, agentId);
  if (dmScope === "per-peer") return `${prefix}direct:${people.named(peer) ? disguise(peer) : peer}`;
  const account = dmScope === "per-account-channel-peer" ? `:${escapeId(origin.accountId.toLowerCase())}` : "";
  return `${prefix}${escapeId(channel)}${account}:direct:${peer}`;
}

/** The key of a linked person's DMs. The owner's is the main session. */
export function personKey(config: Config, person: Person, agentId: string = config.agentId): string {
  const { dmScope, mainKey } = config.session;
  const prefix = `agent:${agentId.toLowerCase()}:`;
  if (dmScope === "main" || (dmScope === undefined && person.isOwner)) return prefix + mainKey.toLowerCase();
  // A leading ~ marks a link made in chat. It is escaped in ids, so that none can pass for such a name.
  return `${prefix}direct:${person.name.startsWith("~") ? person.name : escapeId(person.name)}`;
}

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`;

function escapeId(id: string): string {
  if (!id?.trim()) throw new HawserError("bad-input", "A session key cannot be made from an empty id.");
  // oxlint-disable-next-line no-control-regex
  return KEY_WORDS.includes(id) ? disguise(id) : id.replace(/[\x00-\x20%:~A-Z]/g, percent);
}

/** Escapes a character that needs no escaping, to tell an id from the word or name that it equals. */
function disguise(id: string): string {
  return id.charCodeAt(0) < 0x80 ? percent(id) + id.slice(1) : `%${id}`;
}

export function unescapeId(escaped: string): string {
  return escaped.replace(/%([0-9a-f]{2})?/g, (_, hex?: string) => (hex ? String.fromCharCode(parseInt(hex, 16)) : ""));
}
