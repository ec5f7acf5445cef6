import type { Format } from "../../src/channel/index.ts";
import { backslashing, markdownStyles, ZERO_WIDTH_SPACE } from "../shared/markdown-styles.ts";

// Spoilers and links; then mentions, emoji and timestamps.
const escapeMarkup = backslashing(/\||\[(?=[^[\]]*\]\()/, /<(?=[@#:/]|\w{1,5}:)/);

/** A second guard, since the adapter also turns mentions off. It leaves web and mail addresses whole. */
function silenceMentions(text: string): string {
  return text.replace(/(?<![a-z\d/=])@(?=everyone|here)|@(?=[!&]?\d+>)/g, `@${ZERO_WIDTH_SPACE}`);
}

function escape(text: string): string {
  return silenceMentions(escapeMarkup(text));
}

export const discordFormat: Format = {
  ...markdownStyles,
  maxLength: 2000,
  escape,
  // Discord cannot turn formatting off.
  escapePlain: escape,
  link: (inner, url) => `[${inner}](${url})`,
  code: (code) =>
    code.includes("`") ? `\`\` ${code.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`)} \`\`` : `\`${code}\``,
};
