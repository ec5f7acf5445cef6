import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { Models } from "../../src/agent/models.ts";
import { cronJob } from "../../src/automation/cron.ts";
import { configuredBots } from "../../src/config/bots.ts";
import { loadConfig } from "../../src/config/load.ts";
import { parseBotSettings } from "../../src/config/parse.ts";
import { Directory } from "../../src/identity/directory.ts";
import { Policy } from "../../src/identity/policy.ts";
import { importOpenClaw } from "../../src/openclaw/index.ts";
import { opened, testHost } from "../store/support.ts";
import { tempDir } from "../support/temp.ts";

export function writeFiles(folder: string, files: Record<string, unknown>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** Imports these files, and puts the result through the checks that a start makes. */
export async function imported(openclaw: object | string, files: Record<string, unknown> = {}, agentId?: string) {
  const [from, stateDir] = [tempDir(), tempDir()];
  writeFiles(from, { "openclaw.json": openclaw, ...files });
  const configPath = join(stateDir, "hawser.json5");
  const report = await importOpenClaw({ from, stateDir, configPath, agentId }, testHost());
  const config = loadConfig(configPath, Object.fromEntries(report.variables.map((name) => [name, `<${name}>`])));
  const models = new Models(config, undefined, {}, testHost() as never);
  for (const job of config.cron.jobs) cronJob({ config, models } as never, job, (_, fault) => expect.fail(fault));
  const store = await opened({ stateDir, agentId: config.agentId, readOnly: true });
  const directory = new Directory(config, store);
  const policies = configuredBots(config).map(({ channel, accountId }) => {
    const { settings } = parseBotSettings(config, { channel, options: { accountId }, secrets: [] });
    return new Policy(channel, accountId, settings);
  });

  /** Which of these people are answered in a room, or in "dm". */
  function answered(place: string, people: string[], accountId = "default") {
    const policy = policies.find((each) => each.accountId === accountId)!;
    const chatType = place === "dm" ? "direct" : "group";
    return people.filter((peerId) =>
      directory.admits(policy, {
        origin: { channel: policy.channel, accountId, chatType, chatId: place, peerId },
      } as never),
    );
  }
  const notes = report.notes.map(({ path, why }) => `${path}: ${why}`).join("\n");
  return { report, notes, config, models, store, stateDir, configPath, answered };
}
