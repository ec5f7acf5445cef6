import type { Format } from "../../src/channel/index.ts";

const ZERO_WIDTH_SPACE = "\u200B";

const ADDRESS_OR_MARKUP = new RegExp(
  [
    // A backslash would become part of an address.
    /(https?:\/\/[\w.~:/?#@!$&+,;=%-]+)/,
    // The last catches mentions, emoji and timestamps.
    /[\\*~`|]|\[(?=[^[\]]*\]\()|<(?=[@#:/]|\w{1,5}:)/,
    // One underscore inside a word, as in /dock_slack, is not markup.
    /(?<![a-z\d])_|_(?![a-z\d])/,
    // Quotes, headings, small print and lists.
    /[>#-](?<=^ {0,20}.)/,
    // Discord would number a list's items again, counting from the first.
    /\.(?= )(?<=^ {0,20}\d{1,9}\.)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gim",
);

/** The adapter also turns mentions off; this holds for a host's client that turns them on again. */
function silenceMentions(text: string): string {
  return text.replace(/@(?=everyone|here|[!&]?\d+>)/g, `@${ZERO_WIDTH_SPACE}`);
}

function escape(text: string): string {
  return silenceMentions(text.replace(ADDRESS_OR_MARKUP, (match, address?: string) => address ?? `\\${match}`));
}

export const discordFormat: Format = {
  maxLength: 2000,
  escape,
  // Discord cannot turn formatting off.
  escapePlain: escape,
  bold: (inner) => `**${inner}**`,
  italic: (inner) => `*${inner}*`,
  strike: (inner) => `~~${inner}~~`,
  quote: (inner) => inner.replace(/^/gm, "> "),
  link: (inner, url) => `[${inner}](${url})`,
  // Nothing is escaped in code, so backticks that would end it are held apart.
  code: (code) =>
    code.includes("`") ? `\`\` ${code.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`)} \`\`` : `\`${code}\``,
  codeBlock: (code, language) => `\`\`\`${language}\n${code.replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`)}\n\`\`\``,
};
