// For platforms that write *bold*, _italic_, ~struck~ and `code`, and have no escape for those signs.
import type { Format } from "../../src/channel/index.ts";

// A sign that stands between soft hyphens opens no style.
const SOFT_HYPHEN = "\u00AD";
const ADDRESS_OR_OPENER = /(https?:\/\/[\w.~:/?#@!$&+,;=%-]+)|`|(?<![\p{L}\d])[*_~](?=\S)/gu;

export function disarmSigns(text: string): string {
  return text.replace(ADDRESS_OR_OPENER, (sign, address?: string) => address ?? SOFT_HYPHEN + sign + SOFT_HYPHEN);
}

export function fenced(code: string): string {
  return `\`\`\`\n${code.replace(/`(?=``)/g, `\`${SOFT_HYPHEN}`)}\n\`\`\``;
}

/** A style ends with its line. */
function eachLineIn(sign: string): (inner: string) => string {
  return (inner) => inner.replace(/\S(?:.*\S)?/g, (line) => sign + line + sign);
}

export const signStyles: Partial<Format> = {
  wordBreak: "\u200B",
  bold: eachLineIn("*"),
  italic: eachLineIn("_"),
  strike: eachLineIn("~"),
  quote: (inner) => inner.replace(/^/gm, "> "),
};
