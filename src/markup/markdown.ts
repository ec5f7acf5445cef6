import type { MarkedToken, Token, Tokens } from "marked";
import { decodeEntities } from "../base/entities.ts";
import type { Format } from "./format.ts";
import { lex } from "./lex.ts";
import { render, sizeOf } from "./render.ts";
import { joined, type Mark, type Run, styled, textOf, unstyled } from "./runs.ts";
import { tableRuns } from "./table.ts";

const BULLETS = ["•", "◦", "▪"];
const INDENT = "    ";
const RULE = "──────────";
const LANGUAGE = /^[\w+#.-]{1,20}(?=\s|$)/;
const LIST_MARKER = /\d+[.)]|[-+*]/;
/** A backslash that escapes nothing shows that its paragraph holds a path, a pattern, TeX or a shrug. */
const BACKSLASH_AS_TEXT = /(?<!\\)\\[a-zA-Z(){}]|\\\[\s|¯\\/;
/** Markdown has no use for an escape before the other signs, so there the backslash is part of the text. */
const NEEDS_ESCAPE = /[\\*_~`[\]<>#|&@$!+=-]/;
const LINE_BREAK_TAG = /^<br ?\/?>$/i;

/** Markdown as styled text. What a chat cannot show, such as HTML, stays as it was typed. */
export function markdownRuns(source: string, format: Format): Run[] {
  const runs = joined(blocks(lex(source) ?? [], format, 0), "\n\n");
  return runs.some((run) => run.text.trim()) ? runs : [unstyled(source)];
}

/** `level` counts the lists around these blocks. */
function blocks(tokens: readonly Token[], format: Format, level: number): Run[][] {
  // Beside a "+", a "-" is more than a bullet: the two mark pros and cons, or added and removed lines.
  const keepsSigns = tokens.some(({ type, raw }) => type === "list" && raw.trimStart().startsWith("+"));
  return (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case "space":
      case "checkbox":
        return [];
      case "paragraph":
      case "text":
        return inline(token.tokens ?? [token], format);
      case "heading":
        return styled({ style: "bold" }, inline(token.tokens, format));
      case "blockquote":
        return styled({ style: "quote" }, joined(blocks(token.tokens, format, 0), "\n\n"));
      case "code":
        return codeBlock(token);
      case "list":
        return list(token, format, level, keepsSigns);
      case "table":
        return tableRuns(token, (cell) => inline(cell.tokens.map(asLineBreak), format));
      case "hr":
        return [unstyled(RULE)];
      default:
        return [unstyled(token.raw.trimEnd())];
    }
  });
}

function codeBlock({ lang: info = "", text }: Tokens.Code): Run[] {
  if (!text.trim()) return info ? [unstyled(info)] : [];
  const language = LANGUAGE.exec(info)?.[0] ?? "";
  const caption = info.slice(language.length).trim();
  return [unstyled(caption && `${caption}\n`), { text, marks: [{ style: "codeBlock", language }] }];
}

/** A table's cell has no other way to break a line. Elsewhere `<br>` is more likely talk about HTML. */
function asLineBreak(token: Token): Token {
  return token.type === "html" && LINE_BREAK_TAG.test(token.raw) ? { type: "br", raw: "\n" } : token;
}

function list({ items, ordered, loose }: Tokens.List, format: Format, level: number, keepsSigns: boolean): Run[] {
  const lines = items.map((item) => {
    const asWritten = ordered || keepsSigns || !item.text.trim() ? `${markerOf(item)} ` : "";
    const box = item.task ? (item.checked ? "☑ " : "☐ ") : "";
    const marker = asWritten + box || `${BULLETS[level % BULLETS.length]} `;
    const first = item.tokens.find(({ type }) => type !== "checkbox");
    const needsOwnLine = first && ["code", "blockquote", "list", "table"].includes(first.type);
    const body = joined(blocks(item.tokens, format, level + 1), "\n");
    return [unstyled(INDENT.repeat(level) + marker + (needsOwnLine ? "\n" : "")), ...body];
  });
  return joined(lines, loose ? "\n\n" : "\n");
}

export function markerOf(item: Tokens.ListItem): string {
  return LIST_MARKER.exec(item.raw)![0];
}

export function hasBackslashAsText(tokens: readonly Token[]): boolean {
  return BACKSLASH_AS_TEXT.test(tokens.map(({ type, raw }) => (type === "codespan" ? "" : raw)).join(""));
}

export function isMeantAsEscape({ text }: Tokens.Escape, before: string): boolean {
  return NEEDS_ESCAPE.test(text) || /\d\./.test(before + text);
}

/** A call such as handlers[0](event) only looks like a link. */
export function isCall({ href }: Tokens.Link | Tokens.Image, before: string): boolean {
  return /[\w\])]/.test(before) && !href.includes("://");
}

function inline(tokens: readonly Token[], format: Format): Run[] {
  const keepsBackslashes = hasBackslashAsText(tokens);
  return (tokens as MarkedToken[]).flatMap((token, i) => {
    const before = tokens[i - 1]?.raw.at(-1) ?? "";
    switch (token.type) {
      case "strong":
        return styled({ style: "bold" }, inline(token.tokens, format));
      case "em":
        return styled({ style: "italic" }, inline(token.tokens, format));
      case "del":
        return styled({ style: "strike" }, inline(token.tokens, format));
      case "codespan":
        return [{ text: token.text, marks: [{ style: "code" }] }];
      case "link":
      case "image":
        return isCall(token, before) ? [unstyled(token.raw)] : link(token, format);
      case "escape":
        return [unstyled(isMeantAsEscape(token, before) && !keepsBackslashes ? token.text : token.raw)];
      case "br":
        return [unstyled(keepsBackslashes ? token.raw.trimStart() || "\n" : "\n")];
      case "text":
        return [unstyled(decodeEntities(token.raw))];
      case "checkbox":
        return [];
      default:
        return [unstyled(token.raw)];
    }
  });
}

function link(token: Tokens.Link | Tokens.Image, format: Format): Run[] {
  // The platform finds bare addresses by itself.
  if ("autolink" in token && token.autolink) return [unstyled(token.text)];
  // A reference such as [1] stays one: its definition is shown too.
  if (!token.raw.endsWith(")") || !token.href) return [unstyled(token.raw)];

  const href = decodeEntities(token.href);
  const label = inline(token.tokens, format);
  const title = unstyled(token.title ? ` (${token.title})` : "");
  const labelText = textOf(label).trim();
  if (!labelText || labelText === href) return [unstyled(href), title];
  const mark = linkMark(href, format);
  return mark ? [...styled(mark, label), title] : [...label, unstyled(` (${href})`), title];
}

/** Only web addresses become links (`tg://user` would ping), and only those that leave room for text. */
function linkMark(href: string, format: Format): Mark | undefined {
  if (!/^https?:\/\//i.test(href) || !URL.canParse(href)) return undefined;
  const url = new URL(href).href.replace(
    /["'`()[\]|\\]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const mark: Mark = { style: "link", url };
  return sizeOf(render([{ text: "x", marks: [mark] }], format), format) <= format.maxLength / 2 ? mark : undefined;
}
