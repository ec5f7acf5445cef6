// Turns what an adapter reports into envelopes.
import { hash } from "node:crypto";
import { type Envelope, type Incoming, isButtonPayload, type Quote } from "../../src/channel/index.ts";
import { attachmentsOf } from "./attachments.ts";
import type { Bot } from "./bot.ts";
import type { ChatSdkAdapter, SdkAction, SdkAuthor, SdkMessage, SdkSlashCommand } from "./sdk.ts";

const FOLLOW_THREAD_MS = 30 * 24 * 60 * 60 * 1000;
const THREAD_LIMIT = 50;

export async function fromMessage(bot: Bot, threadId: string, message: SdkMessage): Promise<Incoming | undefined> {
  const { sdk, platform, routes, recent } = bot;
  const { id, author, metadata, replyTo } = message;
  if (author.isMe || author.isSystem) return undefined;
  const origin = await routes.originOf(threadId, author.userId);
  const unaddressed = origin.chatType === "direct" ? message.text : withoutMention(sdk, message.text);
  const incoming: Incoming = {
    // Teams numbers messages by the clock, so two chats can share an id.
    id: digest(origin.chatType === "direct" ? origin.peerId : origin.chatId, id),
    messageId: id,
    origin,
    text: unaddressed,
    ...senderOf(author),
    sentAt: metadata.dateSent.getTime() || undefined,
    edited: metadata.edited,
    attachments: attachmentsOf(message.attachments),
    quotes: replyTo && [quoteOf(replyTo, "reply")],
    ...platform.read?.(message, { recent, threadId }),
  };
  if (origin.chatType !== "direct")
    incoming.addressed = await isAddressed(bot, threadId, incoming, message.isMention ?? unaddressed !== message.text);
  recent.add(threadId, id, { text: incoming.text, author: author.fullName, attachments: incoming.attachments });
  recent.lastReceived.set(threadId, message);
  return incoming;
}

/** Nothing for a button of the host's own. */
export async function fromAction({ routes }: Bot, action: SdkAction): Promise<Incoming | undefined> {
  const { actionId, threadId, user, raw } = action;
  if (!isButtonPayload(actionId)) return undefined;
  const origin = await routes.originOf(threadId, user.userId);
  return { id: eventId(user, raw), origin, text: "", button: actionId, ...senderOf(user) };
}

export async function fromSlashCommand({ routes }: Bot, event: SdkSlashCommand): Promise<Incoming> {
  const { command, text, channelId, user, raw } = event;
  const origin = await routes.originOf(channelId, user.userId);
  return { id: eventId(user, raw), origin, text: `${command} ${text}`.trim(), native: true, ...senderOf(user) };
}

/** What a thread holds before a message. On Teams this needs a Graph permission. */
export async function threadBefore(
  { sdk, routes }: Bot,
  { origin, messageId = "", sentAt }: Envelope,
): Promise<Quote[]> {
  if (origin.chatType === "direct" || begins(origin, messageId)) return [];
  const { messages } = await sdk.fetchMessages(await routes.sdkIdOf(origin), { limit: THREAD_LIMIT });
  return messages
    .filter(({ id, metadata }) => id !== messageId && metadata.dateSent.getTime() <= (sentAt ?? Infinity))
    .map((message) => quoteOf(message, begins(origin, message.id) ? "reply" : "earlier"));
}

/** Whether this is a thread's first message. That is known only where the thread's id ends with that message's. */
function begins({ threadId = "" }: Incoming["origin"], messageId: string): boolean {
  return threadId === messageId || threadId.endsWith(`:${messageId}`);
}

function quoteOf({ id, text, author, attachments }: SdkMessage, kind: Quote["kind"]): Quote {
  const files = attachmentsOf(attachments);
  return { kind, text, messageId: id, author: author.fullName, isOwn: author.isMe, attachments: files };
}

function senderOf({ fullName, isBot }: SdkAuthor): Pick<Incoming, "senderName" | "senderKind"> {
  return { senderName: fullName, senderKind: isBot === true ? "bot" : undefined };
}

/** Chat SDK gives a press or a command no id. A redelivery has the same payload, and a second press has not. */
function eventId(user: SdkAuthor, raw: unknown): string {
  const { id } = (raw ?? {}) as { id?: unknown };
  return digest(user.userId, typeof id === "string" ? id : raw);
}

/** An id is remembered for two days, even of someone who is forgotten, so it must not show a phone number. */
function digest(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 32);
}

function withoutMention({ userName, botUserId }: ChatSdkAdapter, text: string): string {
  const names = [userName, botUserId].flatMap((name) => name?.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") || []);
  const without = text.replace(new RegExp(`(?<!\\w)@(?:${names.join("|")})(?![\\w-]) ?`, "i"), "");
  return without === text ? text : without.trim();
}

/**
 * A thread whose first message mentions the bot is a conversation with it, where a reply needs no mention unless it
 * starts by mentioning someone else. A thread that the bot was only called into stays its people's.
 */
async function isAddressed({ state }: Bot, threadId: string, message: Incoming, isMention: boolean): Promise<boolean> {
  const { origin, messageId = "", text, quotes } = message;
  const isOurThread = (isMention && begins(origin, messageId)) || (await state.isSubscribed(threadId));
  if (isOurThread) await state.subscribe(threadId, FOLLOW_THREAD_MS);
  return isMention || Boolean(quotes?.some(({ isOwn }) => isOwn)) || (isOurThread && !text.startsWith("@"));
}
