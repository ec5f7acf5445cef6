import type { SlashCommand } from "@slack/bolt";
import type { ChatType, Incoming } from "../../src/channel/index.ts";
import { type Content, decode, FILE_BY_ID, filesOf, ownText, type People, quotesOf } from "./content.ts";

/** What `message` and `app_mention` events have in common. */
export interface SlackMessage extends Content {
  type: "message" | "app_mention";
  channel: string;
  ts: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  thread_ts?: string;
  parent_user_id?: string;
  edited?: object;
  user_profile?: { display_name?: string; real_name?: string };
}

export interface StopEvent {
  type: string;
  channel: string;
  user: string;
  thread_ts: string;
  event_ts: string;
}

export type SlackEvent = SlackMessage | SlashCommand;

const WRITTEN_BY_PEOPLE = new Set([undefined, "file_share", "me_message", "thread_broadcast"]);
/** Slack sends its own notices from these users, with no `bot_id`. */
const SLACK_ITSELF = new Set(["USLACK", "USLACKBOT"]);
const UNNAMED = /<[@#]\w+\|?>/g;

/**
 * From the id alone: `app_mention` and commands carry no `channel_type`, yet must reach the same session. An id does
 * not tell a group DM from a channel, so every room is a `channel`.
 */
export function chatTypeOf(id: string): ChatType {
  return /^[cg]/i.test(id) ? "channel" : "direct";
}

export function mentions(text: string | undefined, userId: string): boolean {
  return Boolean(text?.includes(`<@${userId}>`) || text?.includes(`<@${userId}|`));
}

/** Both events of one mention give the same envelope, so the gateway drops whichever comes second. */
export function fromMessage(event: SlackMessage, people: People): Incoming | undefined {
  const { channel, ts, user, text = "", user_profile: profile } = event;
  if (!user || user === people.botId || SLACK_ITSELF.has(user) || event.bot_id) return undefined;
  if (!WRITTEN_BY_PEOPLE.has(event.subtype)) return undefined;
  const chatType = chatTypeOf(channel);
  // In a room the answer goes into the message's thread, so the root belongs to that thread's session.
  const threadId = event.thread_ts ?? (chatType === "direct" ? undefined : ts);
  const senderName = profile?.display_name || profile?.real_name || people.nameOf(user);
  const chatName = people.nameOf(channel);
  const attachments = filesOf(event);
  const hasUnknownNames = text.match(UNNAMED)?.some((tag) => tag !== `<@${people.botId}>`);
  const hasUnknownFiles = attachments?.some(({ ref }) => ref.startsWith(FILE_BY_ID));
  // A DM's sender is not named to the model, so a turn there waits only for the root of its thread.
  const incomplete =
    hasUnknownNames ||
    hasUnknownFiles ||
    event.attachments ||
    (chatType === "direct" ? threadId : !(senderName && chatName));
  return {
    id: `${channel}:${ts}`,
    origin: { chatType, peerId: user, chatId: channel, ...(threadId && { threadId }) },
    text: ownText(event, people),
    senderName,
    chatName,
    addressed: mentions(text, people.botId),
    edited: event.edited && true,
    attachments,
    quotes: quotesOf(event, people),
    messageId: ts,
    sentAt: Math.floor(Number(ts) * 1000),
    incomplete: incomplete ? true : undefined,
  };
}

export function fromCommand(command: SlashCommand, people: People): Incoming {
  const { channel_id: chatId, user_id: peerId } = command;
  return {
    id: command.trigger_id,
    origin: { chatType: chatTypeOf(chatId), peerId, chatId },
    text: `/${decode(command.text, people).replace(/^[/!]/, "") || "help"}`,
    senderName: people.nameOf(peerId) ?? command.user_name,
    addressed: true,
    native: true,
    outsideThreads: chatTypeOf(chatId) !== "direct",
    replyHandle: command.response_url,
  };
}

/** The stop button of an agent's thread. */
export function fromStop(event: StopEvent): Incoming {
  const { channel: chatId, user: peerId, thread_ts: threadId } = event;
  return {
    id: `${chatId}:stop:${event.event_ts}`,
    origin: { chatType: chatTypeOf(chatId), peerId, chatId, threadId },
    text: "/stop",
    addressed: true,
    native: true,
  };
}
