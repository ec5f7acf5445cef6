import type { Format } from "./format.ts";
import { type Mark, type Run, textOf } from "./runs.ts";

type Styles = Omit<Format, "maxLength">;

/** One message, in both the forms in which it may be sent. */
export interface Chunk {
  text: string;
  /** For when the platform refuses `text`. */
  plain: string;
  /** For a format with `takesMarkdown`. */
  markdown?: string;
}

export function render(runs: readonly Run[], format: Format): Chunk {
  const plain = renderPlain(runs);
  return { text: write(runs, format, 0), plain: format.escapePlain?.(plain) ?? plain };
}

export function renderPlain(runs: readonly Run[]): string {
  return write(runs, {}, 0);
}

/** The length of the longer form, as the platform counts it. */
export function sizeOf({ text, plain }: Chunk, { lengthOf }: Format): number {
  return lengthOf ? Math.max(lengthOf(text), lengthOf(plain)) : Math.max(text.length, plain.length);
}

/** Writes runs that share their first `depth` marks. */
function write(runs: readonly Run[], styles: Styles, depth: number): string {
  let written = "";
  for (let start = 0, end = 1; start < runs.length; start = end++) {
    const mark = runs[start]?.marks[depth];
    while (end < runs.length && runs[end]?.marks[depth] === mark) end++;
    const group = runs.slice(start, end);
    if (styles.wordBreak && start > 0 && isInsideWord(runs[start - 1]!, runs[start]!, depth))
      written += styles.wordBreak;
    written += mark ? writeMarked(mark, group, styles, depth + 1) : escaped(textOf(group), styles);
  }
  return written;
}

/** Whether the style between two runs touches a letter, or a full-width sign, on its outer side. */
function isInsideWord(left: Run, right: Run, depth: number): boolean {
  const outside = (right.marks[depth] ? left.text.slice(-1) : "") + (left.marks[depth] ? right.text.slice(0, 1) : "");
  return /[\p{L}\p{N}\u3001-\u303F\uFF01-\uFF65]/u.test(outside);
}

function writeMarked(mark: Mark, runs: readonly Run[], styles: Styles, depth: number): string {
  switch (mark.style) {
    case "fence":
      return `${mark.opener}\n${textOf(runs)}\n${mark.closer}`;
    case "codeBlock":
      return styles.codeBlock?.(textOf(runs), mark.language) ?? escaped(textOf(runs), styles);
    case "code":
      return hugging(textOf(runs), (code) => styles.code?.(code) ?? escaped(code, styles));
    case "quote": {
      const inner = write(runs, styles, depth);
      return styles.quote?.(inner) ?? inner.replace(/^/gm, () => escaped("> ", styles));
    }
    case "link":
      return hugging(
        write(runs, styles, depth),
        (inner) => styles.link?.(inner, mark.url) ?? inner + escaped(` (${mark.url})`, styles),
      );
    default:
      return hugging(write(runs, styles, depth), styles[mark.style] ?? String);
  }
}

/** Keeps spaces outside the markup: `*bold *` is not bold anywhere. */
function hugging(text: string, wrap: (inner: string) => string): string {
  const inner = text.trim();
  if (!inner) return text;
  const start = text.length - text.trimStart().length;
  return text.slice(0, start) + wrap(inner) + text.slice(start + inner.length);
}

function escaped(text: string, styles: Styles): string {
  return styles.escape?.(text) ?? text;
}
