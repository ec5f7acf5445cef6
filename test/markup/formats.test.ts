import { describe, expect, it } from "vitest";
import { discordFormat } from "../../adapters/discord/format.ts";
import { slackFormat } from "../../adapters/slack/format.ts";
import { telegramFormat } from "../../adapters/telegram/format.ts";
import { layOut } from "../../src/markup/lay-out.ts";

const shown = (format, text, literal = false) =>
  layOut(text, format, literal)
    .map((chunk) => chunk.text)
    .join("\f");
const html = (text) => shown(telegramFormat, text);

const STYLES =
  "# Title\n\n**b** *i* ~~s~~ `a<b` [site](https://example.com/a_(b)?x=1&y=2)\n\n> one\n> two\n\n```ts\na && b\n```";

describe("styles", () => {
  it("writes Telegram's HTML", () => {
    expect(html(STYLES)).toBe(
      '<b>Title</b>\n\n<b>b</b> <i>i</i> <s>s</s> <code>a&lt;b</code> <a href="https://example.com/a_%28b%29?x=1&amp;y=2">site</a>' +
        '\n\n<blockquote>one\ntwo</blockquote>\n\n<pre><code class="language-ts">a &amp;&amp; b</code></pre>',
    );
  });

  it("writes Discord's Markdown", () => {
    expect(shown(discordFormat, STYLES)).toBe(
      "**Title**\n\n**b** *i* ~~s~~ `a<b` [site](https://example.com/a_%28b%29?x=1&y=2)\n\n> one\n> two\n\n```ts\na && b\n```",
    );
  });

  it("writes Slack's mrkdwn", () => {
    expect(shown(slackFormat, STYLES)).toBe(
      "*Title*\n\n*b* _i_ ~s~ `a&lt;b` <https://example.com/a_%28b%29?x=1&amp;y=2|site>\n\n> one\n> two\n\n```\na &amp;&amp; b\n```",
    );
    expect(shown(slackFormat, "**one\ntwo**")).toBe("*one*\n*two*");
  });

  it("keeps addresses in the plain form, and for a format with no styles", () => {
    const plain = "Title\n\nb i s a<b site (https://example.com/a_%28b%29?x=1&y=2)\n\n> one\n> two\n\na && b";
    expect(layOut(STYLES, telegramFormat, false)[0].plain).toBe(plain);
    expect(shown({ maxLength: 500, escape: (text) => text }, STYLES)).toBe(plain);
  });

  it.each([
    ["- a\n  - b\n- [x] c\n- [ ] d", "• a\n    ◦ b\n☑ c\n☐ d"],
    ["3. a\n\n4. b", "3. a\n\n4. b"],
    ["- ```\n  x\n  ```", "• \n<pre>x</pre>"],
    ["> a\n> > b", "<blockquote>a\n\nb</blockquote>"],
    ["## A **b**", "<b>A b</b>"],
    ["5~10 or 20~30", "5~10 or 20~30"],
    ["42.", "42."],
    [">", "&gt;"],
    ["see [1]\n\n[1]: https://example.com", "see [1]\n\n[1]: https://example.com"],
    ["![cat](https://example.com/c.png)", '<a href="https://example.com/c.png">cat</a>'],
    ['```js title="a.js"\nx\n```', 'title="a.js"\n<pre><code class="language-js">x</code></pre>'],
    ["```py\nstill being writ", '<pre><code class="language-py">still being writ</code></pre>'],
  ])("lays out %j", (source, expected) => expect(html(source)).toBe(expected));
});

describe("tables", () => {
  it("draws a narrow one as a grid", () => {
    expect(html("| Item | Qty |\n|---|--:|\n| **Tea** | 2 |\n| 緑茶葉 | 10 |")).toBe(
      "<pre>Item   │ Qty\n───────┼────\nTea    │   2\n緑茶葉 │  10</pre>",
    );
  });

  it("gives a wide one a record for each row", () => {
    const long = "word ".repeat(12).trim();
    expect(html(`| Name | Note |\n|---|---|\n| a | ${long} |\n| b | |`)).toBe(
      `<b>Name</b>: a\n<b>Note</b>: ${long}\n\n<b>Name</b>: b`,
    );
  });

  it("keeps a cell that has no heading", () => {
    expect(html("| a | b |\n|---|---|\n| 1 | 2 | surplus |")).toContain("surplus");
  });
});

describe("text stays text", () => {
  it("shows HTML as typed, and makes no tag of entities", () => {
    expect(html("<script>x</script>\n\n*a* <b>b</b> &lt;i&#62;")).toBe(
      "&lt;script&gt;x&lt;/script&gt;\n\n<i>a</i> &lt;b&gt;b&lt;/b&gt; &lt;i&gt;",
    );
  });

  it.each(["tg://user?id=1", "javascript:alert", "!channel", "@U123"])("makes no link to %s", (target) => {
    expect(html(`[x](${target})`)).not.toContain("<a");
    expect(shown(slackFormat, `[x](${target})`)).toBe(`x (${target})`);
  });

  it("does not read literal text as Markdown", () => {
    const text = "# *a* <b> /dock_slack _c_ [d](e) https://example.com/_f_";
    expect(shown(telegramFormat, text, true)).toBe(text.replace("<b>", "&lt;b&gt;"));
    expect(shown(discordFormat, text, true)).toBe(
      "\\# \\*a\\* <b> /dock_slack \\_c\\_ \\[d](e) https://example.com/_f_",
    );
    expect(shown(slackFormat, "*a* /dock_slack 2 * 3", true)).toBe("\u00AD*\u00ADa* /dock_slack 2 * 3");
  });

  it("lets no code end its own block", () => {
    for (const format of [discordFormat, slackFormat]) {
      expect(shown(format, "``````\n```\n`````\n``````").match(/```/g)).toHaveLength(2);
    }
  });

  it("pings nobody on Telegram, and leaves addresses whole", () => {
    expect(layOut("@ann a@example.com https://example.com/@ann", telegramFormat, false)).toEqual([
      {
        text: "<code>@ann</code> a@example.com https://example.com/@ann",
        plain: "@\u2060ann a@example.com https://example.com/@ann",
      },
    ]);
    expect(html("@**ann**")).toBe("<code>@</code><b>ann</b>");
  });

  it.each([true, false])("pings nobody on Discord or Slack (literal: %s)", (literal) => {
    const text = "@everyone @here <@1> <@!1> <@&2> <!channel> <@U1> <!subteam^S1>";
    const [discord] = layOut(text, discordFormat, literal);
    const [slack] = layOut(text, slackFormat, literal);
    expect(discord.text + discord.plain).not.toMatch(/@everyone|@here|<@[!&]?\d/);
    expect(slack.text + slack.plain).not.toContain("<");
  });
});
