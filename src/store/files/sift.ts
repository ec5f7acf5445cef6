// Looks for words in a transcript's bytes. Decoding and parsing them first would take several times as long.
import { isAscii } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import type { Spelling } from "../../search/spellings.ts";

const ACCENTS = "(?:[\\xcc\\xcd][\\x80-\\xbf])*";
const BYTES_PER_TURN = 256 * 1024;

interface BytePatterns {
  any: RegExp;
  /** Much quicker, for bytes that are all ASCII. Absent if the word cannot be written in them. */
  ascii?: RegExp;
}

/** The transcripts in which every word may occur. `chunksOf` gives pieces that overlap by more than any word. */
export async function sift(
  transcripts: readonly string[],
  words: readonly Spelling[],
  chunksOf: (transcript: string) => Iterable<Buffer>,
): Promise<string[]> {
  const patterns = words.map(bytePatterns);
  const found: string[] = [];
  for (const transcript of transcripts) {
    let missing = patterns;
    for (const chunk of chunksOf(transcript)) {
      missing = missingFrom(chunk, missing);
      await setImmediate();
      if (missing.length === 0) break;
    }
    if (missing.length === 0) found.push(transcript);
  }
  return found;
}

/** The transcripts in which one of the texts occurs, byte for byte. */
export async function holding(
  transcripts: readonly string[],
  texts: readonly string[],
  chunksOf: (transcript: string) => Iterable<Buffer>,
): Promise<string[]> {
  const found = new Set<string>();
  let bytes = 0;
  for (const transcript of transcripts) {
    for (const chunk of chunksOf(transcript)) {
      if (texts.some((text) => chunk.includes(text))) found.add(transcript);
      if ((bytes += chunk.length) < BYTES_PER_TURN) continue;
      bytes = 0;
      await setImmediate();
    }
  }
  return [...found];
}

function missingFrom(chunk: Buffer, patterns: BytePatterns[]): BytePatterns[] {
  const text = chunk.toString("latin1");
  // Another program may have written letters as JSON escapes, which only parsing can read.
  if (text.includes("\\u") && /\\u(?!00[01])/.test(text)) return [];
  const kind = isAscii(chunk) ? "ascii" : "any";
  return patterns.filter((pattern) => !pattern[kind]?.test(text));
}

function bytePatterns(spelling: Spelling): BytePatterns {
  const letters = spelling.map((forms) => forms.map((form) => Buffer.from(form)));
  const ascii = letters.map((forms) => ofLength(forms, 1));
  const any = letters.map(
    (forms) => `(?:${[1, 2, 3, 4].flatMap((length) => ofLength(forms, length) ?? []).join("|")})`,
  );
  return { any: new RegExp(any.join(ACCENTS)), ascii: ascii.every(Boolean) ? new RegExp(ascii.join("")) : undefined };
}

/** A class for each byte of the forms that have so many. It also matches some other letters, which does no harm. */
function ofLength(forms: readonly Buffer[], length: number): string | undefined {
  const fitting = forms.filter((form) => form.length === length);
  if (fitting.length === 0) return undefined;
  const classAt = (index: number): string =>
    `[${[...new Set(fitting.map((form) => `\\x${form[index]!.toString(16).padStart(2, "0")}`))].join("")}]`;
  return Array.from({ length }, (_, index) => classAt(index)).join("");
}
