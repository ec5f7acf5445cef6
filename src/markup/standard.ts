// For a platform that parses Markdown itself, by the standard's rules.
import type { MarkedToken, Token, Tokens } from "marked";
import { COMPARISON_OR_PROMPT, CRON_LINE, LITERAL_SIGNS, LONE_SIGN_AT_END, UNSPACED } from "./dialect.ts";
import { lexAsStandard } from "./lex.ts";
import { hasBackslashAsText, isCall, isMeantAsEscape, markerOf } from "./markdown.ts";
import { hasSurplusCells } from "./table.ts";

const CODE_OR_ADDRESS =
  /(^[ \t>]*(?:```|~~~)[^]*?(?:^[ \t>]*(?:```|~~~)|$(?![^]))|``[^\n]{1,2000}?``|`[^`\n]+`|https?:\/\/[!-)+-~]+)/m;
const SIGN_AT_EDGE = String.raw`(?![*_~\\])[\p{P}\p{S}]`;
/** Between stars and a sign, where a letter on the stars' other side keeps CommonMark from reading them as emphasis. */
const BLOCKED_EMPHASIS = new RegExp(
  String.raw`(?<=${SIGN_AT_EDGE})(?=(?:\*{1,3}|~~)[${UNSPACED}])|(?<=:)(?=\*\*\p{L})|(?<=[${UNSPACED}](?:\*{1,3}|~~))(?=${SIGN_AT_EDGE})`,
  "gu",
);
const MAY_BE_MISREAD = /[\\|]|\][(:]|^[ \t]*(?:[-+*>=]|\d+[.)])/m;

/** Markdown that a standard parser reads as the chat dialect does. Undefined if escapes cannot make it so. */
export function asStandardMarkdown(source: string): string | undefined {
  const tokens = MAY_BE_MISREAD.test(source) ? lexAsStandard(source) : [];
  return tokens && !isMisread(tokens) ? withEscapes(source) : undefined;
}

function withEscapes(source: string): string {
  if (!/[*_~]/.test(source)) return source;
  const mend = (text: string): string =>
    text.replace(LITERAL_SIGNS, (signs) => signs.replace(/[*_~]/g, "\\$&")).replace(BLOCKED_EMPHASIS, "\u200B");
  return source
    .split(CODE_OR_ADDRESS)
    .map((piece, index) => (index % 2 ? piece : mend(piece)))
    .join("");
}

/** Whether a standard parser would drop or change something that the chat dialect shows as written. */
function isMisread(tokens: readonly Token[]): boolean {
  const keepsBackslashes = hasBackslashAsText(tokens);
  return (tokens as MarkedToken[]).some((token, i) => {
    const before = tokens[i - 1]?.raw.at(-1) ?? "";
    switch (token.type) {
      case "list":
        return losesMarkers(token) || token.items.some((item) => isMisread(item.tokens));
      case "table":
        return hasSurplusCells(token) || [token.header, ...token.rows].flat().some((cell) => isMisread(cell.tokens));
      case "blockquote":
        return COMPARISON_OR_PROMPT.test(token.raw) || isMisread(token.tokens);
      case "heading":
        return LONE_SIGN_AT_END.test(token.raw.trimEnd()) || isMisread(token.tokens);
      case "hr":
        return CRON_LINE.test(token.raw);
      case "def":
        return true;
      case "link":
        return isCall(token, before);
      case "escape":
        return keepsBackslashes || !isMeantAsEscape(token, before);
      case "br":
        return keepsBackslashes;
      default:
        return "tokens" in token && isMisread(token.tokens ?? []);
    }
  });
}

/** The standard counts on from a list's first number, and draws every other sign as a bullet. */
function losesMarkers({ items, ordered, start, raw }: Tokens.List): boolean {
  if (ordered) return items.some((item, i) => markerOf(item).slice(0, -1) !== String(Number(start) + i));
  return CRON_LINE.test(raw) || items.some((item) => markerOf(item) === "+" || !item.text.trim());
}
