import { marked } from "marked";
import { expect, it } from "vitest";
import { discordFormat } from "../../adapters/discord/format.ts";
import { slackFormat } from "../../adapters/slack/format.ts";
import { silenced } from "../../adapters/slack/markdown.ts";
import { telegramFormat } from "../../adapters/telegram/format.ts";
import { layOut } from "../../src/markup/lay-out.ts";

const asSlackReadsIt = (text) =>
  marked.parseInline(layOut(text, slackFormat, false)[0].markdown, { async: false }).replaceAll("\u200B", "");

it.each([
  ["", "天气：", "明天下雨"],
  ["これは", "「重要」", "です"],
  ["请看，", "重点", "。"],
])("%s**%s**%s is bold everywhere", (before, bold, after) => {
  const text = `${before}**${bold}**${after}`;
  expect(layOut(text, telegramFormat, false)[0].text).toBe(`${before}<b>${bold}</b>${after}`);
  expect(layOut(text, discordFormat, false)[0].text).toBe(text);
  expect(layOut(text, slackFormat, false)[0].text).toMatch(new RegExp(`(^|\u200B)\\*${bold}\\*\u200B`));
  expect(asSlackReadsIt(text)).toBe(`${before}<strong>${bold}</strong>${after}`);
});

it.each(["2*3*4", "COUNT(*), SUM(*)", "__init__", "~5 to ~7"])("%s keeps its signs in standard Markdown", (text) => {
  expect(asSlackReadsIt(text)).toBe(text);
});

it.each([
  "`2*3*4`",
  "```js\n2*3*4 // **天：**明\n```",
  "```\n2*3",
  "https://example.com/~a/__b__",
  "# A\n- b\n\n| c |\n|---|",
  "1. a\n   - b\n2. [c](https://example.com)\n\nthen\n\n3. d\n4. e",
  "> a\n\n---\n\nsnake\\_case `\\d\\.`",
  "```\n2019. a\n2023. b\n```",
])("%j is passed on as it is", (text) => expect(layOut(text, slackFormat, false)[0].markdown).toBe(text));

it.each([
  "2019. a\n2023. b",
  "3) c\n2) b",
  "1. a\n1. b",
  "007. Bond",
  "- years:\n\n  2019. a\n  2023. b",
  "> 2019. a\n> 2023. b",
  "+ fast\n- dear",
  "* * * * * backup",
  "* * * * *",
  ">50% agree",
  "2 + 2\n=\n4",
  "call handlers[0](event)",
  String.raw`open C:\Users\me\.config`,
  String.raw`**match \d+\.\d+**`,
  "| a |\n|---|\n| x | y |",
  "see [1]\n\n[1]: Smith",
])("%j, which a standard parser would change, is not left to Slack's", (text) => {
  expect(layOut(text, slackFormat, false)).toEqual([{ text: expect.any(String), plain: expect.any(String) }]);
});

it("no mention is left whole in Slack's Markdown", () => {
  const text = silenced("<!here> <!channel|x> <!subteam^S1> <@U1> @everyone ![](@U1) ann@here.org <!DOCTYPE html>");
  expect(text.match(/\u200B/g)).toHaveLength(6);
  expect(text).toContain("ann@here.org <!DOCTYPE html>");
});

it("a very long answer is parsed once, under one budget", () => {
  expect(layOut("**a* [b](".repeat(5000), slackFormat, false).filter(({ markdown }) => markdown)).toEqual([]);
});
