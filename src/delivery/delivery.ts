import { newId } from "../base/ids.ts";
import { type Button, type Part, textPart } from "../base/parts.ts";
import type { Said } from "../language/phrase.ts";
import type { QueueItem } from "../store/port.ts";
import type { DockFault, Route } from "./routes.ts";

/** What a chat is sent. */
export interface Content {
  parts: Part[];
  /** The text is not Markdown. */
  literal?: boolean;
  /** Send the text as a file of this name. */
  fileName?: string;
  /** The name that the store keeps the bytes of its file parts under. */
  filesOf?: string;
  /** No history holds it, even if an answer there has the same words. */
  isUnrecorded?: boolean;
}

/** A streamed message that is already in a chat. */
export interface Shown extends Route {
  messageId: string;
}

export type DivertCause = DockFault | { platformSaid: string };

/** A reply in the outbox. */
export interface Delivery extends Content, Route {
  /** How many of its chunks the platform had taken when storage format 1 last stored it. */
  sent?: number;
  /** A preview for the first chunk to overwrite. With no text, the preview is removed. */
  replaces?: string;
  /** The host's `onReply` hooks have seen it, so a retry does not call them again. */
  hasPassedHooks?: boolean;
  /** It is a confidential answer, moved to a DM from this place in a room. */
  askedAt?: Route;
  /** The id of the reply that it began as, if it has moved to another chat. */
  firstId?: string;
  /** It could not go to a dock. The note that says so is worded when it is sent. */
  divertedFrom?: { channel: string; cause: DivertCause };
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

/** Words of the gateway's own, which are not read as Markdown. */
export function notice(text: Said, buttons: Button[] = []): Content {
  return {
    parts: buttons.length > 0 ? [textPart(text), { type: "buttons", buttons }] : [textPart(text)],
    literal: true,
  };
}

export function outboxItem(route: Route, content: Content, replaces?: string): QueueItem<Delivery> {
  const { to, botId, fallback } = route;
  return { lane: outboxLane(route), id: newId(), body: { to, botId, fallback, replaces, ...content } };
}

export function removal({ to, botId, messageId }: Shown): QueueItem<Delivery> {
  return outboxItem({ to, botId }, { parts: [] }, messageId);
}

/** Sends a docked reply to where it would have gone, with a note. */
export function diverted(delivery: Route & Content & Partial<Delivery>, cause: DivertCause): QueueItem<Delivery> {
  const { to, fallback, botId: _bot, replaces: _preview, sent: _sent, ...content } = delivery;
  const rest: Omit<Delivery, "to"> = { ...content, divertedFrom: { channel: to.channel, cause } };
  return outboxItem(fallback!, rest);
}

/** A lane's items as deliveries. Storage format 1 held one `text` in place of parts. */
export function asDeliveries(items: readonly QueueItem[]): readonly QueueItem<Delivery>[] {
  const stored = items as readonly QueueItem<Route & Partial<Delivery> & { text?: string | number }>[];
  if (stored.every(({ body }) => body.parts)) return items as readonly QueueItem<Delivery>[];
  return stored.map(({ body: { text = "", parts = [textPart(String(text))], ...delivery }, ...item }) => ({
    ...item,
    body: { ...delivery, parts },
  }));
}
