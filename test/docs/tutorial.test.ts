// Follows docs/tutorial.md with the built package. The files and the dialogues are taken from the page itself.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { lexer, type Tokens } from "marked";
import { expect, onTestFinished, test } from "vitest";
import { isConnected, newBrowser, onScreens, shows } from "../page/support.ts";
import { startTelegram } from "../rig/telegram.mjs";
import { BIN } from "../support/bin.mjs";
import { codeIn } from "../support/dialogue.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";

const STEPS = readFileSync("docs/tutorial.md", "utf8").split(/^## \d\. /m);

const blocksOf = (step: number, language: string) =>
  lexer(STEPS[step]!)
    .filter((token): token is Tokens.Code => token.type === "code" && token.lang === language)
    .map(({ text }) => text);

/** What one speaker says in a step's dialogue. An indented line goes on from the line before it. */
const linesOf = (step: number, speaker: string) =>
  blocksOf(step, "text")[0]!
    .split(/\n(?! )/)
    .filter((turn) => turn.startsWith(`${speaker} `))
    .flatMap((turn) => turn.slice(speaker.length).split("\n"))
    .map((line) => line.trim());

/** The lines, with nothing between them but white space. "…" stands for any text. */
const patternOf = (lines: string[]) =>
  new RegExp(
    `^${lines.map((line) => line.replace(/[.?*+(){}[\]]/g, "\\$&").replaceAll("…", "[^]*")).join("\\s*")}\\s*$`,
  );

function newReader() {
  const cwd = tempDir();
  const env: Record<string, string | undefined> = { PATH: process.env.PATH, HOME: cwd };
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/hawser"));
  symlinkSync(resolve("node_modules/zod"), join(cwd, "node_modules/zod"));

  async function hawser(args: string[], input = "") {
    const running = promisify(execFile)(process.execPath, [BIN, ...args, "--state-dir", ".hawser"], { cwd, env });
    running.child.stdin!.end(input);
    return (await running).stdout;
  }

  return {
    env,
    hawser,
    save(step: number, adapt = (code: string) => code) {
      for (const code of blocksOf(step, "js")) writeFileSync(join(cwd, /^\/\/ (\S+)/.exec(code)![1]!), adapt(code));
    },
    async start() {
      const bot = spawn(process.execPath, ["bot.mjs"], { cwd, env });
      const ended = once(bot, "close");
      const stop = async () => {
        bot.kill("SIGINT");
        await ended;
      };
      onTestFinished(stop);
      let output = "";
      for (const stream of [bot.stdout, bot.stderr]) stream.on("data", (text) => (output += text));
      await eventually(() => expect(output).toContain("Ready."));
      return { stop, link: /The page: (\S+)/.exec(output)![1]! };
    },
    async chat(step: number) {
      const replies = await hawser(["chat"], linesOf(step, "you").join("\n"));
      expect(replies).toMatch(patternOf(linesOf(step, "bot")));
    },
  };
}

test("steps 2 to 4: a bot answers, runs tools and asks for approval", async () => {
  const reader = newReader();
  reader.save(2);
  const first = await reader.start();
  await reader.chat(2);
  await first.stop();

  reader.save(3);
  const second = await reader.start();
  await reader.chat(3);
  await reader.chat(4);

  await reader.hawser(["chat"], linesOf(4, "you")[0]);
  await second.stop();
  await reader.start();
  expect(await reader.hawser(["chat"], "/approve")).toContain(linesOf(4, "bot").at(-1));
});

onScreens(
  (screen) =>
    test("step 5: replies move to the page", async () => {
      const reader = newReader();
      reader.save(3);
      const page = await (await newBrowser(screen)).newPage();
      await page.goto((await reader.start()).link);
      await isConnected(page);
      await reader.chat(5);
      await shows(page, linesOf(5, "web")[0]!);
    }),
  ["desktop"],
);

test("step 6: the owner pairs on Telegram, and replies move there", async () => {
  const telegram = await startTelegram();
  onTestFinished(() => telegram.close());
  const heard = async (text: string) => (await telegram.next((sent) => sent.text.includes(text), 30_000)).text;
  const reader = newReader();
  reader.env.TELEGRAM_BOT_TOKEN = telegram.config.botToken;
  reader.save(3);
  reader.save(6, (code) => code.replace("botToken:", `apiRoot: "${telegram.config.apiRoot}", botToken:`));
  await reader.start();

  telegram.dm(1, "hello");
  const code = codeIn(await heard("pairing approve"));
  await reader.hawser(["pairing", "approve", code, "--owner", "--yes"]);
  await reader.chat(6);
  expect(await heard("Order")).toBe(linesOf(6, "telegram")[0]);
});
