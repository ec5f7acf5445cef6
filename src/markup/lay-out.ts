import { sourceRuns } from "./fences.ts";
import type { Format } from "./format.ts";
import { markdownRuns } from "./markdown.ts";
import { type Chunk, sizeOf } from "./render.ts";
import { unstyled } from "./runs.ts";
import { split } from "./split.ts";
import { asStandardMarkdown } from "./standard.ts";

const MARKDOWN: Format = { maxLength: 4000 };
const SHARE_OF_SOURCE = 0.9;
// Each piece is parsed under a budget of its own, so many tangled pieces would hold up other chats.
const LONGEST_AS_MARKDOWN = 40_000;
const MAY_BE_MARKUP = /[*_~`[\\<|]|&#?\w+;|^[ \t]*(?:[-+>#=]|\d+[.)])/m;

/**
 * Turns a reply into messages that fit the platform: none for a blank one. `literal` text is not Markdown and is
 * only escaped and split. The same input always gives the same chunks, so a replay can resume at any of them.
 */
export function layOut(text: string, format: Format | undefined, literal: boolean): Chunk[] {
  format ??= MARKDOWN;
  if (!text.trim()) return [];
  if (format.takesMarkdown && !literal && text.length <= LONGEST_AS_MARKDOWN) return withMarkdown(text, format);
  return rendered(text, format, literal);
}

/** The source is cut first, so that both forms of a piece say the same and either can be sent. */
function withMarkdown(text: string, format: Format): Chunk[] {
  const roomForEscapes = { maxLength: Math.floor(format.maxLength * SHARE_OF_SOURCE), lengthOf: format.lengthOf };
  return rendered(text, roomForEscapes, false).flatMap((source) => {
    const chunks = rendered(source.text, format, false);
    const markdown = chunks.length === 1 && asStandardMarkdown(source.text);
    return markdown ? [{ ...chunks[0]!, markdown }] : chunks;
  });
}

function rendered(text: string, format: Format, literal: boolean): Chunk[] {
  if (format.escape && !literal && MAY_BE_MARKUP.test(text)) return split(markdownRuns(text, format), format);

  if (text.length <= format.maxLength) {
    const whole = { text: format.escape?.(text) ?? text, plain: format.escapePlain?.(text) ?? text };
    if (sizeOf(whole, format) <= format.maxLength) return [whole];
  }
  return split(format.escape ? [unstyled(text)] : sourceRuns(text), format);
}

/** One text after another. Where they meet they share a message, if it fits. */
export function joinChunks(first: readonly Chunk[], second: readonly Chunk[], format: Format = MARKDOWN): Chunk[] {
  const [last, next] = [first.at(-1), second[0]];
  const shared = last && next && { text: `${last.text}\n\n${next.text}`, plain: `${last.plain}\n\n${next.plain}` };
  if (!shared || sizeOf(shared, format) > format.maxLength) return [...first, ...second];
  return [...first.slice(0, -1), shared, ...second.slice(1)];
}
