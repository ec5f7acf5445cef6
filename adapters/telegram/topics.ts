import type { Message } from "grammy/types";

// Telegram refuses the General topic's own id: it is reached by naming no topic.
const GENERAL = "1";
// A channel's direct messages are one chat with a private topic for each person, sent to by another parameter.
const DIRECT = "direct-";

export function topicOf(message: Partial<Message>): string | undefined {
  if (message.direct_messages_topic) return DIRECT + message.direct_messages_topic.topic_id;
  // A plain chain of replies has a thread id too.
  const topicId = message.is_topic_message ? message.message_thread_id?.toString() : undefined;
  return topicId === GENERAL ? undefined : topicId;
}

export function topicParameters(topicId: string | undefined): {
  message_thread_id?: number;
  direct_messages_topic_id?: number;
} {
  if (!topicId || topicId === GENERAL) return {};
  return topicId.startsWith(DIRECT)
    ? { direct_messages_topic_id: Number(topicId.slice(DIRECT.length)) }
    : { message_thread_id: Number(topicId) };
}
