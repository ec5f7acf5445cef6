import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import JSON5 from "json5";
import { HawserError, messageOf } from "../base/errors.ts";
import { isInside } from "../base/paths.ts";
import { isObject } from "../store/files/json.ts";
import { type Note, Setting } from "./setting.ts";

/** OpenClaw has had three names. */
const CONFIG_NAMES = ["openclaw.json", "moltbot.json", "clawdbot.json"];
const OWN_FOLDER = /^.*\/\.(openclaw[^/]*|moltbot|clawdbot)\//;
const MOST_INCLUDED_LEVELS = 10;
const LARGEST_FILE_BYTES = 16 * 1024 * 1024;

/** OpenClaw's folder. It is only ever read. */
export class Source {
  readonly notes: Note[] = [];
  readonly folder: string;
  readonly config: Setting;
  readonly defaultAgentId: string;
  /** The one agent that is imported, and its entry in `agents.list`. */
  readonly agentId: string;
  readonly agent: Setting;

  /** `path` is the folder, or the config file in it. */
  constructor(path: string, agentId?: string) {
    const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
    this.folder = isFile ? dirname(path) : path;
    const file = isFile ? path : CONFIG_NAMES.map((name) => join(path, name)).find((each) => existsSync(each));
    if (!file && !existsSync(join(path, "agents")))
      throw new HawserError("not-found", `${path} has no openclaw.json. Give OpenClaw's folder with --from.`);
    if (!file) this.note(join(path, CONFIG_NAMES[0]!), "it is missing, so no bot or model is set up");
    const config = file ? this.#withIncludes(parseFile(file), file, 0) : {};
    if (!isObject(config)) throw new HawserError("bad-config", `${file}: expected an object, in { }`);
    this.config = new Setting(config, "", this.notes);

    const agents = this.config.get("agents", "list").items();
    const idOf = (agent?: Setting): string => agent?.get("id").agentId() ?? "main";
    this.defaultAgentId = idOf(agents.find((agent) => agent.get("default").flag()) ?? agents[0]);
    this.agentId = agentId?.toLowerCase() ?? this.defaultAgentId;
    const listed = agents.find((agent) => idOf(agent) === this.agentId);
    if (this.agentId !== this.defaultAgentId && !listed && !existsSync(join(this.folder, "agents", this.agentId)))
      throw new HawserError("not-found", `${this.folder} has no agent "${agentId}".`);
    this.agent = listed ?? new Setting(undefined, "", this.notes);
    for (const other of agents.filter((agent) => agent !== listed))
      other.note(`a gateway has one agent. Import this one apart, with --agent ${idOf(other)}`);
  }

  /** A setting of the agent, or else of all agents. */
  ofAgent(key: string): Setting {
    return this.agent.get(key).or(this.config.get("agents", "defaults", key), this.config.get("agent", key));
  }

  /** A JSON file, by its path from the folder. It may be missing. */
  file(name: string): Setting {
    const path = resolve(this.folder, name);
    return new Setting(existsSync(path) ? parseFile(path) : undefined, relative(this.folder, path), this.notes);
  }

  /** A path in the config. The folder may be a copy from another machine, so what it holds itself comes first. */
  locate(path: string): string {
    const moved = resolve(this.folder, path.replaceAll("\\", "/").replace(OWN_FOLDER, ""));
    return existsSync(moved) ? moved : resolve(this.folder, path.replace(/^~(?=$|[/\\])/, homedir));
  }

  note(path: string, why: string): void {
    this.notes.push({ path: isInside(this.folder, path) ? relative(this.folder, path) : path, why });
  }

  #withIncludes(value: unknown, file: string, level: number): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#withIncludes(item, file, level));
    if (!isObject(value)) return value;
    const { $include = [], ...rest } = value;
    const included = [$include].flat().map((name) => {
      const path = resolve(dirname(file), String(name));
      if (!isInside(this.folder, path) || level === MOST_INCLUDED_LEVELS)
        throw new HawserError("bad-config", `${file}: ${basename(path)} is outside the folder, or includes itself`);
      return this.#withIncludes(parseFile(path), path, level + 1);
    });
    const own = Object.entries(rest).map(([key, item]) => [key, this.#withIncludes(item, file, level)]);
    return [...included, ...(own.length > 0 || included.length === 0 ? [Object.fromEntries(own)] : [])].reduce(merged);
  }
}

function parseFile(path: string): unknown {
  try {
    if (statSync(path).size > LARGEST_FILE_BYTES) throw new Error("it is larger than the limit of 16 MiB");
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    return text.trim() ? JSON5.parse(text) : {};
  } catch (cause) {
    throw new HawserError("bad-config", `${path}: ${messageOf(cause)}`, { cause });
  }
}

/** As OpenClaw merges included files: lists are joined, and otherwise the later value wins. */
function merged(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isObject(earlier) || !isObject(later)) return later;
  const both = Object.entries(later).map(([key, value]) => [key, merged(earlier[key], value)]);
  return { ...earlier, ...Object.fromEntries(both) };
}
