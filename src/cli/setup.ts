import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { HawserError } from "../base/errors.ts";
import { name } from "../config/fields.ts";
import { loadConfig } from "../config/load.ts";
import { parseConfig, parseWith } from "../config/parse.ts";
import type { Config } from "../config/schema.ts";

/** The options that every subcommand takes. */
export interface CommonOptions {
  config?: string;
  stateDir?: string;
  json?: boolean;
  /** Only under `sessions`. */
  agent?: string;
}

export interface Setup {
  config: Config;
  stateDir: string;
  /** `--agent` or the config says which agent is meant, so another agent's gateway in the same folder is not asked. */
  isAgentChosen?: boolean;
}

const HOME = join(homedir(), ".hawser");

export function configPathOf(options: CommonOptions): string {
  return resolve(options.config || join(HOME, "hawser.json5"));
}

export function stateDirOf(options: CommonOptions): string {
  return resolve(options.stateDir || HOME);
}

/** Only the default config file may be missing. */
export function loadSetup(options: CommonOptions): Setup {
  const path = configPathOf(options);
  const exists = existsSync(path);
  if (!exists && options.config)
    throw new HawserError("bad-config", `There is no config file at ${path}. \`hawser init\` writes one.`);
  const config = exists ? loadConfig(path) : parseConfig({});
  const agentId = options.agent === undefined ? config.agentId : parseWith(name, options.agent, "--agent");
  const stateDir = stateDirOf(options);
  // The default config says nothing about another folder, such as that of a gateway inside a host's bot.
  const isAgentChosen = Boolean(options.agent || options.config || (exists && stateDir === HOME));
  return { config: { ...config, agentId }, stateDir, isAgentChosen };
}
