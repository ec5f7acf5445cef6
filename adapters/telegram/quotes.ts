import type { Chat, Message, MessageOrigin, User, UserFromGetMe } from "grammy/types";
import type { Quote } from "../../src/channel/index.ts";
import { contentOf } from "./content.ts";

/** What the message replies to, in this chat or another. A part that the sender picked stands for the whole text. */
export function repliedTo(message: Message, me: UserFromGetMe): Quote | undefined {
  const { reply_to_message: here, external_reply: elsewhere, reply_to_story: story, quote } = message;
  // Every message in a topic "replies" to the one that opened it.
  const earlier = here?.forum_topic_created ? elsewhere : (here ?? elsewhere);
  if (!earlier) return story && { kind: "reply", text: contentOf({ story }, me).text, author: nameOf(story.chat) };
  const { text, attachments } = contentOf(earlier, me);
  if (!text && !quote && !attachments) return undefined;
  const said = { kind: "reply", text: quote?.text ?? text, attachments } as const;
  if ("origin" in earlier) return { ...said, author: authorOf(earlier.origin) };
  const { forward_origin: origin, sender_chat: onBehalfOf, from, message_id } = earlier;
  const author = origin ? authorOf(origin) : nameOf(onBehalfOf ?? from ?? earlier.chat);
  return { ...said, author, isOwn: (!origin && from?.id === me.id) || undefined, messageId: String(message_id) };
}

export function authorOf(origin: MessageOrigin): string | undefined {
  if (origin.type === "user") return nameOf(origin.sender_user);
  if (origin.type === "hidden_user") return origin.sender_user_name;
  return nameOf(origin.type === "chat" ? origin.sender_chat : origin.chat);
}

export function nameOf(who: User | Chat | undefined): string | undefined {
  if (who && "title" in who) return who.title;
  return who?.last_name ? `${who.first_name} ${who.last_name}` : who?.first_name;
}
