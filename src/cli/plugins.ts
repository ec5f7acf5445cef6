import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { Gateway } from "../gateway/gateway.ts";

type Plugin = (gateway: Gateway, config: Config) => unknown;

/**
 * Imports the files, and gives a function that hands a gateway to them all. A plugin may be what keeps people out, so
 * one that fails stops the start. So does one that is still busy when `stopAsked` resolves.
 */
export async function loadPlugins(
  config: Config,
  stopAsked?: Promise<void>,
): Promise<(gateway: Gateway) => Promise<unknown>> {
  const step = <Result>(path: string, work: () => Result): Promise<Awaited<Result>> =>
    blaming(path, () => (stopAsked ? Promise.race([work(), stopAsked.then(giveUp)]) : work()));
  const plugins: [string, Plugin][] = [];
  for (const path of new Set(config.plugins)) plugins.push([path, await step(path, () => importPlugin(path))]);
  // All are called at once, so that each has added its middleware before the gateway resumes stored work.
  return (gateway) => Promise.all(plugins.map(([path, plugin]) => step(path, () => plugin(gateway, config))));
}

function giveUp(): never {
  throw new HawserError("closed", "It had not finished when the gateway was told to stop.");
}

async function importPlugin(path: string): Promise<Plugin> {
  if (!existsSync(path)) throw new HawserError("not-found", "There is no such file.");
  const { default: plugin } = (await import(pathToFileURL(path).href).catch(explainTypeScript)) as { default: unknown };
  if (typeof plugin === "function") return plugin as Plugin;
  throw new HawserError("bad-input", "Its default export must be a function: export default (gateway) => { … }");
}

function explainTypeScript(error: NodeJS.ErrnoException): never {
  if (error.code !== "ERR_UNKNOWN_FILE_EXTENSION") throw error;
  throw new HawserError("bad-input", "Node cannot run this kind of file. TypeScript needs Node 22.18 or later.");
}

async function blaming<Result>(path: string, work: () => Result): Promise<Awaited<Result>> {
  try {
    return await work();
  } catch (cause) {
    const place = (cause as Error | undefined)?.stack
      ?.split("\n")
      .find((line) => line.includes(pathToFileURL(path).href));
    const line = place && /:(\d+):\d+\)?$/.exec(place)?.[1];
    const message = `The plugin ${path} failed${line ? ` at line ${line}` : ""}: ${messageOf(cause)}`;
    throw new HawserError("bad-config", message, { cause });
  }
}
