// A confidential answer never shows in its room. If the platform cannot show it there to one member, it goes to their DM.
import { textPart } from "../base/parts.ts";
import type { Adapter } from "../channel/adapter.ts";
import type { Address } from "../channel/envelope.ts";
import { type Delivery, notice, outboxItem } from "../delivery/delivery.ts";
import type { Route } from "../delivery/routes.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { words } from "./messages/index.ts";

/** False if everyone in the room would see a confidential answer. An anonymous sender's address is never `isPrivate`. */
export function mayBeSent({ showsPrivately }: Adapter, { isConfidential, isPrivate }: Address): boolean {
  return !isConfidential || Boolean(showsPrivately && isPrivate);
}

/** What takes the place of a confidential answer that its room could not show. */
export async function outOfTheRoom(services: Needs<"languages">, answer: Delivery): Promise<QueueItem<Delivery>> {
  const { to, botId, parts, ...content } = answer;
  const askedAt = { to: { ...to, isConfidential: undefined }, botId };
  if (!to.isPrivate) return noteToRoom(services, askedAt, false);
  const note = await services.languages.at(to).say(words("askedInRoom"));
  const moved: Omit<Delivery, "to"> = { ...content, parts: [textPart(`${note}\n`), ...parts], askedAt };
  const { channel, accountId, peerId } = to;
  return outboxItem({ to: { channel, accountId, chatType: "direct", peerId }, botId }, moved);
}

/** Tells the asker where their answer is. */
export async function noteToRoom(
  { languages }: Needs<"languages">,
  askedAt: Route,
  hasArrived: boolean,
): Promise<QueueItem<Delivery>> {
  const text = await languages.at(askedAt.to).say(words(hasArrived ? "answeredInDm" : "cannotAnswerPrivately"));
  return outboxItem(askedAt, notice(text));
}
