import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { homedir } from "node:os";
import JSON5 from "json5";
import { HawserError, messageOf } from "../base/errors.ts";
import { MAX_CONFIG_BYTES } from "../base/limits.ts";
import { parseConfig, refuseIfAny } from "./parse.ts";
import { repeatedKeys } from "./repeated-keys.ts";
import type { Config } from "./schema.ts";

/** Reads a JSON5 file. `${NAME}` in a key or a value comes from the environment; `$${NAME}` stays as `${NAME}`. */
export function loadConfig(path: string, env: NodeJS.ProcessEnv = process.env): Config {
  try {
    if (statSync(path).size > MAX_CONFIG_BYTES) throw new Error("it is larger than the limit of 1 MiB");
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    const written: unknown = text.trim() ? JSON5.parse(text) : {};
    refuseIfAny(repeatedKeys(text), "The config");
    const config = parseConfig(expand(written, "", env));
    resolvePaths(config, dirname(path));
    return config;
  } catch (cause) {
    throw new HawserError("bad-config", `${path}: ${messageOf(cause)}`, { cause });
  }
}

/** A path in the file means the same wherever Hawser is started. */
function resolvePaths(config: Config, folder: string): void {
  const absolute = (path: string): string => resolve(folder, path.replace(/^~(?=$|[/\\])/, homedir));
  config.agents.defaults.workspace &&= absolute(config.agents.defaults.workspace);
  config.plugins = config.plugins.map(absolute);
  for (const server of Object.values(config.mcp.servers)) {
    if (!server.command) continue;
    server.cwd = absolute(server.cwd ?? ".");
    if (server.command.startsWith("~")) server.command = absolute(server.command);
  }
}

function expand(value: unknown, path: string, env: NodeJS.ProcessEnv): unknown {
  if (Array.isArray(value)) return value.map((item, index) => expand(item, `${path}[${index}]`, env));
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        substitute(key, path, env),
        expand(item, path ? `${path}.${key}` : key, env),
      ]),
    );
  }
  return typeof value === "string" ? substitute(value, path, env) : value;
}

function substitute(text: string, path: string, env: NodeJS.ProcessEnv): string {
  return text.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (whole, escaped: string, name: string) => {
    // Within longer text, a name in lower case is more likely code in a prompt.
    if (/[a-z]/.test(name) && whole !== text) return whole;
    if (escaped) return whole.slice(1);
    if (!env[name]) throw new Error(`${path} needs the environment variable ${name}, which is not set`);
    return env[name];
  });
}
