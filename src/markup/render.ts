import type { Format } from "./format.ts";
import { type Mark, type Run, textOf } from "./runs.ts";

type Styles = Omit<Format, "maxLength">;

/** One message, in both the forms in which it may be sent. */
export interface Chunk {
  text: string;
  /** For when the platform refuses `text`. */
  plain: string;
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
    written += mark ? writeMarked(mark, group, styles, depth + 1) : escaped(textOf(group), styles);
  }
  return written;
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
