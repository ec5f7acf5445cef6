// Finds keys in text as a reader would see it, so that escapes, emphasis and line breaks cannot disguise one.
import { unescape } from "node:querystring";
import { decodeEntities, ENTITY } from "./entities.ts";

const ESCAPE = new RegExp(String.raw`${ENTITY.source}|(?:%[\da-fA-F]{2})+|\\u[\da-fA-F]{4}`, "g");
const UNFINISHED_ESCAPE = /(?:&#?[a-zA-Z\d]{0,32}|%[\da-fA-F]?|\\(?:u[\da-fA-F]{0,3})?)$/;
/** What Markdown may take for markup, and what takes no ink. */
const IGNORED = /[\s\\*_~`[\]>|\p{Cf}]/gu;
const ESCAPE_OR_IGNORED = new RegExp(`${ESCAPE.source}|${IGNORED.source}`, "gu");

/** The text is looked up in blocks of this length. A match of `2 * BLOCK - 1` characters always holds a whole block. */
const BLOCK = 3;
/** A piece of a key that is shorter than this could be chance, or a public prefix such as `xoxb-`. */
const SHORTEST_PIECE = 12;
/** A piece of this length is no chance, even if it reads like words. */
const SURE_PIECE = 24;
const CHANGE_OF_KIND = /\d(?=[a-zA-Z])|[a-zA-Z](?=\d)|[a-z](?=[A-Z])/g;

interface Key {
  bare: string;
  hasSpaces: boolean;
}

/** A start and an end offset. */
type Span = [number, number];

export class KeyFinder {
  readonly #keys = new Map<string, Key>();
  /** Each place at which a block occurs in a key. */
  readonly #places = new Map<string, { key: Key; offset: number }[]>();

  add(secret: string): void {
    if (this.#keys.has(secret)) return;
    const key = { bare: bare(secret), hasSpaces: /\s/.test(secret) };
    this.#keys.set(secret, key);
    for (let offset = 0; offset + BLOCK <= key.bare.length; offset++) {
      const block = key.bare.slice(offset, offset + BLOCK);
      this.#places.set(block, [...(this.#places.get(block) ?? []), { key, offset }]);
    }
  }

  /** Puts `blank` in place of each key, and of each piece of one that is long enough to recognise. */
  replace(text: string, blank: string): string {
    if (this.#keys.size === 0) return text;
    let result = "";
    let copiedUpTo = 0;
    for (const [start, end] of this.#find(text)) {
      if (start >= copiedUpTo) result += text.slice(copiedUpTo, start) + blank;
      copiedUpTo = Math.max(copiedUpTo, end);
    }
    result += text.slice(copiedUpTo);
    // A key that is mostly signs has too little bare text to be found above.
    for (const [secret, key] of this.#keys) if (!isFindable(key)) result = result.replaceAll(secret, blank);
    return result;
  }

  /** Cuts off an end that the next characters could turn into a key. */
  withoutKeyStart(text: string): string {
    if (this.#keys.size === 0) return text;
    text = text.replace(UNFINISHED_ESCAPE, "");
    const seen = bare(text);
    let offsets: number[] | undefined;
    let end = text.length;
    for (const key of this.#keys.values()) {
      for (let start = Math.max(0, seen.length - key.bare.length + 1); start < seen.length; start++) {
        if (seen[start] !== key.bare[0] || !key.bare.startsWith(seen.slice(start))) continue;
        const at = (offsets ??= offsetsOf(text))[start]!;
        // The last letter of "cats" is not the start of "sk-".
        const endsAWord = seen.length - start < BLOCK && /[a-z]/i.test(text[at - 1] ?? "");
        if (!endsAWord) end = Math.min(end, at);
      }
    }
    return text.slice(0, end);
  }

  #find(text: string): Span[] {
    const seen = bare(text);
    const spans: Span[] = [];
    let offsets: number[] | undefined;
    for (let at = 0; at + BLOCK <= seen.length; at += BLOCK) {
      const places = this.#places.get(seen.slice(at, at + BLOCK));
      if (!places) continue;
      let foundUpTo = 0;
      for (const { key, offset } of places) {
        const [start, end] = sharedStretch(seen, at, key.bare, offset);
        if (!isFindable(key) || end - start < Math.min(key.bare.length, SHORTEST_PIECE)) continue;
        offsets ??= offsetsOf(text);
        const span: Span = [offsets[start]!, endOfCharacter(text, offsets[end - 1]!)];
        if (isChance(seen.slice(start, end), text.slice(...span), key)) continue;
        spans.push(span);
        foundUpTo = Math.max(foundUpTo, end);
      }
      at = Math.max(at, foundUpTo - BLOCK);
    }
    return spans.sort(([a], [b]) => a - b);
  }
}

function isFindable(key: Key): boolean {
  return key.bare.length >= 2 * BLOCK - 1;
}

/** The span of `text` around `at` that equals `key` around `offset`. */
function sharedStretch(text: string, at: number, key: string, offset: number): Span {
  let before = 0;
  let after = BLOCK;
  while (before < offset && text[at - before - 1] === key[offset - before - 1]) before++;
  while (offset + after < key.length && text[at + after] === key[offset + after]) after++;
  return [at - before, at + after];
}

/** Whether a match is only ordinary text: "Summer 2024" is not the password `Summer2024`. */
function isChance(piece: string, written: string, key: Key): boolean {
  const looksRandom = piece.length >= SHORTEST_PIECE && (piece.match(CHANGE_OF_KIND)?.length ?? 0) > 1;
  if (looksRandom || piece.length >= SURE_PIECE) return false;
  const isMostOfIt = piece.length > key.bare.length / 2;
  return key.hasSpaces ? piece !== key.bare : !isMostOfIt || /\s/.test(written);
}

/** The text with its escapes decoded, and without markup or spaces. */
function bare(text: string): string {
  return text.replace(ESCAPE, decode).replace(IGNORED, "");
}

function decode(escape: string): string {
  if (escape.startsWith("&")) return decodeEntities(escape);
  return escape.startsWith("%") ? unescape(escape) : String.fromCharCode(parseInt(escape.slice(2), 16));
}

/** For each character of `bare(text)`, where it is written in `text`. */
function offsetsOf(text: string): number[] {
  const offsets: number[] = [];
  let next = 0;
  for (const { 0: piece, index } of text.matchAll(ESCAPE_OR_IGNORED)) {
    while (next < index) offsets.push(next++);
    for (let left = bare(piece).length; left > 0; left--) offsets.push(index);
    next += piece.length;
  }
  while (next < text.length) offsets.push(next++);
  return offsets;
}

/** Where the character or escape that starts at `start` ends. */
function endOfCharacter(text: string, start: number): number {
  const escape = new RegExp(ESCAPE.source, "y");
  escape.lastIndex = start;
  return escape.test(text) ? escape.lastIndex : start + 1;
}
