import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ALL_CATALOGUES } from "../../src/language/all-catalogues.ts";
import { allMessages, valuesIn } from "../../src/language/check-messages.ts";

test("every catalogue is listed, under a prefix of its own", async () => {
  const files = ["src", "adapters"].flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith("messages/index.ts"))
      .map((path) => `../../${root}/${path}`),
  );
  for (const file of files) expect(ALL_CATALOGUES, file).toContain((await import(file)).words);
  expect(new Set(ALL_CATALOGUES.map(({ prefix }) => prefix)).size).toBe(files.length);
});

describe.each(["pt", "zh-Hant", "zh-Hans"] as const)("%s", (language) => {
  test("has every key, with the same values and commands as the English", async () => {
    const [english, translated] = [await allMessages("en"), await allMessages(language)];
    const commandsIn = (message: string) => [...new Set(message.match(/(?<![\w/])\/[a-z]+/g))].sort();
    expect([...translated.keys()].sort()).toEqual([...english.keys()].sort());
    for (const [key, message] of translated) {
      expect(await valuesIn(message), key).toEqual(await valuesIn(english.get(key)!));
      expect(commandsIn(message), key).toEqual(commandsIn(english.get(key)!));
    }
  });
});
