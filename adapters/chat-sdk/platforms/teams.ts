import { decodeHTMLStrict } from "entities";
import { isPicture, type Quote, SendError } from "../../../src/channel/index.ts";
import { backslashing, markdownStyles, ZERO_WIDTH_SPACE } from "../../shared/markdown-styles.ts";
import type { Platform } from "./platform.ts";

interface Activity {
  text?: string;
  locale?: string;
  recipient?: { id: string };
  conversation?: { name?: string };
  channelData?: { channel?: { name?: string } };
  entities?: {
    text?: string;
    mentioned?: { id?: string };
    quotedReply?: { messageId: string; senderId?: string | null; senderName?: string | null; preview?: string | null };
  }[];
}

const THREAD_MARK = ";messageid=";
// Links and their definitions; then the lists and headings that only standard Markdown has.
const escapeMarkup = backslashing(/\](?=[(:])/, /[+=](?<=^ {0,20}.)|\)(?= )(?<=^ {0,20}\d{1,9}\))/);

/** Teams reads Markdown and HTML in every message, and joins lines that do not end in two spaces. */
function escape(text: string): string {
  return escapeMarkup(text)
    .replace(/&(?=#?\w+;)/g, "&amp;")
    .replaceAll("<", "&lt;")
    .replace(/(?<!\n)\n(?!\n)/g, "  \n");
}

export const teams: Platform = {
  format: {
    ...markdownStyles,
    // A message may have about 100 KB as UTF-16, envelope included.
    maxLength: 12_000,
    escape,
    escapePlain: escape,
    // Straight after a "!" it would be a picture, whose address Teams fetches unasked.
    link: (inner, url) => `${ZERO_WIDTH_SPACE}[${inner}](${url})`,
    code: (code) => (code.includes("`") ? escape(code) : `\`${code}\``),
  },
  needsNoTree: true,
  edits: true,
  maxButtons: 6,
  // The adapter puts a file's bytes in the message, which Teams allows only for a small picture.
  maxFileBytes: 2 ** 20,
  mimeTypeFor: (file) => (isPicture(file) ? file.mimeType : undefined),

  // A DM's name in Graph is only for reading its history. It holds a directory id, by which `/forget` cannot find it.
  isNeedlessState: (value) => typeof value === "string" && value.includes('"graphChatId"'),

  // The adapter's ids are some 200 characters long, and hold a server's address that may change.
  rooms: (sdk, notes) => ({
    async locate(sdkThreadId) {
      const { conversationId, ...rest } = sdk.decodeThreadId(sdkThreadId) as { conversationId: string };
      const [chatId = "", threadId] = conversationId.split(THREAD_MARK);
      await notes.update(`room:${chatId}`, () => rest);
      return { chatType: threadId ? "channel" : "group", chatId, threadId };
    },
    async sdkIdOf({ chatId, threadId }) {
      const rest = (await notes.get(`room:${chatId}`)) as object | undefined;
      if (!rest) throw new SendError("final", `Teams has not said where ${chatId} is. Mention the bot there once.`);
      return sdk.encodeThreadId({ ...rest, conversationId: threadId ? chatId + THREAD_MARK + threadId : chatId });
    },
  }),

  // The adapter's own text has been through a Markdown parser, which turns `__init__` into `init` and drops `<T>`.
  read({ raw }) {
    const { text = "", entities = [], recipient, locale, conversation, channelData } = raw as Activity;
    const ownMention = entities.find(({ mentioned }) => mentioned && mentioned.id === recipient?.id)?.text;
    const written = text
      .replace(ownMention ?? "", "")
      .replace(/<quoted messageId="[^"<>]*"\s?\/>/g, "")
      .replace(/<at>([^<]*)<\/at>/g, "@$1");
    const quotes = entities.flatMap(({ quotedReply }): Quote[] => {
      if (!quotedReply?.preview) return [];
      const { preview, messageId, senderName, senderId } = quotedReply;
      const isOwn = senderId === recipient?.id;
      return [{ kind: "reply", text: preview, messageId, author: senderName ?? undefined, isOwn }];
    });
    return {
      text: decodeHTMLStrict(written).trim(),
      quotes: quotes.length > 0 ? quotes : undefined,
      locale,
      chatName: channelData?.channel?.name ?? conversation?.name,
    };
  },
};
