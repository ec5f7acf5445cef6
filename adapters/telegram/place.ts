import type { Message } from "grammy/types";
import type { Incoming } from "../../src/channel/index.ts";
import { topicOf } from "./topics.ts";

export const CHAT_TYPES = { private: "direct", group: "group", supergroup: "group", channel: "channel" } as const;

/** Messages and presses share it, so both reach the same session. */
export function placeOf(message: Message, peerId: string): Pick<Incoming, "origin" | "chatName" | "topicName"> {
  const { chat } = message;
  return {
    origin: { chatType: CHAT_TYPES[chat.type], peerId, chatId: String(chat.id), topicId: topicOf(message) },
    chatName: chat.title,
    // Unless it replies to something else, a message in a topic replies to the one that opened and named it.
    topicName: message.reply_to_message?.forum_topic_created?.name,
  };
}
