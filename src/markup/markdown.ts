import type { MarkedToken, Token, Tokens } from "marked";
import type { Format } from "./format.ts";
import { lex } from "./lex.ts";
import { render, sizeOf } from "./render.ts";
import { joined, type Mark, type Run, styled, textOf, unstyled } from "./runs.ts";
import { tableRuns } from "./table.ts";

const BULLETS = ["•", "◦", "▪"];
const INDENT = "    ";
const RULE = "──────────";
const LANGUAGE = /^[\w+#.-]{1,20}(?=\s|$)/;

/** Markdown as styled text. What a chat cannot show, such as HTML, stays as it was typed. */
export function markdownRuns(source: string, format: Format): Run[] {
  const runs = joined(blocks(lex(source) ?? [], format, 0), "\n\n");
  return runs.some((run) => run.text.trim()) ? runs : [unstyled(source)];
}

/** `level` counts the lists around these blocks. */
function blocks(tokens: readonly Token[], format: Format, level: number): Run[][] {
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
        return list(token, format, level);
      case "table":
        return tableRuns(token, (cell) => inline(cell.tokens, format));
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

function list({ items, ordered, start, loose }: Tokens.List, format: Format, level: number): Run[] {
  const lines = items.map((item, i) => {
    const number = ordered ? `${Number(start) + i}. ` : "";
    const box = item.task ? (item.checked ? "☑ " : "☐ ") : "";
    const marker = number + box || `${BULLETS[level % BULLETS.length]} `;
    const first = item.tokens.find(({ type }) => type !== "checkbox");
    const needsOwnLine = first && ["code", "blockquote", "list", "table"].includes(first.type);
    const body = joined(blocks(item.tokens, format, level + 1), "\n");
    return [unstyled(INDENT.repeat(level) + marker + (needsOwnLine ? "\n" : "")), ...body];
  });
  return joined(lines, loose ? "\n\n" : "\n");
}

function inline(tokens: readonly Token[], format: Format): Run[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    switch (token.type) {
      case "strong":
        return styled({ style: "bold" }, inline(token.tokens, format));
      case "em":
        return styled({ style: "italic" }, inline(token.tokens, format));
      case "del":
        // A single tilde far more often means "about" or a range.
        return token.raw.startsWith("~~")
          ? styled({ style: "strike" }, inline(token.tokens, format))
          : [unstyled("~"), ...inline(token.tokens, format), unstyled("~")];
      case "codespan":
        return [{ text: token.text, marks: [{ style: "code" }] }];
      case "link":
      case "image":
        return link(token, format);
      case "escape":
        return [unstyled(token.text)];
      case "br":
        return [unstyled("\n")];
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
  if (!token.raw.endsWith(")")) return [unstyled(token.raw)];

  const label = inline(token.tokens, format);
  const title = unstyled(token.title ? ` (${token.title})` : "");
  const labelText = textOf(label).trim();
  if (!labelText || labelText === token.href) return [unstyled(token.href), title];
  const mark = linkMark(token.href, format);
  return mark ? [...styled(mark, label), title] : [...label, unstyled(token.href && ` (${token.href})`), title];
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
