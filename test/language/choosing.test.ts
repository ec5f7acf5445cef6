import { expect, test } from "vitest";
import { ALICE_LINKED, startChat } from "../support/dialogue.ts";

test.each([
  ["pt-br", "Não há nada em andamento."],
  ["zh-TW", "目前沒有進行中的回覆。"],
  ["zh-hant", "目前沒有進行中的回覆。"],
  ["zh_CN", "当前没有进行中的回复。"],
  ["zh", "当前没有进行中的回复。"],
  ["en-GB", "Nothing is running."],
  ["de", "Não há nada em andamento."],
  ["not a tag", "Não há nada em andamento."],
  [undefined, "Não há nada em andamento."],
])("the locale %s comes before the config's language", async (locale, reply) => {
  const chat = await startChat({ language: "pt" });
  expect(await chat.alice.on("telegram").says("/stop", { locale })).toBe(reply);
});

test("a message with no locale is answered as the last one with a locale was", async () => {
  const ana = (await startChat()).alice.on("discord");
  await ana.says("oi", { locale: "pt-BR" });
  expect(await ana.says("/stop")).toBe("Não há nada em andamento.");
  await ana.says("hi", { locale: "en-US" });
  expect(await ana.says("/stop")).toBe("Nothing is running.");
});

test("a host rewords a message, or adds a language", async () => {
  const chat = await startChat({
    messages: { "pt-br": { "commands.nothingRunning": "Nada rolando." }, de: { "commands.nothingRunning": "Nichts." } },
  });
  expect(await chat.alice.on("telegram").says("/stop", { locale: "pt-BR" })).toBe("Nada rolando.");
  expect(await chat.alice.on("telegram").says("/stop", { locale: "pt-PT" })).toBe("Não há nada em andamento.");
  expect(await chat.alice.on("telegram").says("/stop", { locale: "de-AT" })).toBe("Nichts.");
});

test.each([
  [{ language: "de" }, 'there are no messages in "de"'],
  [{ language: "Portuguese" }, "expected a language tag"],
  [{ messages: { pt: { "commands.nothingRuning": "x" } } }, 'Did you mean "commands.nothingRunning"?'],
  [{ messages: { pt: { "commands.gone": "{nome}" } } }, "there is no value {nome}"],
  [{ messages: { pt: { "commands.gone": "{name" } } }, "not an ICU message"],
])("%j is refused at the start", async (config, fault) => {
  await expect(startChat(config)).rejects.toThrow(fault);
});

test("/language wins over the locale, on every linked account and after a restart, until it is set to auto", async () => {
  const chat = await startChat({ session: ALICE_LINKED });
  const [here, there] = [chat.alice.on("telegram"), chat.alice.on("discord")];
  expect(await here.says("/language 繁體", { locale: "pt-BR" })).toBe("我會使用繁體中文與你交談。");
  await chat.restart();
  expect(await there.says("/stop", { locale: "en-US" })).toBe("目前沒有進行中的回覆。");
  expect(await chat.bob.on("telegram").says("/stop")).toBe("Nothing is running.");
  await there.says("/language auto");
  expect(await here.says("/stop", { locale: "pt-BR" })).toBe("Não há nada em andamento.");
});

test("numbers, plurals and dates follow the reader's region", async () => {
  const alice = (await startChat({}, { agent: () => ({ text: "ok", usage: { inputTokens: 12_345 } }) })).alice.on(
    "telegram",
  );
  await alice.says("oi");
  const status = await alice.says("/status", { locale: "pt-BR" });
  expect(status).toContain("12.345 de 128.000 tokens");
  expect(status).toContain("8 de jan. de 2030, 04:00");
  expect(await alice.says("/status", { locale: "zh-CN" })).toContain("2030年1月8日");
  expect(await alice.says("/status", { locale: "en-GB" })).toContain("8 Jan 2030, 04:00");
  expect(await alice.says("/context", { locale: "pt" })).toContain("2 mensagens");
});
