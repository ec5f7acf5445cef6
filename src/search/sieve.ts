// A Bloom filter of the short runs of letters in a transcript. A word whose bits are not all set is not in it.
import { foldedLetter, type Spelling } from "./spellings.ts";

const MOST_BYTES = 2 ** 17;
const FEWEST_BYTES = 64;
const BITS_PER_RUN = 4;
/** Halving a sieve this full leaves it about 45% full, at which a run passes by chance once in 25 times. */
const FULLEST_TO_HALVE = 0.26;
/** From here on, as in Chinese, two characters say as much as four letters. */
const FIRST_WIDE_CHARACTER = 0x2e80;
const SPACE = 0x20;

export class Sieve {
  readonly #bytes = new Uint8Array(MOST_BYTES);

  add(text: string): void {
    forEachBit(text, (bit) => (this.#bytes[bit >> 3]! |= 1 << (bit & 7)));
  }

  /** As few bytes as still tell words apart. A bit's place in them is its number modulo their count of bits. */
  finish(): Uint8Array {
    let bytes = this.#bytes;
    while (bytes.length > FEWEST_BYTES && shareSet(bytes) < FULLEST_TO_HALVE) {
      const upper = bytes.subarray(bytes.length / 2);
      bytes = bytes.subarray(0, upper.length).map((byte, index) => byte | upper[index]!);
    }
    return bytes;
  }
}

/** The bits that a text sets if it holds this word, in any spelling. */
export function bitsOf(word: Spelling): number[] {
  const bits = new Set<number>();
  forEachBit(word.map(([typed]) => typed).join(""), (bit) => bits.add(bit));
  return [...bits];
}

/** Stored sieves depend on this. A change to it needs a migration that clears them. */
function forEachBit(text: string, visit: (bit: number) => void): void {
  const letters: number[] = [];
  for (const character of text) {
    const letter = foldedLetter(character);
    if (letter) letters.push(letter.codePointAt(0)!);
  }
  letters.forEach((first, start) => {
    const end = Math.min(letters.length, start + (first >= FIRST_WIDE_CHARACTER ? 2 : 4));
    let run = 0;
    for (let index = start; index < end && letters[index]! > SPACE; index++) {
      let hash = (run = mixed(run ^ letters[index]!));
      for (let count = 0; count < BITS_PER_RUN; count++) visit((hash = mixed(hash + 1)) & (MOST_BYTES * 8 - 1));
    }
  });
}

function mixed(value: number): number {
  const product = Math.imul(value ^ (value >>> 16), 0x9e3779b1);
  return product ^ (product >>> 15);
}

function shareSet(bytes: Uint8Array): number {
  let count = 0;
  for (let index = 0; index < bytes.length; index++) for (let byte = bytes[index]!; byte; byte &= byte - 1) count++;
  return count / (bytes.length * 8);
}
