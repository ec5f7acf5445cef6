import type { Format } from "../../src/channel/index.ts";

// mrkdwn has no escape for its own signs, but one that stands between soft hyphens opens no style.
const SOFT_HYPHEN = "\u00AD";
const ADDRESS_OR_OPENER = /(https?:\/\/[\w.~:/?#@!$&+,;=%-]+)|`|(?<![\p{L}\d])[*_~](?=\S)/gu;

/** This also disarms `<!channel>` and `<@U123>`. */
function escapeEntities(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function escape(text: string): string {
  return escapeEntities(
    text.replace(ADDRESS_OR_OPENER, (sign, address?: string) => address ?? SOFT_HYPHEN + sign + SOFT_HYPHEN),
  );
}

/** A style ends with its line. */
function eachLineIn(sign: string): (inner: string) => string {
  return (inner) => inner.replace(/\S(?:.*\S)?/g, (line) => sign + line + sign);
}

export const slackFormat: Format = {
  // chat.update refuses more, and is reported to count bytes.
  maxLength: 4000,
  lengthOf: (text) => Buffer.byteLength(text),
  escape,
  escapePlain: escapeEntities,
  wordBreak: "\u200B",
  bold: eachLineIn("*"),
  italic: eachLineIn("_"),
  strike: eachLineIn("~"),
  quote: (inner) => inner.replace(/^/gm, "> "),
  link: (inner, url) => `<${escapeEntities(url)}|${inner.replaceAll("\n", " ")}>`,
  code: (code) => (code.includes("`") ? escape(code) : `\`${escapeEntities(code)}\``),
  codeBlock: (code) => `\`\`\`\n${escapeEntities(code).replace(/`(?=``)/g, `\`${SOFT_HYPHEN}`)}\n\`\`\``,
};
