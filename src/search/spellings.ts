// The ways in which a word may be written: in either case, with or without accents, in full or half width.

/** For each letter of a word, the characters that count as that letter. Any may be followed by combining accents. */
export type Spelling = readonly (readonly string[])[];

// Latin, Greek and Cyrillic with their accented letters, and the full-width forms.
const RANGES = [
  [0x21, 0x52f],
  [0x1e00, 0x1fff],
  [0xff01, 0xff5e],
] as const;
const ACCENTS = "[\\u0300-\\u036f]";

let variantsByLetter: Map<string, string[]> | undefined;

function plainLetter(character: string): string {
  const plain = character.normalize("NFKD").replace(new RegExp(ACCENTS, "g"), "").toLowerCase().replace("ς", "σ");
  return Array.from(plain).length === 1 ? plain : character.toLowerCase();
}

const foldedLetters = new Map<string, string>();

/** The same for all the characters that count as one letter, and empty for an accent. */
export function foldedLetter(character: string): string {
  let folded = foldedLetters.get(character);
  if (folded === undefined) {
    // Letters such as the Turkish dotless i meet their other forms only in upper case.
    folded = new RegExp(ACCENTS).test(character)
      ? ""
      : plainLetter(Array.from(plainLetter(character).toUpperCase())[0]!);
    foldedLetters.set(character, folded);
  }
  return folded;
}

function allVariants(): Map<string, string[]> {
  const variants = new Map<string, string[]>();
  for (const [first, last] of RANGES) {
    for (let code = first; code <= last; code++) {
      const character = String.fromCodePoint(code);
      const letter = plainLetter(character);
      variants.set(letter, [...(variants.get(letter) ?? []), character]);
    }
  }
  return variants;
}

export function spellingOf(word: string): Spelling {
  const variants = (variantsByLetter ??= allVariants());
  return Array.from(word.normalize("NFC").replace(new RegExp(ACCENTS, "g"), ""), (character) => {
    const forms = [
      character,
      character.toLowerCase(),
      character.toUpperCase(),
      ...(variants.get(plainLetter(character)) ?? []),
    ];
    return [...new Set(forms)].filter((form) => Array.from(form).length === 1);
  });
}

/** A pattern that JavaScript, with the flag `u`, and PostgreSQL read alike. */
export function patternOf(spelling: Spelling): string {
  const escaped = (character: string): string => character.replace(/[\\\]^[-]/, "\\$&");
  return spelling.map((forms) => `[${forms.map(escaped).join("")}]`).join(`${ACCENTS}*`);
}
