// Reads a stored key back, for the work that starts from rows rather than from a message.
import { longestMatch } from "../base/text.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { accountOf, foldId, splitAccount } from "../config/account.ts";
import type { Origin } from "../channel/envelope.ts";
import { SYNTHETIC_CHANNELS, unescapeId } from "./keys.ts";
import type { Row } from "../sessions/row.ts";

export type SessionKind = "direct" | "group" | "thread" | "synthetic";

const restOf = (key: string): string[] => key.split(":").slice(2);

export function sessionKind(key: string, row: Pick<Row, "chatType" | "origin">): SessionKind {
  const parts = restOf(key);
  if (parts.length > 1 && parts.at(-1) === "heartbeat") return "synthetic";
  if (parts.length > 1 && SYNTHETIC_CHANNELS.includes(parts[0]!)) return "synthetic";
  if (parts.slice(1, -1).some((part) => part === "thread" || part === "topic")) return "thread";
  const roomWords = [parts[1], row.chatType, row.origin?.chatType];
  return roomWords.includes("group") || roomWords.includes("channel") ? "group" : "direct";
}

export interface PeerKey {
  channel?: string;
  accountId?: string;
  /** A sender's id, or a link's name. */
  peer: string;
}

/** Undefined unless the key is `[<channel>:[<account>:]]direct:<peer>`. */
export function parsePeerKey(key: string): PeerKey | undefined {
  const parts = restOf(key);
  if (parts.at(-2) !== "direct" || parts.length > 4 || SYNTHETIC_CHANNELS.includes(parts[0]!)) return undefined;
  const [channel, accountId] = parts.slice(0, -2).map(unescapeId);
  return { channel, accountId, peer: unescapeId(parts.at(-1)!) };
}

/** Every key of a private session holds this. */
export const PRIVATE_KEY_TRACE = ":private:";

/** Whose private session in a room the key names, as a folded account. Undefined for any other key. */
export function privateMemberOf(key: string): string | undefined {
  const parts = restOf(key);
  if (parts.at(-2) !== "private") return undefined;
  return accountOf({ channel: unescapeId(parts[0]!), peerId: unescapeId(parts.at(-1)!) });
}

/**
 * A piece of an id that every key made from it holds, for `store.rows`. A key may have escaped its first character, its
 * capitals and its signs.
 */
export function traceOf(id: string): string {
  return longestMatch(id.slice(1), /[a-z\d]+/g);
}

/** Whoever last wrote in a peer-keyed DM, by its row or else by its key. */
export function lastSender({ channel, accountId, peer }: PeerKey, row: Row): Origin | undefined {
  const from = row.origin?.from;
  const sender = from?.includes(":") ? splitAccount(from) : { channel: channel ?? row.lastChannel, peerId: peer };
  if (!sender.channel || !sender.peerId.trim()) return undefined;
  return {
    channel: sender.channel,
    accountId: accountId ?? row.origin?.accountId ?? DEFAULT_ACCOUNT,
    chatType: "direct",
    peerId: foldId(sender.channel, sender.peerId),
    chatId: sender.peerId,
  };
}
