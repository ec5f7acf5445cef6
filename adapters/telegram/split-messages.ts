// Telegram's apps send a long text, or a comment with what it forwards, as several messages, and do not mark them.
import type { Message, Update } from "grammy/types";
import { LRUCache } from "lru-cache";
import type { Incoming } from "../../src/channel/index.ts";

type Belonging = Pick<Incoming, "albumId" | "addressed">;

// Of 4,096. The apps cut at a space or a line break, which may be hundreds of characters before the limit.
const NEARLY_FULL = 3700;
const TOGETHER_SECONDS = 1;

const albumIds = new WeakMap<Message, string>();
/** By bot, chat and sender: a text that may have been cut, and so may have a next part. */
const cutTexts = new LRUCache<string, Belonging & { date: number }>({ max: 1000 });

/** Gives the parts that came in one poll one `albumId`. A mounted bot is handed them one at a time, too late to tell. */
export function groupParts(updates: readonly Update[]): void {
  if (updates.length < 2) return;
  const latest = new Map<string, Message>();
  for (const { message } of updates) {
    if (!message?.chat) continue;
    const before = latest.get(writerOf(message));
    latest.set(writerOf(message), message);
    if (!before || !(message.forward_origin || mayBeCut(before)) || !follows(message, before)) continue;
    const id = albumIds.get(before) ?? before.media_group_id ?? message.media_group_id ?? `split-${before.message_id}`;
    albumIds.set(before, id).set(message, id);
  }
}

/**
 * A part that comes in a later poll belongs where the part before it did, so one mention covers a whole paste. A text that
 * comes alone gets no `albumId`, since the gateway would wait for more.
 */
export function belongingOf(message: Message, botId: number, isAddressed: boolean): Belonging {
  const own = { albumId: albumIds.get(message) ?? message.media_group_id, addressed: isAddressed || undefined };
  if (cutTexts.size === 0 && !mayBeCut(message)) return own;
  const key = `${botId} ${writerOf(message)}`;
  const before = cutTexts.get(key);
  const goesOn = before && message.text && follows(message, before);
  const belonging = goesOn ? { albumId: before.albumId, addressed: before.addressed ?? own.addressed } : own;
  if (mayBeCut(message)) cutTexts.set(key, { ...belonging, date: message.date });
  else cutTexts.delete(key);
  return belonging;
}

function mayBeCut({ text = "", forward_origin }: Message): boolean {
  return !forward_origin && text.length >= NEARLY_FULL;
}

function follows(message: Message, before: { date: number }): boolean {
  return message.date - before.date <= TOGETHER_SECONDS;
}

function writerOf({ chat, from, is_topic_message, message_thread_id }: Message): string {
  return `${chat.id} ${is_topic_message && message_thread_id} ${from?.id}`;
}
