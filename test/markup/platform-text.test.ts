import { expect, it } from "vitest";
import { teams } from "../../adapters/chat-sdk/platforms/teams.ts";
import { discordFormat } from "../../adapters/discord/format.ts";
import { silenced } from "../../adapters/slack/markdown.ts";
import { telegramFormat } from "../../adapters/telegram/format.ts";
import { layOut } from "../../src/markup/lay-out.ts";

const sent = (format, text, literal = false) => layOut(text, format, literal)[0].text;

it("leaves an address whole, although it holds what looks like a mention", () => {
  const addresses = "https://example.com/@here and ann@hereford.example";
  expect([sent(discordFormat, addresses), silenced(addresses)]).toEqual([addresses, addresses]);
  expect(sent(telegramFormat, "https://example.com/?a=1&b=@ann")).toBe("https://example.com/?a=1&amp;b=@ann");
});

it("keeps Teams from numbering a list again, or reading a line's first sign as markup", () => {
  expect(sent(teams.format, "2019. a\n2023. b")).toBe("2019\\. a  \n2023\\. b");
  expect(sent(teams.format, "> 5\n\n+ a\n\n- b\n\n3) c", true)).toBe("\\> 5\n\n\\+ a\n\n\\- b\n\n3\\) c");
});
