import fc from "fast-check";
import { expect, test } from "vitest";
import { bitsOf, Sieve } from "../../src/search/sieve.ts";
import { foldedLetter, spellingOf } from "../../src/search/spellings.ts";

function sieveOf(text: string) {
  const sieve = new Sieve();
  sieve.add(text);
  const bytes = sieve.finish();
  return (word: string) => bitsOf(spellingOf(word)).every((bit) => bytes[(bit >> 3) % bytes.length] & (1 << (bit & 7)));
}

test("all the characters that a search takes for one letter are one letter to the sieve", () => {
  const apart = [];
  for (let code = 0x21; code < 0x1f000; code++) {
    if (code === 0x3400) code = 0xa000;
    for (const forms of spellingOf(String.fromCodePoint(code)))
      if (new Set(forms.map(foldedLetter)).size > 1) apart.push(forms.join(""));
  }
  expect(apart).toEqual([]);
});

test("a sieve passes any part of its text, and few other words", () => {
  const text = fc.string({ unit: fc.constantFrom(...Array.from("abçÉ退款📦Ｚ -")), maxLength: 12 });
  const property = fc.property(text, text, text, (before, part, after) => sieveOf(before + part + after)(part));
  fc.assert(property, { seed: 15, numRuns: 60 });

  const words = Array.from({ length: 6000 }, (_, index) =>
    String.fromCodePoint(0x4e00 + (index % 100), 0x5e00 + Math.floor(index / 100)),
  );
  const passes = sieveOf([...words.slice(0, 5000), ...words.flatMap((word) => word.split(""))].join(" "));
  expect(words.slice(5000).filter(passes).length).toBeLessThan(60);
});

test("stored sieves stay readable: a word's bits do not change", () => {
  expect(bitsOf(spellingOf("é退"))).toMatchInlineSnapshot(`
    [
      764498,
      668205,
      958344,
      216546,
      39876,
      105654,
      478715,
      624920,
      230414,
      640079,
      843952,
      278839,
    ]
  `);
});
