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
])("%j is passed on as it is", (text) => expect(layOut(text, slackFormat, false)[0].markdown).toBe(text));

it("no mention is left whole in Slack's Markdown", () => {
  const text = silenced("<!here> <!channel|x> <!subteam^S1> <@U1> @everyone ![](@U1) ann@here.org <!DOCTYPE html>");
  expect(text.match(/\u200B/g)).toHaveLength(6);
  expect(text).toContain("ann@here.org <!DOCTYPE html>");
});

it("a very long answer is parsed once, under one budget", () => {
  expect(layOut("**a* [b](".repeat(5000), slackFormat, false).filter(({ markdown }) => markdown)).toEqual([]);
});
