import type { Outgoing } from "../../src/channel/index.ts";
import { refusalOf } from "./web.ts";

export type Piece = Omit<Outgoing, "nonce">;
export type Body = { markdown_text: string } | { text: string; mrkdwn: boolean; parse: "none" };

const MAY_PING =
  /<(?=@|!(?:here|channel|everyone|group|subteam))|(?<!\w)@(?=(?:here|channel|everyone)\b)|\]\((?=[@!])/gi;
const REFUSED_MARKDOWN = /^(invalid_arg|invalid_blocks|markdown_text|msg_(blocks_)?too_|no_text)/;

/** Entities would show as they are in code, so a zero-width space breaks each mention instead. */
export function silenced(markdown: string): string {
  return markdown.replace(MAY_PING, "$&\u200B");
}

/** Only a tag such as `<!here>` or `<@U1>` pings, and `mrkdwn: false` does not disarm one. */
export function asMrkdwn({ text, plain }: Piece): Body {
  return { text: text.replace(/<(?=[!@])/g, "&lt;"), mrkdwn: !plain, parse: "none" };
}

/** Writes a piece as Markdown, which has real lists, headings and tables, or in Slack's older markup if that is refused. */
export async function inBestMarkup<Result>(piece: Piece, write: (body: Body) => Promise<Result>): Promise<Result> {
  const { markdown, text } = piece;
  if (markdown === undefined || markdown === text) return write(asMrkdwn(piece));
  try {
    return await write({ markdown_text: silenced(markdown) });
  } catch (error) {
    if (!REFUSED_MARKDOWN.test(refusalOf(error) ?? "")) throw error;
    return write(asMrkdwn(piece));
  }
}
