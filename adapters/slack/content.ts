// Slack's messages as words.
import type { Attachment, Quote } from "../../src/channel/index.ts";

/** The bot's user id, and the names known so far. */
export interface People {
  botId: string;
  nameOf(id: string): string | undefined;
}

export interface SlackFile {
  id?: string;
  name?: string | null;
  mimetype?: string;
  size?: number;
  url_private?: string;
  file_access?: string;
}

/** A block, or any element in one. There are dozens of kinds, and these fields hold the words of them all. */
interface Block {
  type?: string;
  text?: string | Block;
  rows?: (Block | null)[][];
  [field: string]: unknown;
}

/** What Slack calls an attachment: a shared message, a pasted table, a link's preview or an app's card. */
interface Card extends Content {
  is_share?: boolean;
  is_msg_unfurl?: boolean;
  author_name?: string;
  pretext?: string;
  title?: string;
  fields?: { title?: string; value?: string }[];
  message_blocks?: { message?: Content }[];
}

export interface Content {
  text?: string;
  blocks?: Block[];
  attachments?: Card[];
  files?: SlackFile[];
}

/** The `ref` of a file from another organisation, of which an event holds only the id. */
export const FILE_BY_ID = "file:";

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const INNER_BLOCKS = ["title", "subtitle", "text", "body", "fields", "elements", "child_blocks", "blocks"];

/** What the sender wrote, with the tables that they pasted. */
export function ownText({ text = "", blocks = [], attachments = [] }: Content, people: People): string {
  const pasted = attachments.flatMap((card) => (isShared(card) ? [] : (card.blocks ?? [])));
  const tables = [...blocks, ...pasted].filter(({ rows }) => rows);
  return lines(decode(text, people), ...tables.map((table) => blockText(table, people)));
}

export function quotesOf({ attachments = [] }: Content, people: People): Quote[] | undefined {
  const quotes = attachments
    .map((card): Quote => {
      if (isShared(card))
        return { kind: "forward", text: cardText(card, people), author: card.author_name, attachments: filesOf(card) };
      return { kind: "embed", text: cardText({ ...card, blocks: card.blocks?.filter(({ rows }) => !rows) }, people) };
    })
    .filter((quote) => quote.text || quote.attachments);
  return quotes.length > 0 ? quotes : undefined;
}

/** All that a message shows. Its `text` only repeats its blocks, if it has any. */
export function shownText({ text = "", blocks = [], attachments = [] }: Content, people: People): string {
  const body = lines(...blocks.map((block) => blockText(block, people))) || decode(text, people);
  return lines(body, ...attachments.map((card) => cardText(card, people)));
}

export function filesOf({ files }: Content): Attachment[] | undefined {
  return files?.length ? files.map(attachmentOf) : undefined;
}

export function attachmentOf(file: SlackFile): Attachment {
  return {
    ref: file.file_access === "check_file_info" ? FILE_BY_ID + file.id : (file.url_private ?? ""),
    name: file.name ?? "file",
    mimeType: file.mimetype || "application/octet-stream",
    bytes: file.size,
  };
}

/** Tags first, then entities: a `<@U1>` that someone typed arrives as entities and must stay text. */
export function decode(text: string, people: People): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>( ?)/g, (_, target: string, label: string | undefined, space: string) =>
      target === `@${people.botId}` ? "" : readable(target, label, people) + space,
    )
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}

function readable(target: string, label: string | undefined, people: People): string {
  const id = target.slice(1);
  if (/^[@#]/.test(target)) return target[0] + (label || people.nameOf(id) || id);
  if (target.startsWith("!")) return label || `@${id}`;
  if (!label) return target;
  // Slack makes a link of a bare domain or address, with what was typed as its label.
  return target.replace(/^(?:https?:\/\/|mailto:|tel:)/, "") === label || target === label
    ? label
    : `${label} (${target})`;
}

function isShared({ is_share, is_msg_unfurl }: Card): boolean {
  return Boolean(is_share || is_msg_unfurl);
}

function cardText(card: Card, people: People): string {
  const { pretext = "", title = "", fields = [], blocks = card.message_blocks?.[0]?.message?.blocks } = card;
  return lines(
    decode(lines(pretext, title), people),
    shownText({ ...card, blocks }, people),
    ...fields.map((field) => decode(`${field.title ?? ""}: ${field.value ?? ""}`, people)),
  );
}

function blockText(block: Block | string | null | undefined, people: People): string {
  if (!block || typeof block === "string") return block ?? "";
  const { type, rows } = block;
  const field = (name: string): string => (typeof block[name] === "string" ? block[name] : "");
  if (rows) return lines(...rows.map((row) => `| ${row.map((cell) => blockText(cell, people)).join(" | ")} |`));
  if (type === "mrkdwn") return decode(field("text"), people);
  if (type === "link") return readable(field("url"), field("text"), people);
  if (type === "user") return readable(`@${field("user_id")}`, undefined, people);
  if (type === "channel") return readable(`#${field("channel_id")}`, undefined, people);
  if (type === "broadcast") return `@${field("range")}`;
  if (type === "emoji") return `:${field("name")}:`;
  if (type === "date") return field("fallback");
  if (type === "image") return field("alt_text");
  if (type === "raw_number") return field("text") || String(block.value);
  const inner = INNER_BLOCKS.flatMap((name) => block[name] ?? []) as Block[];
  const texts = inner.map((each) => blockText(each, people));
  return /^rich_text_(section|quote|preformatted)$/.test(type ?? "") ? texts.join("") : lines(...texts);
}

function lines(...texts: string[]): string {
  return texts.filter(Boolean).join("\n");
}
