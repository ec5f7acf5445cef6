import { newId } from "../base/ids.ts";
import type { QueueItem } from "../store/port.ts";
import type { Route } from "./routes.ts";

export interface Reply {
  text: string;
  /** The text is not Markdown. */
  literal?: boolean;
  /** Send the text as a file of this name. */
  fileName?: string;
}

/** A streamed message that is already in a chat. */
export interface Shown extends Route {
  messageId: string;
}

/** A reply in the outbox. */
export interface Delivery extends Reply, Route {
  /** How many of its chunks the platform has taken. */
  sent?: number;
  /** A preview for the first chunk to overwrite. With no text, the preview is removed. */
  replaces?: string;
}

export const OUTBOX_PREFIX = "out:";

/** One lane for each chat, so that its replies keep their order and a slow chat holds up no other. */
export function outboxLane({ to, botId = "" }: Route): string {
  const chat = to.chatType === "direct" ? to.peerId : `${to.chatId}:${to.topicId ?? to.threadId ?? ""}`;
  return `${OUTBOX_PREFIX}${to.channel}:${to.accountId}:${encodeURIComponent(botId)}:${chat}`;
}

export function botOfLane(lane: string): { channel: string; accountId: string; botId: string } {
  const [, channel = "", accountId = "", botId = ""] = lane.split(":", 4);
  return { channel, accountId, botId: decodeURIComponent(botId) };
}

export function outboxItem(route: Route, reply: Reply, replaces?: string): QueueItem<Delivery> {
  const { to, botId, fallback } = route;
  const { text, literal, fileName } = reply;
  return { lane: outboxLane(route), id: newId(), body: { to, botId, fallback, text, literal, fileName, replaces } };
}

export function removal({ to, botId, messageId }: Shown): QueueItem<Delivery> {
  return outboxItem({ to, botId }, { text: "" }, messageId);
}

/** Sends a docked reply to where it would have gone, with a note. */
export function diverted(
  { to, fallback }: Route,
  { text, literal, fileName }: Reply,
  reason: string,
): QueueItem<Delivery> {
  const note = `Could not deliver to your dock on ${to.channel}: ${reason.replace(/\.$/, "")}. /undock keeps replies here.`;
  return outboxItem(fallback!, { text: `${note}\n\n${text}`, literal, fileName });
}
