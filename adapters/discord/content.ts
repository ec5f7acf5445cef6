// Discord's messages as words. They are read as Discord sends them, since discord.js drops the one that is replied to.
import {
  type APIEmbed,
  type APIMessage,
  type APIMessageTopLevelComponent,
  ComponentType,
  type Guild,
  MessageType,
} from "discord.js";
import type { Attachment, Quote } from "../../src/channel/index.ts";

/** A forward has only some of a message's fields. */
type Content = Partial<APIMessage>;

/** Who reads, and the server in which ids have names, if it is at hand. */
export interface Reader {
  botId: string;
  guild?: Guild;
}

const WRITTEN = [MessageType.Default, MessageType.Reply, MessageType.ChatInputCommand, MessageType.ContextMenuCommand];

/** False for Discord's own notices, such as of a pin or a new member. */
export function isWritten({ type }: APIMessage): boolean {
  return WRITTEN.includes(type);
}

/** The picker offers the bot's own managed role under the bot's name. Its other roles, and @everyone, do not count. */
export function mentionsBot({ mentions, mention_roles, referenced_message }: APIMessage, reader: Reader): boolean {
  const isBot = ({ id }: { id: string }): boolean => id === reader.botId;
  const repliesToBot = Boolean(referenced_message && isBot(referenced_message.author));
  return mentions.some(isBot) || repliesToBot || mention_roles.some((id) => isOwnRole(id, reader));
}

export function textOf({ content = "", mentions = [], sticker_items = [], poll }: Content, reader: Reader): string {
  const { botId, guild } = reader;
  const written = content
    .replace(/<(@!?|@&|#)(\d+)>( ?)/g, (tag, sign: string, id: string, space: string) => {
      if (sign === "@&" ? isOwnRole(id, reader) : id === botId) return "";
      const user = mentions.find((mentioned) => mentioned.id === id);
      const named = sign === "#" ? guild?.channels.cache.get(id) : guild?.roles.cache.get(id);
      const name = user ? (user.global_name ?? user.username) : named?.name;
      return name ? sign[0] + name + space : tag;
    })
    .replace(/<a?(:\w+:)\d+>/g, "$1");
  const choices = poll && [poll.question, ...poll.answers.map(({ poll_media }) => poll_media)].map(({ text }) => text);
  return lines(
    written,
    ...sticker_items.map(({ name }) => `[Sticker: ${name}]`),
    choices && `[Poll: ${choices.join("; ")}]`,
  ).trim();
}

export function attachmentsOf({ attachments = [] }: Content): Attachment[] | undefined {
  if (attachments.length === 0) return undefined;
  return attachments.map(({ url, filename, content_type, size }) => ({
    ref: url,
    name: filename,
    mimeType: content_type?.split(";")[0] ?? "application/octet-stream",
    bytes: size,
  }));
}

/** What a person's message replies to, forwards and embeds. Discord does not say who wrote a forward. */
export function quotesOf(message: APIMessage, reader: Reader): Quote[] | undefined {
  const { referenced_message: earlier, message_snapshots: forwards = [], embeds } = message;
  const quotes = [
    ...(earlier ? [asQuote("reply", earlier, reader)] : []),
    ...forwards.map((forward) => asQuote("forward", forward.message, reader)),
    ...embeds.map((embed): Quote => ({ kind: "embed", text: embedText(embed) })),
  ].filter(({ text, attachments }) => text || attachments);
  return quotes.length > 0 ? quotes : undefined;
}

/** All that a message shows. */
export function asQuote(kind: Quote["kind"], message: Content, reader: Reader): Quote {
  const { id, author, embeds = [], components = [], message_snapshots = [] } = message;
  const forwards = message_snapshots.map((forward) => asQuote("forward", forward.message, reader));
  const attachments = [...(attachmentsOf(message) ?? []), ...forwards.flatMap((forward) => forward.attachments ?? [])];
  return {
    kind,
    text: lines(
      textOf(message, reader),
      ...embeds.map(embedText),
      ...components.map(componentText),
      ...forwards.map(({ text }) => text),
    ),
    author: author && (author.global_name ?? author.username),
    isOwn: author?.id === reader.botId || undefined,
    messageId: id,
    attachments: attachments.length > 0 ? attachments : undefined,
  };
}

function embedText({ author, title, description, fields = [], footer }: APIEmbed): string {
  return lines(author?.name, title, description, ...fields.map(({ name, value }) => `${name}: ${value}`), footer?.text);
}

function componentText(component: APIMessageTopLevelComponent): string {
  if (component.type === ComponentType.TextDisplay) return component.content;
  const holdsText = component.type === ComponentType.Container || component.type === ComponentType.Section;
  return holdsText ? lines(...component.components.map(componentText)) : "";
}

function isOwnRole(id: string, { guild, botId }: Reader): boolean {
  return guild?.roles.cache.get(id)?.tags?.botId === botId;
}

function lines(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n");
}
