import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import JSON5 from "json5";
import { HawserError } from "../base/errors.ts";
import { isInside, realPath } from "../base/paths.ts";
import { excerpt } from "../base/text.ts";
import { type Pairing, pairingId } from "../identity/directory.ts";
import { canFill, type CopyCounts, countPieces, fillStore, type Piece } from "../store/copy.ts";
import { fileStore } from "../store/files/index.ts";
import { withStore } from "../store/open.ts";
import type { StoreHost } from "../store/port.ts";
import { type Bot, botsOf } from "./bots.ts";
import { configOf } from "./config.ts";
import { sessionPieces, sessionStoreOf } from "./sessions.ts";
import type { Note } from "./setting.ts";
import { Source } from "./source.ts";

const LONGEST_LIST = 200;

export interface ImportOptions {
  /** OpenClaw's folder, or its config file. */
  from: string;
  /** Default: OpenClaw's default agent. */
  agentId?: string;
  configPath: string;
  stateDir: string;
  dryRun?: boolean;
}

export interface ImportReport {
  /** Each as `channel/accountId`. */
  bots: string[];
  owner: string[];
  sessions: number;
  archives: number;
  pairings: number;
  cronJobs: number;
  workspaceFiles: number;
  /** The environment variables that the config needs. */
  variables: string[];
  /** What was left out or changed for a reason of its own. */
  notes: Note[];
  /** The settings that Hawser has no use for. */
  leftOut: string[];
}

/** Writes a config and a state folder from OpenClaw's. It refuses before it writes if either is there already. */
export async function importOpenClaw(options: ImportOptions, host: StoreHost): Promise<ImportReport> {
  const { configPath, stateDir, dryRun } = options;
  const source = new Source(options.from, options.agentId);
  const bots = botsOf(source);
  const { content, ...summary } = configOf(source, bots);
  const configText = `${JSON5.stringify(content, { space: 2, quote: '"' })}\n`;
  const workspace = workspaceFiles(source, join(stateDir, "workspace"));
  refuseToOverwrite(source, options, configText);

  const sessions = sessionStoreOf(source);
  const filling = {
    location: source.folder,
    async *pieces(): AsyncIterable<Piece> {
      yield* sessionPieces(source, sessions);
      yield* pairingPieces(bots, host.clock.now());
    },
    async finish(): Promise<void> {
      for (const [path, bytes] of workspace) writePrivately(path, bytes);
      if (!existsSync(configPath)) writePrivately(configPath, configText);
    },
  };
  const counts = await withStore(sessions, host, async (): Promise<CopyCounts> => {
    const reader = fileStore({ stateDir, agentId: source.agentId, readOnly: true });
    if (!(await withStore(reader, host, () => canFill(filling, reader))))
      throw new HawserError(
        "bad-input",
        `${stateDir} holds state already. Move it away, or name a new folder with --state-dir.`,
      );
    if (dryRun) return countPieces(filling.pieces());
    const target = fileStore({ stateDir, agentId: source.agentId });
    return withStore(target, host, () => fillStore(filling, target));
  });
  return {
    bots: bots.map(({ platform, accountId }) => `${platform}/${accountId}`),
    ...summary,
    sessions: counts.sessions,
    archives: counts.archives,
    pairings: counts.records,
    workspaceFiles: workspace.size,
    notes: source.notes,
    leftOut: source.config.unread(),
  };
}

function refuseToOverwrite(source: Source, { configPath, stateDir }: ImportOptions, configText: string): void {
  const folder = realPath(source.folder);
  const within = [configPath, join(stateDir, "agents")].find((path) => isInside(folder, realPath(path)));
  if (within)
    throw new HawserError(
      "bad-input",
      `${within} is in OpenClaw's folder, which is never changed. Choose another place.`,
    );
  // The same text is what an import that was cut short has left.
  if (existsSync(configPath) && readFileSync(configPath, "utf8") !== configText)
    throw new HawserError("bad-input", `${configPath} exists already. Move it away, or name a new file with --config.`);
}

function* pairingPieces(bots: Bot[], approvedAt: number): Iterable<Piece> {
  for (const { platform, accountId, paired } of bots) {
    for (const account of paired.map((id) => `${platform}:${id}`)) {
      const value: Pairing = { account, accountId, approvedAt };
      yield [{ records: [{ table: "pairings", id: pairingId(accountId, account), value }] }, { records: 1 }];
    }
  }
}

/** The prompt files, by the path that each is to have. */
function workspaceFiles(source: Source, target: string): Map<string, Buffer> {
  const setting = source.ofAgent("workspace");
  const isDefault = source.agentId === source.defaultAgentId;
  const named = isDefault ? setting.text() : source.agent.get("workspace").text();
  const folder = source.locate(named ?? (isDefault ? "workspace" : `workspace-${source.agentId}`));
  const files = new Map<string, Buffer>();
  if (!existsSync(folder)) return (named && setting.note("there is no such folder on this machine")) || files;
  const names = readdirSync(folder);
  const others = names.filter((name) => !name.endsWith(".md") && !name.startsWith("."));
  if (others.length > 0)
    source.note(folder, `only its Markdown files are copied, and not ${excerpt(others.join(", "), LONGEST_LIST)}`);
  for (const name of names.filter((each) => each.endsWith(".md"))) {
    const [from, to] = [join(folder, name), join(target, name)];
    if (!statSync(from, { throwIfNoEntry: false })?.isFile()) continue;
    if (existsSync(to)) source.note(from, `${to} exists already, and is kept`);
    else files.set(to, readFileSync(from));
  }
  return files;
}

function writePrivately(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content, { mode: 0o600, flag: "wx" });
}
