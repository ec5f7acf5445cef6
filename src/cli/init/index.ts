import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { confirm, intro, log, note, outro } from "@clack/prompts";
import JSON5 from "json5";
import { HawserError } from "../../base/errors.ts";
import { httpUrl } from "../../config/fields.ts";
import { parseConfig, parseWith } from "../../config/parse.ts";
import { useProxy } from "../proxy/index.ts";
import { type CommonOptions, configPathOf } from "../setup.ts";
import { askModel } from "./model.ts";
import { askBot, askOwner } from "./platform.ts";
import { answerTo } from "./prompts.ts";

export async function init(options: CommonOptions & { apiRoot?: string }): Promise<void> {
  const path = configPathOf(options);
  const apiRoot = parseWith(httpUrl.optional(), options.apiRoot, "--api-root");
  if (!process.stdin.isTTY)
    throw new HawserError("bad-input", `init asks questions, so it needs a terminal. Or write ${path} by hand.`);

  await useProxy();
  intro("Set up Hawser");
  const replaces = existsSync(path);
  const message = `${path} exists. Replace it? The old file will be kept beside it.`;
  if (replaces && !(await answerTo(confirm({ message, initialValue: false })))) return outro("Nothing was changed.");

  const bot = await askBot(apiRoot);
  const model = await askModel();
  const owner = bot && (await askOwner(bot.channel));
  const config = { owner: owner && [owner], channels: bot && { [bot.channel]: bot.settings }, ...model };
  parseConfig(config);

  if (replaces) {
    const kept = `${path}.${new Date().toISOString().replaceAll(":", "-")}.bak`;
    renameSync(path, kept);
    log.info(`The old config is now ${kept}`);
  }
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Exclusive, in case a file has appeared while the questions were being answered.
  writeFileSync(path, `${JSON5.stringify(config, { space: 2, quote: '"' })}\n`, { mode: 0o600, flag: "wx" });

  const steps = bot ? ["hawser start", "Send the bot a DM."] : ["hawser chat"];
  if (bot && !owner) steps.push("It answers with a code. Run: hawser pairing approve <code> --owner");
  if (options.config || options.stateDir)
    steps.push("Give each command the same --config and --state-dir as this one.");
  note(steps.join("\n"), "Next");
  outro(`Wrote ${path}, readable only by you.`);
}
