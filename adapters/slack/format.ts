import type { Format } from "../../src/channel/index.ts";
import { disarmSigns, fenced, signStyles } from "../shared/sign-styles.ts";

/** This also disarms `<!channel>` and `<@U123>`. */
function escapeEntities(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function escape(text: string): string {
  return escapeEntities(disarmSigns(text));
}

export const slackFormat: Format = {
  ...signStyles,
  // chat.update refuses more, and is reported to count bytes.
  maxLength: 4000,
  lengthOf: (text) => Buffer.byteLength(text),
  takesMarkdown: true,
  escape,
  escapePlain: escapeEntities,
  link: (inner, url) => `<${escapeEntities(url)}|${inner.replaceAll("\n", " ")}>`,
  code: (code) => (code.includes("`") ? escape(code) : `\`${escapeEntities(code)}\``),
  codeBlock: (code) => fenced(escapeEntities(code)),
};
