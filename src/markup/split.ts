import type { Format } from "./format.ts";
import { type Chunk, render, sizeOf } from "./render.ts";
import { type Run, textOf } from "./runs.ts";

const SEPARATORS = ["\n\n", "\n", " "];
// Each try is at least this much shorter than the last, which bounds the number of tries.
const SHRINK = 0.97;

let graphemes: Intl.Segmenter | undefined;

/** Cuts the visible text and renders each part by itself, so that no tag spans two chunks. */
export function split(runs: readonly Run[], format: Format): Chunk[] {
  const text = textOf(runs).trimEnd();
  const slice = slicer(runs);
  const chunks: Chunk[] = [];
  let start = skipSeparator(text, 0);
  let room = format.maxLength;
  while (start < text.length) {
    const end = cutPoint(text, start, room);
    const visible = text.slice(start, end).trimEnd();
    const chunk = render(slice(start, start + visible.length), format);
    const size = sizeOf(chunk, format);
    if (size > format.maxLength && room > 1) {
      room = Math.max(1, Math.floor(visible.length * Math.min(format.maxLength / size, SHRINK)));
      continue;
    }
    if (visible) chunks.push(chunk);
    start = skipSeparator(text, end);
    room = format.maxLength;
  }
  return chunks;
}

/** Where a chunk of at most `room` units ends: after a paragraph, line or word if that fills half of it. */
function cutPoint(text: string, start: number, room: number): number {
  if (start + room >= text.length) return text.length;
  const window = text.slice(start, start + room + 2);
  for (const separator of SEPARATORS) {
    const at = window.lastIndexOf(separator, room);
    if (at >= room / 2) return start + at;
  }
  graphemes ??= new Intl.Segmenter("en");
  const boundary = graphemes.segment(window).containing(room)?.index;
  if (boundary) return start + boundary;
  // One endless cluster of combining marks: all that can be kept whole is a code point.
  const insidePair = (window.codePointAt(room - 1) ?? 0) > 0xffff;
  return start + (insidePair ? room - 1 || 2 : room);
}

/** Passes blank lines or one space. The next line keeps its indent, which matters in code. */
function skipSeparator(text: string, from: number): number {
  const separator = /\s{0,200}\n| (?! )/y;
  separator.lastIndex = from;
  return separator.test(text) ? separator.lastIndex : from;
}

/** Returns a function that gives the runs between two offsets. `start` never goes back. */
function slicer(runs: readonly Run[]): (start: number, end: number) => Run[] {
  let first = 0;
  let firstOffset = 0;
  return (start, end) => {
    const slice: Run[] = [];
    for (let i = first, offset = firstOffset, run; offset < end && (run = runs[i]); i++) {
      if (offset <= start) [first, firstOffset] = [i, offset];
      const text = run.text.slice(Math.max(0, start - offset), end - offset);
      if (text) slice.push({ text, marks: run.marks });
      offset += run.text.length;
    }
    return slice;
  };
}
