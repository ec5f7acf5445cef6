import type { Message, MessageEntity, UserFromGetMe } from "grammy/types";
import type { Attachment } from "../../src/channel/index.ts";

interface TelegramFile {
  file_id: string;
  file_name?: string;
  mime_type?: string;
  file_size?: number;
}

/** The message's file, if it has one. Telegram sends each file of an album as a message of its own. */
export function attachmentOf(message: Message): Attachment | undefined {
  // Sizes are listed smallest first.
  const photo = (message.photo ?? message.live_photo?.photo)?.at(-1);
  return (
    described(photo, "photo.jpg", "image/jpeg") ??
    described(
      message.animation ?? message.video ?? message.video_note ?? message.live_photo,
      "video.mp4",
      "video/mp4",
    ) ??
    described(message.voice, "voice.ogg", "audio/ogg") ??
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
export function summaryOf(message: Message): string | undefined {
  const { sticker, venue, location, contact, poll, dice, checklist } = message;
  if (sticker) return note("Sticker", sticker.emoji);
  if (location) return note("Location", venue?.title, venue?.address, `${location.latitude}, ${location.longitude}`);
  if (contact) return note("Contact", contact.first_name, contact.last_name, contact.phone_number);
  if (poll) return note("Poll", poll.question, ...poll.options.map(({ text }) => text));
  if (dice) return note("Dice", `${dice.emoji} ${dice.value}`);
  if (checklist) return note("Checklist", checklist.title, ...checklist.tasks.map(({ text }) => text));
  const unreadable = (["story", "game", "invoice", "paid_media", "rich_message", "giveaway"] as const).find(
    (kind) => message[kind],
  );
  return unreadable && note("Telegram content that the bot cannot read", unreadable.replace("_", " "));
}

function note(kind: string, ...details: (string | undefined)[]): string {
  const known = details.filter(Boolean).join("; ");
  return known ? `[${kind}: ${known}]` : `[${kind}]`;
}

/** The text or caption, less mentions of this bot, with the addresses behind links spelled out. */
export function wordsOf(message: Message, me: UserFromGetMe): { words: string; mentioned: boolean } {
  const source = message.text ?? message.caption ?? "";
  let words = "";
  let read = 0;
  let mentioned = false;
  for (const entity of message.entities ?? message.caption_entities ?? []) {
    const end = entity.offset + entity.length;
    if (entity.type === "text_link") {
      words += `${source.slice(read, end)} (${entity.url})`;
      read = end;
    } else if (namesBot(entity, source.slice(entity.offset, end), me)) {
      mentioned = true;
      words += source.slice(read, entity.offset);
      read = end + (/^[,:]? /.exec(source.slice(end))?.[0].length ?? 0);
    }
  }
  words += source.slice(read);
  return { words: mentioned ? words.trim() : words, mentioned };
}

function namesBot(entity: MessageEntity, text: string, me: UserFromGetMe): boolean {
  if (entity.type === "text_mention") return entity.user.id === me.id;
  return entity.type === "mention" && text.toLowerCase() === `@${me.username.toLowerCase()}`;
}
