import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { discordFormat } from "../../adapters/discord/format.ts";
import { slackFormat } from "../../adapters/slack/format.ts";
import { telegramFormat } from "../../adapters/telegram/format.ts";
import { layOut } from "../../src/markup/lay-out.ts";

const FAMILY = "👨‍👩‍👧‍👦";
const FORMATS = Object.entries({
  telegram: telegramFormat,
  discord: discordFormat,
  slack: slackFormat,
  markdown: { maxLength: 4000 },
});
const texts = (chunks) => chunks.map((chunk) => chunk.text);

function expectSendable(chunks, format) {
  for (const form of chunks.flatMap(({ text, plain }) => [text, plain])) {
    expect(format.lengthOf?.(form) ?? form.length).toBeLessThanOrEqual(format.maxLength);
    expect(form.trim()).not.toBe("");
    expect(form.isWellFormed()).toBe(true);
  }
}

function expectBalancedTags(html) {
  const open = [];
  for (const [, closing, name] of html.matchAll(/<(\/?)(\w+)[^<>]*>/g)) {
    if (closing) expect(open.pop()).toBe(name);
    else open.push(name);
  }
  expect(open).toEqual([]);
}

describe("where it cuts", () => {
  const cut = (text) => texts(layOut(text, { maxLength: 20 }, false));

  it("prefers a paragraph, then a line, then a word", () => {
    expect(cut("one two three\n\nfour\nfive six")).toEqual(["one two three", "four\nfive six"]);
    expect(cut("one two three\nfour five six")).toEqual(["one two three", "four five six"]);
    expect(cut("one two three four five six")).toEqual(["one two three four", "five six"]);
  });

  it("reopens a fence and keeps the indent", () => {
    expect(cut("```py\nif a:\n  b()\n  c()\n```").join("\f")).toMatch(/\f```py\n {2}[bc]\(\)/);
  });

  it("leaves Markdown alone without a format, 4,000 at a time", () => {
    expect(layOut("**a** <b>", undefined, false)).toEqual([{ text: "**a** <b>", plain: "**a** <b>" }]);
    expect(texts(layOut("x".repeat(4001), undefined, true))).toEqual(["x".repeat(4000), "x"]);
  });

  it("carries a style over a cut", () => {
    const chunks = layOut(`**${"word ".repeat(1000)}end**`, telegramFormat, false);
    expect(texts(chunks)).toEqual([
      expect.stringMatching(/^<b>word.*word<\/b>$/),
      expect.stringMatching(/^<b>word.*end<\/b>$/),
    ]);
  });

  it("sends nothing for a blank reply", () => {
    expect(layOut(" \n", telegramFormat, false)).toEqual([]);
  });
});

describe.each(FORMATS)("%s", (name, format) => {
  it.each([300, 5000])("splits a code block with an info line of %i and emoji at the cut", (infoLength) => {
    // Where the source is cut, a long info line moves into the block.
    format = { ...format, takesMarkdown: false };
    const chunks = layOut(`\`\`\`js ${"Z".repeat(infoLength)}\n${FAMILY.repeat(546)}\n\`\`\``, format, false);
    expectSendable(chunks, format);
    for (const text of texts(chunks)) {
      expect(text.match(/^```|<\/?pre>/gm)?.length ?? 0).toBe(text.includes(FAMILY) || name === "markdown" ? 2 : 0);
      expect(text.replaceAll(FAMILY, "")).toMatch(/^[\n -~]*$/);
    }
    const all = texts(chunks).join("");
    expect([all.split(FAMILY).length - 1, all.split("Z").length - 1]).toEqual([546, infoLength]);
  });

  it("fits, loses nothing and repeats itself for any mix of markup", () => {
    const signs = "*,**,_,~~,`, , ,[,],](https://example.com/?a&b),<,>,&,<b>,@ann,\\,|";
    const lineStarts = "\n,\r\n,\n\n,\n```\n,\n```js\n,\n> ,\n- ,\n  - ,\n1. ,\n# ,\n|-|-|\n";
    const markup = fc.constantFrom(...signs.split(","), ...lineStarts.split(","));
    // Only these are counted: they can be neither markup nor a language's name.
    const words = fc.tuple(fc.constantFrom("é", "語", FAMILY, "🇵🇹"), fc.integer({ min: 1, max: 40 }));
    const reply = fc.array(
      fc.oneof(
        markup,
        markup,
        words.map(([word, times]) => word.repeat(times)),
      ),
      { maxLength: 80, size: "max" },
    );
    const count = (text) => ["é", "語", FAMILY, "🇵🇹"].map((word) => text.split(word).length - 1);
    fc.assert(
      fc.property(reply, fc.integer({ min: 150, max: 600 }), fc.boolean(), (parts, maxLength, literal) => {
        const source = parts.join("");
        const small = { ...format, maxLength };
        const chunks = layOut(source, small, literal);
        expectSendable(chunks, small);
        expect(layOut(source, small, literal)).toEqual(chunks);
        if (name === "telegram") texts(chunks).forEach(expectBalancedTags);
        // A table's headings and a fence's info line may be repeated.
        const mayRepeat = source.includes("|-|") || name === "markdown";
        for (const form of ["text", "plain"]) {
          const found = count(chunks.map((chunk) => chunk[form]).join("\n"));
          expect(mayRepeat ? found.map((n, i) => Math.min(n, count(source)[i])) : found).toEqual(count(source));
        }
      }),
      { seed: 7, numRuns: 300 },
    );
  });
});

describe("hostile replies of 120,000 characters", () => {
  const fill = (unit, share = 1) => unit.repeat((120_000 * share) / unit.length);
  const units = [
    "*",
    "[",
    ">",
    "> ",
    "- ",
    "- a\n",
    "*a ",
    "[a](",
    "`a``",
    "_",
    "[a",
    "\\",
    "&lt;",
    "：**天",
    "1",
    "<a ",
    "&",
    "@",
    " ",
    "\n",
    "\u0301",
    "```\n",
    ">a\nb\n",
  ];
  it.each([
    ...units.map((unit) => [JSON.stringify(unit), `*a*\n\n${fill(unit)}a*`]),
    ["nested emphasis", fill("*a ", 0.5) + fill("a* ", 0.5)],
    ["a vast table", `${fill("a|", 0.25)}\n${fill("-|", 0.25)}\n${fill("a\n", 0.5)}`],
    ["one long address used often", `[r]: https://example.com/${fill("a", 0.5)}\n\n${fill("[r]\n\n", 0.5)}`],
    ["a long link", `[a](https://example.com/${fill("&")})`],
  ])("%s", (_, text) => {
    for (const [, format] of FORMATS) {
      const chunks = layOut(`${text}\n\nEND`, format, false);
      expectSendable(chunks, format);
      expect(chunks.at(-1).plain).toContain("END");
      expect(chunks.length).toBeLessThan(400);
    }
  });
});
