// Telegram's apps send a long text, or a comment with what it forwards, as several messages. They get one `albumId`.
import type { Message, Update } from "grammy/types";
import { LRUCache } from "lru-cache";

// Of 4,096. The apps cut at the last space or line break that fits.
const NEARLY_FULL = 4000;
const TOGETHER_SECONDS = 1;

const groups = new WeakMap<Message, string>();
/** By bot, chat and sender: a text that was cut, whose next part is on its way. */
const cutTexts = new LRUCache<string, { group: string; date: number }>({ max: 1000 });

/** Groups each forward with its neighbours in one poll. A mounted bot is given them one at a time, too late to tell. */
export function groupForwards(updates: readonly Update[]): void {
  if (updates.length < 2 || !updates.some(({ message }) => message?.forward_origin)) return;
  const latest = new Map<string, Message>();
  for (const { message } of updates) {
    if (!message) continue;
    const before = latest.get(writerOf(message));
    latest.set(writerOf(message), message);
    if (!before || !message.forward_origin || message.date - before.date > TOGETHER_SECONDS) continue;
    const group = groups.get(before) ?? before.media_group_id ?? message.media_group_id ?? `split-${before.message_id}`;
    groups.set(before, group).set(message, group);
  }
}

export function albumOf(message: Message, botId: number): string | undefined {
  const known = groups.get(message) ?? message.media_group_id;
  const isCut = !message.forward_origin && (message.text?.length ?? 0) >= NEARLY_FULL;
  if (known || (!isCut && cutTexts.size === 0)) return known;
  const key = `${botId} ${writerOf(message)}`;
  const earlier = cutTexts.get(key);
  const continued = earlier && message.date - earlier.date <= TOGETHER_SECONDS ? earlier.group : undefined;
  cutTexts.delete(key);
  if (!isCut) return continued;
  const group = continued ?? `split-${message.message_id}`;
  cutTexts.set(key, { group, date: message.date });
  return group;
}

function writerOf({ chat, from, is_topic_message, message_thread_id }: Message): string {
  return `${chat.id} ${is_topic_message && message_thread_id} ${from?.id}`;
}
