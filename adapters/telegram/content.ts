import type { Message, MessageEntity, RichMessage, UserFromGetMe, Voice } from "grammy/types";
import type { Attachment } from "../../src/channel/index.ts";
import { allBlocks, richText } from "./rich.ts";

/** What a message, and a message of another chat that it replies to, have in common. */
type Content = Partial<Omit<Message, "chat">>;

/** What any message says and carries. */
export function contentOf(
  message: Content,
  me: UserFromGetMe,
): { text: string; attachments: Attachment[] | undefined; mentioned: boolean } {
  const { words, mentioned } = message.rich_message ? richWords(message.rich_message, me) : wordsOf(message, me);
  const summary = message.text === undefined ? summaryOf(message) : undefined;
  const parts = [message, ...allBlocks(message.rich_message?.blocks ?? []), ...(message.paid_media?.paid_media ?? [])];
  const attachments = parts.flatMap((part) => attachmentOf(part as Content) ?? []);
  const text = summary && words ? `${summary}\n${words}` : (summary ?? words);
  return { text, attachments: attachments.length > 0 ? attachments : undefined, mentioned };
}

function richWords({ blocks }: RichMessage, me: UserFromGetMe): { words: string; mentioned: boolean } {
  const source = richText(blocks);
  const words = source.replace(new RegExp(`(?<!\\w)@${me.username}\\b[,:]? ?`, "gi"), "");
  return { words, mentioned: words !== source };
}

interface TelegramFile {
  file_id: string;
  file_name?: string;
  mime_type?: string;
  file_size?: number;
}

/** The message's file, if it has one. Telegram sends each file of an album as a message of its own. */
function attachmentOf(message: Content & { voice_note?: Voice }): Attachment | undefined {
  // Sizes are listed smallest first.
  const photo = (message.photo ?? message.live_photo?.photo)?.at(-1);
  return (
    described(photo, "photo.jpg", "image/jpeg") ??
    described(
      message.animation ?? message.video ?? message.video_note ?? message.live_photo,
      "video.mp4",
      "video/mp4",
    ) ??
    described(message.voice ?? message.voice_note, "voice.ogg", "audio/ogg") ??
    described(message.audio, "audio.mp3", "audio/mpeg") ??
    described(message.document, "file", "application/octet-stream")
  );
}

function described(file: TelegramFile | undefined, name: string, mimeType: string): Attachment | undefined {
  if (!file) return undefined;
  return {
    ref: file.file_id,
    name: file.file_name ?? name,
    mimeType: file.mime_type ?? mimeType,
    bytes: file.file_size,
  };
}

/** Words for content that is neither text nor a file. */
function summaryOf(message: Content): string | undefined {
  const { sticker, venue, location, contact, poll, dice, checklist, game, invoice, giveaway, paid_media } = message;
  if (sticker) return note("Sticker", sticker.emoji);
  if (location) return note("Location", venue?.title, venue?.address, `${location.latitude}, ${location.longitude}`);
  if (contact) return note("Contact", contact.first_name, contact.last_name, contact.phone_number);
  if (poll) return note("Poll", poll.question, ...poll.options.map(({ text }) => text));
  if (dice) return note("Dice", `${dice.emoji} ${dice.value}`);
  if (checklist) return note("Checklist", checklist.title, ...checklist.tasks.map(({ text }) => text));
  if (game) return note("Game", game.title, game.description, game.text);
  if (invoice) return note("Invoice", invoice.title, invoice.description);
  if (giveaway) return note("Giveaway", giveaway.prize_description);
  if (paid_media) return note("Paid media");
  return message.story && note("Telegram content that the bot cannot read", "story");
}

function note(kind: string, ...details: (string | undefined)[]): string {
  const known = details.filter(Boolean).join("; ");
  return known ? `[${kind}: ${known}]` : `[${kind}]`;
}

/** The text or caption, less mentions of this bot, with links spelled out and what is struck out marked. */
function wordsOf(message: Content, me: UserFromGetMe): { words: string; mentioned: boolean } {
  const source = message.text ?? message.caption ?? "";
  const edits: { at: number; insert?: string; skip?: number }[] = [];
  for (const entity of message.entities ?? message.caption_entities ?? []) {
    const { offset, length } = entity;
    const end = offset + length;
    // Of the entities that end together, the inner one comes later in the list and must end first.
    if (entity.type === "text_link") edits.unshift({ at: end, insert: ` (${entity.url})` });
    else if (entity.type === "strikethrough") {
      edits.push({ at: offset, insert: "~~" });
      edits.unshift({ at: end, insert: "~~" });
    } else if (namesBot(entity, source.slice(offset, end), me))
      edits.push({ at: offset, skip: length + (/^[,:]? /.exec(source.slice(end))?.[0].length ?? 0) });
  }
  let words = "";
  let read = 0;
  for (const { at, insert = "", skip = 0 } of edits.sort((a, b) => a.at - b.at)) {
    words += source.slice(read, at) + insert;
    read = Math.max(read, at + skip);
  }
  words += source.slice(read);
  const mentioned = edits.some(({ skip }) => skip);
  return { words: mentioned ? words.trim() : words, mentioned };
}

function namesBot(entity: MessageEntity, text: string, me: UserFromGetMe): boolean {
  if (entity.type === "text_mention") return entity.user.id === me.id;
  return entity.type === "mention" && text.toLowerCase() === `@${me.username.toLowerCase()}`;
}
