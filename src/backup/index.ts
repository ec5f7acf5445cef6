import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { chmod, cp, rename, rm, rmdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { HawserError } from "../base/errors.ts";
import { isInside, realPath } from "../base/paths.ts";
import type { Config } from "../config/schema.ts";
import { systemDisk } from "../store/files/disk.ts";
import { Folder } from "../store/files/folder.ts";
import { fileStore } from "../store/files/index.ts";
import { withStore } from "../store/open.ts";
import type { StoreHost } from "../store/port.ts";
import { backUpFolder } from "./from-files.ts";
import { backUpDatabase } from "./from-postgres.ts";

export interface BackupSource {
  config: Config;
  configPath: string;
  stateDir: string;
}

export interface BackupReport {
  path: string;
  agents: string[];
  /** The config and the workspace, where they are in the state folder, by their paths within it. */
  alsoCopied: string[];
}

/** Everything is written here and moved up at the end, so that half a backup is never taken for a whole one. */
const UNFINISHED = "unfinished";

/** Makes `path`, which must be new or empty, a state folder that holds what the source held at one moment. */
export async function backUp(source: BackupSource, path: string, host: StoreHost): Promise<BackupReport> {
  const { config, configPath, stateDir } = source;
  const agents = config.store.url ? [config.agentId.toLowerCase()] : await agentsIn(stateDir);
  const workspace = config.agents.defaults.workspace ?? join(stateDir, "workspace");
  const extras = [configPath, workspace].filter((each) => existsSync(each) && isInside(stateDir, each));
  refuseUnlessFree(path, [join(stateDir, "agents"), ...extras]);

  const draft = join(path, UNFINISHED);
  const alsoCopied = extras.map((each) => relative(stateDir, each));
  systemDisk.makeFolder(path);
  if (!systemDisk.makeFolder(draft)) throw new HawserError("state-locked", `Another backup to ${path} is under way.`);
  try {
    for (const agentId of agents) await backUpAgent(source, agentId, draft, host);
    for (const name of alsoCopied)
      await cp(realpathSync(join(stateDir, name)), join(draft, name), { recursive: true, verbatimSymlinks: true });
  } catch (cause) {
    await rm(draft, { recursive: true, force: true });
    throw new Folder({ stateDir: path }).failure("make a backup", cause);
  }
  for (const entry of readdirSync(draft, { withFileTypes: true })) {
    // The state folder kept others out, but a folder that was made for the backup may be open to all.
    await chmod(join(draft, entry.name), entry.isDirectory() ? 0o700 : 0o600);
    await rename(join(draft, entry.name), join(path, entry.name));
  }
  await rmdir(draft);
  const inner = agents.map((agentId) => join(path, "agents", agentId));
  for (const folder of [...inner, join(path, "agents"), path]) await systemDisk.syncFolder(folder);
  return { path, agents, alsoCopied };
}

async function backUpAgent(source: BackupSource, agentId: string, draft: string, host: StoreHost): Promise<void> {
  const { config, stateDir } = source;
  const target = { stateDir: draft, agentId };
  const { url } = config.store;
  if (!url) return backUpFolder(new Folder({ stateDir, agentId }), new Folder(target));
  const store = fileStore(target);
  await withStore(store, host, async () => {
    await backUpDatabase(url, agentId, store, new Folder(target));
    // Closing only logs a checkpoint that fails, and a full disk must fail the backup.
    await store.purge?.();
  });
}

async function agentsIn(stateDir: string): Promise<string[]> {
  const names = await systemDisk.listFolders(join(stateDir, "agents"));
  const agents = names.filter((name) => existsSync(join(stateDir, "agents", name, "sessions")));
  if (agents.length > 0) return agents;
  throw new HawserError("not-found", `${stateDir} holds no state. Give the gateway's folder with --state-dir.`);
}

function refuseUnlessFree(path: string, copied: string[]): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new HawserError("bad-input", `${path} is a file. Give each backup a new folder.`);
  if (existsSync(path) && readdirSync(path).some((name) => name !== "lost+found"))
    throw new HawserError("bad-input", `${path} is not empty. Give each backup a new folder.`);
  const around = copied.find((each) => isInside(realPath(each), realPath(path)));
  if (around) throw new HawserError("bad-input", `${path} is inside ${around}, which is being copied.`);
}
