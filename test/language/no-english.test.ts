import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { SendError } from "hawser";
import { scriptedModel } from "hawser/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { BUILT_IN } from "../../src/commands/built-in.ts";
import { allMessages } from "../../src/language/check-messages.ts";
import { compile } from "../../src/language/language.ts";
import { link, MODELS, startChat } from "../support/dialogue.ts";
import { tempDir } from "../support/temp.ts";
import { deferred } from "../support/waiting.ts";

// What is typed or named the same way in every language: commands, their fixed arguments, code, ids and product names.
const NOT_PROSE =
  /\/[\w-]+( (confirm|auto))?|`[^`]*`|\w+(\|\w+)+|hawser [a-z ]+|\S*[\w)][:/_][\w~-]\S*|\w+\.md|allowFrom|\bgroups\b|UTF-8|\b[A-Z2-9]{8}\b|\b(zh-Han[st]|en|pt)\b/g;
const SHARED_WORDS =
  /^(telegram|discord|slack|markdown|english|pdfs?|http|mib|utf|alice|bob|carol|fast|tokens?|bot|web|total|terminal|a|as|no|do|me|use|os|ex)$/;

/** The texts of a message, whichever plural or choice is taken. */
async function textsOf(message: string) {
  const texts = (elements) =>
    elements.flatMap(({ type, value, options = {} }) =>
      type === 0 ? value : Object.values(options).flatMap((option: any) => texts(option.value)),
    );
  return texts((await compile(message, "en")).getAst()).join(" ");
}

const wordsIn = (text: string) =>
  text
    .replace(NOT_PROSE, " ")
    .toLowerCase()
    .match(/[\p{sc=Latin}]+/gu) ?? [];
const english = new Set((await Promise.all([...(await allMessages("en")).values()].map(textsOf))).flatMap(wordsIn));
const englishIn = (text: string) =>
  wordsIn(text).filter((word) => word.length > 1 && english.has(word) && !SHARED_WORDS.test(word));

describe.each(["pt", "zh-Hant", "zh-Hans"] as const)("%s", (language) => {
  test("has no English left in any message", async () => {
    const left = [];
    for (const [key, message] of await allMessages(language))
      left.push(...englishIn(await textsOf(message)).map((word) => `${key}: ${word}`));
    expect(left).toEqual([]);
  });

  test("has none in any command's answer, refusal or button, in the menu, or in a notice", async () => {
    const held = deferred();
    const agent = scriptedModel(async ({ messages }) => {
      const last = JSON.stringify(messages.at(-1));
      if (last.includes("x-falha")) return new Error("An English error");
      if (last.includes("x-lento")) await held.promise;
      return last.includes("x-paga") ? { calls: [{ name: "pagar" }] } : "👍";
    });
    const channels = { telegram: { groupPolicy: "open" }, slack: { dmPolicy: "pairing" } };
    const tools = { pagar: { inputSchema: z.object({}), needsApproval: true, execute: () => "👍" } };
    const chat = await startChat(
      { ...MODELS, language, channels, commands: { allow: { compact: "admitted" } } },
      { agent, tools },
    );
    const [alice, elsewhere, room] = [
      chat.alice.on("telegram"),
      chat.alice.on("discord"),
      chat.bob.on("telegram").in("-1"),
    ];

    for (const { name } of [...BUILT_IN, { name: "help" }]) {
      for (const args of ["", "1", "zzz yyy"]) {
        await alice.says("👋");
        for (const user of [alice, room]) await user.says(`/${name} ${args}`);
      }
    }
    const more = [
      "/usage on",
      "/think high",
      "/model fast",
      "/context detail",
      "/search 👋",
      "x-falha",
      "x-paga",
      "/status",
      "/stop",
    ];
    for (const text of [...more, "👋".repeat(50_001), "/dock discord", "/dock web"]) await alice.says(text);
    await alice.says("/zzz", { native: true });
    await alice.says("", { button: "hawser#0" });
    await alice.says("👋", { attachments: [{ ref: "zzz", name: "zzz", mimeType: "text/plain" }] });
    for (const text of ["👋", "/new"]) await chat.person("carol").on("slack").says(text);
    await chat.person("carol").on("slack").in("C1").says("/new");
    await link(alice, elsewhere);
    await alice.says("/dock discord");
    chat.channel("discord").failNext(new SendError("final", "403"));
    await chat.clock.advance("1d");
    for (const text of ["👋", "/undock", "x-lento", "👋", "/status"]) await alice.sends(text);
    await elsewhere.asks("/stop");
    held.resolve();
    await alice.says("/unlink");

    const shown = ["telegram", "discord", "slack"].flatMap((name) => {
      const { messages, menu } = chat.channel(name);
      const labels = messages.flatMap(({ buttons = [] }) => buttons.map(({ label }) => label));
      return [
        ...messages.map(({ text }) => text),
        ...labels,
        ...menu.flatMap(({ description, usage = "" }) => [description, usage]),
      ];
    });
    expect(new Set(shown).size).toBeGreaterThan(150);
    expect(
      [...new Set(shown)].filter((text) => englishIn(text).length > 0 || /undefined|\[object|\{\w+[,}]/.test(text)),
    ).toEqual([]);
  });
});

test("the test for English finds some in English", () => {
  expect(englishIn("Sorry, /new failed.")).toEqual(["sorry", "failed"]);
});

test("every message is used", async () => {
  const sources = ["src", "adapters"]
    .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((path) => join(root, path)))
    .filter((path) => path.endsWith(".ts") && !path.includes("/messages/"))
    .map((path) => readFileSync(path, "utf8"))
    .join();
  // These keys are put together from a name.
  const unused = [...(await allMessages("en")).keys()].filter(
    (key) => !sources.includes(`"${key.split(".")[1]}"`) && !/^commands\.help[A-Z]|Description$/.test(key),
  );
  expect(unused).toEqual([]);
});

test("a string for a chat that is written outside the catalogues does not compile", () => {
  const dir = tempDir();
  const from = (path: string) => JSON.stringify(resolve("src", path));
  const faulty = [
    'notice("Hello");',
    'const command: Pick<Command, "run"> = { run: () => "Hello" };',
    'const refusal: Pick<Command, "refusal"> = { refusal: () => "No" };',
    'const entry: Pick<Command, "description"> = { description: "Hello" };',
    'const outcome: Pick<Outcome, "remarks"> = { remarks: ["Hello"] };',
    'words("noSuchKey");',
    'words("gone", {});',
    'words("olderSessions", { count: "2" });',
  ];
  const imports = [
    `import { notice } from ${from("delivery/delivery.ts")};`,
    `import type { Command } from ${from("commands/command.ts")};`,
    `import type { Outcome } from ${from("turn/agent-turn.ts")};`,
    `import { words } from ${from("commands/messages/index.ts")};`,
  ];
  writeFileSync(
    join(dir, "faulty.mts"),
    [...imports, ...faulty.map((line) => `// @ts-expect-error\n${line}`)].join("\n"),
  );
  const compilerOptions = {
    noEmit: true,
    rewriteRelativeImportExtensions: false,
    allowImportingTsExtensions: true,
    noUnusedLocals: false,
    rootDir: "/",
    typeRoots: [resolve("node_modules/@types")],
  };
  writeFileSync(
    join(dir, "tsconfig.json"),
    JSON.stringify({ extends: resolve("tsconfig.json"), compilerOptions, include: ["*.mts"] }),
  );
  // An expected error that does not come is itself an error.
  expect(
    spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", dir], { encoding: "utf8" }),
  ).toMatchObject({ stdout: "", status: 0 });
});
