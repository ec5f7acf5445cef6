// Other people's words in a message: how much of them is kept, and how a model is shown that they are not the sender's.
import { cut } from "../base/text.ts";
import type { Attachment, Envelope, Quote } from "../channel/envelope.ts";
import { attachmentLabel, insideLabel } from "../sessions/labels.ts";

export const MAX_QUOTED_LENGTH = 40_000;
export const MAX_EARLIER_LENGTH = 2000;
const MAX_QUOTES = 200;
const MAX_QUOTED_FILES = 10;
// What a label and the marks of a quotation add to it.
const LABEL_LENGTH = 50;
const CUT_MARK = " […]";
const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/g;

const LABELS: Record<Quote["kind"], (author: string) => string> = {
  reply: (author) => `[In reply to ${author}]`,
  forward: (author) => `[Forwarded from ${author}]`,
  earlier: (author) => `[Said earlier here by ${author}]`,
  embed: () => "[Embedded in the message]",
  recording: () => "[Transcript of a recording]",
};

/** The quotes that fit in `room` characters, in their order. What the sender pointed at counts first, then the newest. */
export function bounded(quotes: readonly Quote[], room = MAX_QUOTED_LENGTH): Quote[] {
  const pointedAt = quotes.filter(({ kind }) => kind !== "earlier");
  const repliedTo = new Set(pointedAt.map(({ messageId }) => messageId));
  const earlier = quotes.filter(
    ({ kind, messageId }) => kind === "earlier" && !(messageId && repliedTo.has(messageId)),
  );
  const kept = new Map<Quote, Quote>();
  let files = MAX_QUOTED_FILES;
  for (const quote of [...pointedAt, ...earlier.reverse()].slice(0, MAX_QUOTES)) {
    if ((room -= LABEL_LENGTH) <= 0) break;
    const text = shortened(quote.text, quote.kind === "earlier" ? Math.min(room, MAX_EARLIER_LENGTH) : room);
    const attachments = quote.attachments?.slice(0, files) ?? [];
    const names = quote.attachments?.length === attachments.length || !quote.attachments ? "" : CUT_MARK;
    room -= text.length;
    files -= attachments.length;
    kept.set(quote, {
      ...quote,
      text: text + names,
      author: quote.author && cut(quote.author, 200),
      attachments: attachments.length > 0 ? attachments : undefined,
    });
  }
  return quotes.flatMap((quote) => kept.get(quote) ?? []);
}

export function shortened(text: string, limit: number): string {
  return text.length <= limit ? text : cut(text, Math.max(0, limit - CUT_MARK.length)) + CUT_MARK;
}

/** Each under its label. Every line begins with `>`, so none can pass for the sender's, or for a label. */
export function fenced(quotes: readonly Quote[]): string {
  return quotes
    .map(({ kind, text, author, isOwn, attachments }) => {
      const name = isOwn ? "the assistant" : `"${insideLabel(author ?? "").replaceAll('"', "'") || "someone"}"`;
      return `${LABELS[kind](name)}\n> ${withFileNames(text, attachments).replace(LINE_BREAK, "\n> ")}`;
    })
    .join("\n");
}

export function withFileNames(text: string, attachments: readonly Attachment[] = []): string {
  for (const { name, mimeType } of attachments) text += `${text && "\n"}${attachmentLabel(name, mimeType)}`;
  return text;
}

/** A forward has no words of its own, so an agent that reads only `turn.text` is given the forward there. */
export function withForwards(text: string, { quotes }: Envelope): string {
  const forwards = quotes && fenced(quotes.filter(({ kind }) => kind === "forward"));
  return forwards ? `${text}${text && "\n"}${forwards}` : text;
}

/** The message's own files, and then those of its quotes. */
export function attachmentsOf({ attachments = [], quotes }: Envelope): Attachment[] {
  return quotes ? attachments.concat(quotes.flatMap((quote) => quote.attachments ?? [])) : attachments;
}

/** What is wrong with an adapter's `quotes`, if anything. */
export function faultInQuotes(quotes: unknown): string | undefined {
  const isQuote = (quote: Partial<Quote> | undefined): boolean =>
    typeof quote?.text === "string" && Object.hasOwn(LABELS, quote.kind ?? "");
  if (Array.isArray(quotes) && quotes.every(isQuote)) return undefined;
  return `quotes must be a list, each with a text and one of the kinds ${Object.keys(LABELS).join(", ")}`;
}
