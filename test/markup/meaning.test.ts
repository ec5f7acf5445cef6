import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { discordFormat } from "../../adapters/discord/format.ts";
import { slackFormat } from "../../adapters/slack/format.ts";
import { telegramFormat } from "../../adapters/telegram/format.ts";
import { layOut } from "../../src/markup/lay-out.ts";

const sent = (format, text) => layOut(text, format, false)[0].text;
const html = (text) => sent(telegramFormat, text);
const unescapeHtml = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

// Styles are written as marks that no test's text holds, so that what is left is the platform's escaped text.
const mark = (inner) => `‹${inner}›`;
const PLATFORMS = [
  { name: "Telegram", format: telegramFormat, read: unescapeHtml },
  { name: "Discord", format: discordFormat, read: (text) => text.replace(/\\([^\sa-z\d])/gi, "$1") },
  { name: "Slack", format: slackFormat, read: (text) => unescapeHtml(text).replace(/[\u00AD\u200B]/g, "") },
];

const CODE_IN_PROSE = String.raw`2*3*4 a*b x**2 (a+b)*(c-d) 3*-1 *.js src/**/*.ts COUNT(*) '*' "*" [*] /* */ */5 f***ing
  __init__.py __name__ snake_case x_{i} a[0]_1 C:\Users\me\.config \\server\share \d+\.\d+ ~\.ssh \(x^2\) ¯\_(ツ)_/¯
  handlers[0](event) m[i][j] List<String> a<b AT&T &nope; 5~10 ~/notes $5 50% C# a|b plain 語`.split(/\s+/);

describe.each(PLATFORMS)("on $name", ({ format, read }) => {
  const shown = (text) => read(sent({ ...format, bold: mark, italic: mark, strike: mark }, text));

  it("code in prose arrives as it was written, beside styles and inside them", () => {
    const words = fc.array(fc.constantFrom(...CODE_IN_PROSE), { minLength: 1, maxLength: 4 });
    const phrase = fc.tuple(words, fc.constantFrom("", "", "**", "*", "_", "~~"));
    fc.assert(
      fc.property(fc.array(phrase, { minLength: 1, maxLength: 5 }), (phrases) => {
        const write = (style) => phrases.map(([list, sign]) => style(`see ${list.join(" ")} here`, sign)).join(", ");
        expect(shown(write((text, sign) => sign + text + sign))).toBe(
          write((text, sign) => (sign ? mark(text) : text)),
        );
      }),
      { seed: 11, numRuns: 300 },
    );
  });

  it.each([
    "2019. a\n2023. b",
    "3) c\n2) b\n007) a",
    "1. a\n1. b",
    "+ faster",
    "*",
    "* * * * * backup",
    "* * * * *",
    ">50% agree",
    ">>> print(1)",
    "^.*foo.*$",
    "use __FILE__ here",
    "2 + 2\n=\n4",
    "****1234 and ****5678",
    "cd C:\\temp\\\ndir",
  ])("%j arrives as it was written", (text) => expect(shown(text)).toBe(text));

  it.each([
    ["&copy; &#169; &amp;lt;", "© © &lt;"],
    ["snake\\_case \\*x\\* 1\\. \\$5 \\\\", "snake_case *x* 1. $5 \\"],
    ["+ fast\n- dear", "+ fast\n\n- dear"],
    ["**天气：**明天下雨", "‹天气：›明天下雨"],
    ["这是**“重点”**内容，**API**를", "这是‹“重点”›内容，‹API›를"],
    ["**Note:**text, **S**mart, habl**o**", "‹Note:›text, ‹S›mart, habl‹o›"],
    ["**/help**, **.env**, **a**/**b**, ***c***", "‹/help›, ‹.env›, ‹a›/‹b›, ‹‹c››"],
    ['(*a*) "*b*" —*c* 🙂*d* *"e"* *f (g)* *h.* __i j__', '(‹a›) "‹b›" —‹c› 🙂‹d› ‹"e"› ‹f (g)› ‹h.› ‹i j›'],
    ["| a | b |\n|-|-|\n| 1<br>**2 c** | 3 |", "‹a›: 1\n‹2 c›\n‹b›: 3"],
  ])("%j shows as %j", (text, expected) => expect(shown(text)).toBe(expected));
});

it("decodes entities in a link, but not in code, and lets none ping", () => {
  expect(html("[R&amp;D](https://example.com/?a&amp;b) `&copy;`")).toBe(
    '<a href="https://example.com/?a&amp;b">R&amp;D</a> <code>&amp;copy;</code>',
  );
  expect(sent(discordFormat, "&#64;everyone")).not.toContain("@everyone");
  expect(sent(slackFormat, "&lt;!channel&gt;")).not.toContain("<");
});

it("keeps Discord from numbering a list again", () => {
  expect(sent(discordFormat, "2019. a\n2023. b, in 2024. c")).toBe("2019\\. a\n2023\\. b, in 2024. c");
});

it("parts a style from the word that it touches on Slack", () => {
  expect(sent(slackFormat, "这是**重点**。 **a**, b")).toBe("这是\u200B*重点*\u200B。 *a*, b");
});
