import type { types } from "@slack/bolt";
import type { Outgoing } from "../../src/channel/index.ts";
import { actionsOf, sectionsOf } from "./buttons.ts";
import { refusalOf } from "./web.ts";

export type Piece = Omit<Outgoing, "nonce">;
type Mrkdwn = { text: string; mrkdwn: boolean; parse: "none"; blocks?: types.KnownBlock[] };
export type Body = { markdown_text: string } | Mrkdwn;

const MAY_PING =
  /<(?=@|!(?:here|channel|everyone|group|subteam))|(?<![\w/])@(?=(?:here|channel|everyone)\b)|\]\((?=[@!])/gi;
const REFUSED_MARKDOWN = /^(invalid_arg|invalid_blocks|markdown_text|msg_(blocks_)?too_|no_text)/;

/** Entities would show as they are in code, so a zero-width space breaks each mention instead. */
export function silenced(markdown: string): string {
  return markdown.replace(MAY_PING, "$&\u200B");
}

/** Only a tag such as `<!here>` or `<@U1>` pings, and `mrkdwn: false` does not disarm one. */
export function asMrkdwn({ text, plain, buttons }: Piece): Mrkdwn {
  const body: Mrkdwn = { text: text.replace(/<(?=[!@])/g, "&lt;"), mrkdwn: !plain, parse: "none" };
  return buttons ? { ...body, blocks: [...sectionsOf(body.text, !plain), actionsOf(buttons)] } : body;
}

function asMarkdown(piece: Piece, markdown: string): Body {
  const text = silenced(markdown);
  if (!piece.buttons) return { markdown_text: text };
  // Slack takes no `markdown_text` beside blocks. The mrkdwn is what notifications show.
  return { ...asMrkdwn(piece), blocks: [{ type: "markdown", text }, actionsOf(piece.buttons)] };
}

/** Writes a piece as Markdown, which has real lists, headings and tables, or in Slack's older markup if that is refused. */
export async function inBestMarkup<Result>(piece: Piece, write: (body: Body) => Promise<Result>): Promise<Result> {
  const { markdown, text } = piece;
  if (markdown === undefined || markdown === text) return write(asMrkdwn(piece));
  try {
    return await write(asMarkdown(piece, markdown));
  } catch (error) {
    if (!REFUSED_MARKDOWN.test(refusalOf(error) ?? "")) throw error;
    return write(asMrkdwn(piece));
  }
}
