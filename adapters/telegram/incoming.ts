import type { Api } from "grammy";
import type { Message, MessageGenerationStopped, Update, UserFromGetMe } from "grammy/types";
import { type ChannelHost, type Incoming, messageOf, type Quote, type Receipt } from "../../src/channel/index.ts";
import { receiveOrSkip } from "../shared/receive.ts";
import { contentOf } from "./content.ts";
import { declineEphemeral } from "./ephemeral.ts";
import { CHAT_TYPES, placeOf } from "./place.ts";
import { handOverPress, isOurPress } from "./presses.ts";
import { authorOf, nameOf, repliedTo } from "./quotes.ts";
import { belongingOf } from "./split-messages.ts";
import { topicOf } from "./topics.ts";

/** Edits are not asked for, since the gateway would ignore them. */
export const WANTED_UPDATES = ["message", "channel_post", "callback_query", "stopped_message_generation"] as const;

/** Resolves once the update is stored, or needs no storing. */
export function handOver(update: Update, api: Api, me: UserFromGetMe, host: ChannelHost): Promise<Receipt> {
  if (isOurPress(update)) return handOverPress(update, api, host);
  const move = moveIn(update);
  if (move) return host.chatMoved(move.from, move.to).then(() => "ignored");
  if (update.message?.ephemeral_message_id !== undefined) return declineEphemeral(update.message, api, host);
  let incoming: Incoming | undefined;
  try {
    incoming = toIncoming(update, me);
  } catch (error) {
    // Left unconfirmed, it would come again for ever, and hold up every update behind it.
    host.log.error(`Telegram's update ${update.update_id} cannot be read, and was skipped: ${messageOf(error)}`);
  }
  return incoming ? receiveOrSkip(host, "Telegram", incoming) : Promise.resolve("ignored");
}

/** A group that becomes a supergroup gets a new id. Both chats announce it. */
export function moveIn({ message }: Update): { from: string; to: string } | undefined {
  if (!message?.migrate_to_chat_id && !message?.migrate_from_chat_id) return undefined;
  const { migrate_from_chat_id: from = message.chat.id, migrate_to_chat_id: to = message.chat.id } = message;
  return { from: String(from), to: String(to) };
}

/** Nothing for a service message, or an update that is not a message. */
function toIncoming(update: Update, me: UserFromGetMe): Incoming | undefined {
  if (update.stopped_message_generation) return fromStop(update.update_id, update.stopped_message_generation);
  const edit = update.edited_message ?? update.edited_channel_post;
  const message: Message | undefined = update.message ?? update.channel_post ?? edit;
  if (!message) return undefined;

  const { text, attachments, mentioned } = contentOf(message, me);
  if (!text && !mentioned && !attachments) return undefined;

  const { chat } = message;
  if (!(chat.type in CHAT_TYPES)) throw new Error(`its chat is of the unknown type "${chat.type}"`);
  const { peerId, senderName, senderKind } = senderOf(message);
  const origin = message.forward_origin;
  const quote: Quote | undefined = origin
    ? { kind: "forward", text, attachments, author: authorOf(origin) }
    : repliedTo(message, me);
  return {
    id: String(update.update_id),
    ...placeOf(message, peerId),
    text: origin ? "" : text,
    senderName,
    senderKind,
    username: senderKind ? undefined : message.from?.username,
    // A mention in a forward was written by someone else.
    ...belongingOf(message, me.id, (mentioned && !origin) || repliesTo(message, me)),
    edited: edit && true,
    attachments: origin ? undefined : attachments,
    quotes: quote && [quote],
    messageId: String(message.message_id),
    sentAt: message.date * 1000,
    locale: message.from?.language_code,
  };
}

/** The stop button of a draft. */
function fromStop(updateId: number, { chat, message_thread_id }: MessageGenerationStopped): Incoming {
  const id = String(chat.id);
  const topicId = topicOf({ is_topic_message: true, message_thread_id });
  return {
    id: String(updateId),
    origin: { chatType: "direct", peerId: id, chatId: id, topicId },
    text: "/stop",
    native: true,
  };
}

function senderOf(message: Message): { peerId: string } & Pick<Incoming, "senderName" | "senderKind"> {
  const { from, sender_chat: onBehalfOf } = message;
  if (onBehalfOf || !from) {
    // Here `from` is a stand-in that all anonymous admins, or all channels, share.
    const chat = onBehalfOf ?? message.chat;
    return { peerId: String(chat.id), senderName: message.author_signature ?? chat.title, senderKind: "anonymous" };
  }
  return { peerId: String(from.id), senderName: nameOf(from), senderKind: from.is_bot ? "bot" : undefined };
}

/** Every message in a topic "replies" to the one that opened it, which may be the bot's. */
function repliesTo({ reply_to_message: earlier }: Message, me: UserFromGetMe): boolean {
  return earlier?.from?.id === me.id && !earlier.forum_topic_created;
}
