import type { Directory } from "../identity/directory.ts";
import { HawserError } from "../base/errors.ts";
import type { Address, ChatType, Envelope } from "../channel/envelope.ts";
import { accountOf, foldId, splitAccount } from "../config/account.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import type { BackgroundTask } from "../inbox/job.ts";
import type { Channels } from "./channels.ts";

export interface Route {
  to: Address;
  /** Only this bot may send it. Absent: whichever holds the account. */
  botId?: string;
  /** Set when `to` is a dock: where the reply would have gone, and goes if the dock fails. */
  fallback?: Route;
}

/** The way back to where a message was written. The last argument says who may see the reply in a room. */
export function originRoute(
  envelope: Envelope,
  botId: string | undefined,
  readers: Pick<Address, "isPrivate" | "isConfidential"> = {},
): Route {
  const { isPrivate, isConfidential } = envelope.private ? { isPrivate: true, isConfidential: true } : readers;
  const { origin, replyHandle, senderKind, messageId } = envelope;
  const attached = messageId && origin.chatType !== "direct" ? { ...origin, replyTo: messageId } : origin;
  const to = replyHandle ? { ...origin, replyHandle } : attached;
  if (!isPrivate || origin.chatType === "direct") return { to, botId };
  return { to: { ...to, ...(!senderKind && { isPrivate }), ...(isConfidential && { isConfidential }) }, botId };
}

/** Redirects a DM to its person's dock, if they have one elsewhere. */
export function followDock(directory: Directory, channels: Channels, route: Route): Route {
  const { channel, chatType, peerId } = route.to;
  const dock = chatType === "direct" && peerId !== undefined && directory.dockOf(accountOf({ channel, peerId }));
  const isDockedHere = dock && dock.channel === channel && foldId(channel, dock.peerId) === foldId(channel, peerId);
  if (!dock || isDockedHere) return route;
  return { to: dock, botId: channels.get(dock)?.adapter.botId, fallback: route };
}

export type DockFault = "notConnected" | "notLinked" | "notAdmitted";

/** Why a docked reply may not go to its dock now, if there is a reason. */
export function dockFault(directory: Directory, channels: Channels, { to, fallback }: Route): DockFault | undefined {
  if (!fallback) return undefined;
  const personAt = ({ channel, peerId = "" }: Address): unknown => directory.people.of(accountOf({ channel, peerId }));
  const connection = channels.get(to);
  if (!connection || connection.state === "failed") return "notConnected";
  if (!personAt(to) || personAt(to) !== personAt(fallback.to)) return "notLinked";
  return directory.admitsDirect(connection.policy, to.peerId!) ? undefined : "notAdmitted";
}

const ROOM = /^(group|channel):(.+?)(?::(thread|topic):(.+))?$/;

/** The address of `channel:<user id>`, or of `channel:group:<id>` or `channel:channel:<id>` with any `:topic:` or `:thread:`. */
export function addressOf(directory: Directory, channels: Channels, recipient: string): Address {
  const { channel, peerId: id } = splitAccount(recipient);
  if (!/^[a-z][a-z0-9]*:\S/.test(recipient)) {
    throw new HawserError(
      "bad-input",
      `Expected a recipient such as "telegram:123", not "${recipient.slice(0, 100)}".`,
    );
  }
  const bots = channels.on(channel).sort(defaultFirst);
  const bot = bots.find(({ policy }) => directory.admitsDirect(policy, id)) ?? bots[0];
  const sender = bot ?? channels.known.filter((known) => known.channel === channel).sort(defaultFirst)[0];
  const accountId = sender?.accountId ?? DEFAULT_ACCOUNT;
  const [, roomType, chatId = id, subKind, subId] = ROOM.exec(id) ?? [];
  const chatType =
    (roomType as ChatType | undefined) ?? channels.get({ channel, accountId })?.adapter.chatTypeOf?.(id) ?? "direct";
  if (chatType === "direct") return { channel, accountId, chatType, peerId: id };
  return { channel, accountId, chatType, chatId, ...(subKind && { [`${subKind}Id`]: subId }) };
}

function defaultFirst(a: { accountId: string }, b: { accountId: string }): number {
  return Number(b.accountId === DEFAULT_ACCOUNT) - Number(a.accountId === DEFAULT_ACCOUNT);
}

/** Where background work reports, before any dock. Undefined if that is nowhere. */
export function taskAddress(
  { directory, channels }: { directory: Directory; channels: Channels },
  task: BackgroundTask,
): Address | undefined {
  const recipient = task.deliver ? (task.to ?? directory.people.owner.accounts[0]) : undefined;
  return task.address ?? (recipient ? addressOf(directory, channels, recipient) : undefined);
}

/** The reverse of `addressOf`, for people to read. */
export function describeAddress({ channel, chatType, peerId, chatId, threadId, topicId }: Address): string {
  if (chatType === "direct") return `${channel}:${peerId}`;
  const within = topicId ? `:topic:${topicId}` : threadId && threadId !== chatId ? `:thread:${threadId}` : "";
  return `${channel}:${chatType}:${chatId}${within}`;
}
