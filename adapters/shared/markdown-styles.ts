// For platforms that read Markdown.
import type { Format } from "../../src/channel/index.ts";

export const ZERO_WIDTH_SPACE = "\u200B";

export const markdownStyles: Partial<Format> = {
  bold: (inner) => `**${inner}**`,
  italic: (inner) => `*${inner}*`,
  strike: (inner) => `~~${inner}~~`,
  quote: (inner) => inner.replace(/^/gm, "> "),
  // Nothing is escaped in code, so backticks that would end it are held apart.
  codeBlock: (code, language) => `\`\`\`${language}\n${code.replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`)}\n\`\`\``,
};

// A backslash would become part of an address.
const ADDRESS = /(https?:\/\/[\w.~:/?#@!$&+,;=%-]+)/;
const MARKUP_EVERYWHERE = [
  /[\\*~`]/,
  // One underscore inside a word, as in /dock_slack, is not markup.
  /(?<![a-z\d])_|_(?![a-z\d])/,
  // Quotes, headings and lists.
  /[>#-](?<=^ {0,20}.)/,
  // A list's items would be numbered again, counting from the first.
  /\.(?= )(?<=^ {0,20}\d{1,9}\.)/,
];

/** Puts a backslash before each sign of Markdown, and before those that the platform's own `markup` matches. */
export function backslashing(...markup: RegExp[]): (text: string) => string {
  const pattern = new RegExp([ADDRESS, ...MARKUP_EVERYWHERE, ...markup].map(({ source }) => source).join("|"), "gim");
  return (text) => text.replace(pattern, (sign, address?: string) => address ?? `\\${sign}`);
}
