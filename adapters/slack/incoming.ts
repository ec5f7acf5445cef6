import type { SlashCommand } from "@slack/bolt";
import type { Attachment, ChatType, Incoming } from "../../src/channel/index.ts";

/** What `message` and `app_mention` events have in common. */
export interface SlackMessage {
  type: "message" | "app_mention";
  channel: string;
  ts: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  thread_ts?: string;
  parent_user_id?: string;
  edited?: object;
  user_profile?: { display_name?: string; real_name?: string };
  files?: { name?: string | null; mimetype?: string; size?: number; url_private?: string }[];
}

export type SlackEvent = SlackMessage | SlashCommand;

/** The bot's user id, and the names known so far. */
export interface People {
  botId: string;
  nameOf(userId: string): string | undefined;
}

const WRITTEN_BY_PEOPLE = new Set([undefined, "file_share", "me_message", "thread_broadcast"]);
/** Slack sends its own notices from these users, with no `bot_id`. */
const SLACK_ITSELF = new Set(["USLACK", "USLACKBOT"]);
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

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
  return {
    id: `${channel}:${ts}`,
    origin: { chatType, peerId: user, chatId: channel, ...(threadId && { threadId }) },
    text: decode(text, people),
    senderName: profile?.display_name || profile?.real_name || people.nameOf(user),
    addressed: mentions(text, people.botId),
    ...(event.edited && { edited: true }),
    ...(event.files?.length && { attachments: event.files.map(attachmentOf) }),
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
    replyHandle: command.response_url,
  };
}

function attachmentOf(file: NonNullable<SlackMessage["files"]>[number]): Attachment {
  return {
    ref: file.url_private ?? "",
    name: file.name ?? "file",
    mimeType: file.mimetype || "application/octet-stream",
    bytes: file.size,
  };
}

/** Tags first, then entities: a `<@U1>` that someone typed arrives as entities and must stay text. */
function decode(text: string, people: People): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>( ?)/g, (_, target: string, label: string | undefined, space: string) =>
      target === `@${people.botId}` ? "" : readable(target, label, people) + space,
    )
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}

function readable(target: string, label: string | undefined, people: People): string {
  const id = target.slice(1);
  if (target.startsWith("@")) return `@${label || people.nameOf(id) || id}`;
  if (target.startsWith("#")) return `#${label || id}`;
  if (target.startsWith("!")) return label || `@${id}`;
  if (!label) return target;
  // Slack makes a link of a bare domain or address, with what was typed as its label.
  return target.replace(/^(?:https?:\/\/|mailto:|tel:)/, "") === label || target === label
    ? label
    : `${label} (${target})`;
}
