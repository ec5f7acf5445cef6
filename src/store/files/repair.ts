import { dirname, join } from "node:path";
import type { Archive, Row } from "../../sessions/row.ts";
import { parseArchiveName, transcriptName } from "../../sessions/transcript.ts";
import { LOST_LISTS, type LostList } from "../lost-lists.ts";
import type { StoreHost } from "../port.ts";
import type { State } from "../state.ts";
import { beginCheckpoint } from "./checkpoint.ts";
import { Contents } from "./contents.ts";
import { Folder, type FolderOptions } from "./folder.ts";
import type { Frame } from "./frames.ts";
import { Journal, listSegments, replayJournal } from "./journal.ts";
import { readRows, rowTexts } from "./rows-file.ts";
import { salvageRows } from "./salvage.ts";
import { readSnapshot } from "./snapshot.ts";
import { type Surveyed, surveyTranscripts } from "./survey.ts";

export interface RepairReport {
  /** The path of `sessions.json`. */
  path: string;
  /** What was wrong, and where each damaged file is kept. If there is none, nothing was changed. */
  damage: { path: string; problem: string; keptAs?: string }[];
  /** The number of rows there are now. */
  sessions: number;
  /** The keys whose rows were rebuilt from their transcripts, and so may lack their settings. */
  rebuilt: string[];
  /** Transcripts that no row or list leads to, because their key is not certain. They stay on disk. */
  unplaced: string[];
  /** What the operator should check. They are not logged. */
  warnings: string[];
}

/** Rebuilds whatever stops the store from opening, from the rest of the files. The gateway must be stopped. */
export async function repairFileStore(options: FolderOptions, host: Pick<StoreHost, "clock">): Promise<RepairReport> {
  const folder = new Folder(options);
  const report: RepairReport = {
    path: folder.rowsFile,
    damage: [],
    sessions: 0,
    rebuilt: [],
    unplaced: [],
    warnings: [],
  };
  try {
    if (folder.disk.size(dirname(folder.sessions)) === undefined) return report;
    const unlock = await folder.acquire();
    await repair(folder, report, host.clock.now()).finally(unlock);
    return report;
  } catch (cause) {
    throw folder.failure("repair the state", cause);
  }
}

async function repair(folder: Folder, report: RepairReport, now: number): Promise<void> {
  const { contents, journalled } = await readDespiteDamage(folder, report.damage);
  const { state, lists } = contents;
  const lostRows = report.damage.length > 0;
  const lostOwn = report.damage.some(({ path }) => path !== folder.rowsFile);
  const lostLists = await checkLists(contents, report.damage);
  if (report.damage.length + lostLists.foundEarlier.length > 0) {
    await folder.settle();
    // The files are copied, not moved, so that a repair that is cut short leaves the store as it was.
    for (const damaged of report.damage) damaged.keptAs = await folder.keepDamaged(damaged.path, now);
    for (const damaged of lostLists.foundEarlier) report.damage.push(damaged);
    const surveyed = await surveyTranscripts(contents.transcripts);
    for (const path of lostLists.strayFiles) folder.remove(path);
    // With part of the journal gone, what the rest says of a key may be out of date.
    if (lostRows) report.rebuilt = rebuildRows(state, surveyed, lostOwn ? new Set() : journalled);
    report.unplaced = unclaimed(state, await contents.transcripts.names());
    relistArchives(state, surveyed, (key) => lostLists.keys.has(key) || (lostOwn && !lists.has(key)));
    if (lostLists.keys.size > 0) report.unplaced = [...report.unplaced, ...ownerless(state, surveyed)];
    state.table(LOST_LISTS).clear();
    if (lostOwn) {
      report.warnings.push(
        "Some of Hawser's own records were lost. Check pairings, links and docks: recent changes to them, " +
          "revocations included, may be undone, and waiting messages may be lost or answered again.",
      );
    }
    state.rowEdits++;
    (await Journal.open(folder, contents.journalBatch)).close();
    await beginCheckpoint(contents, contents.journalBatch)();
  }
  report.sessions = state.rows.size;
}

/** `journalled` holds the keys that the journal gave a session or removed. */
async function readDespiteDamage(
  folder: Folder,
  damage: RepairReport["damage"],
): Promise<{ contents: Contents; journalled: Set<string> }> {
  const note = (path: string, problem: string): void => {
    if (!damage.some((known) => known.path === path)) damage.push({ path, problem });
  };
  const contents = new Contents(folder);
  const { rows } = contents.state;
  const segments = await listSegments(folder);
  const after = readSnapshot(folder, (frame) => contents.replay(frame), note);
  await readRows(folder, rows, after > 0 || segments.length > 0, note);
  if (rows.size === 0) {
    for (const text of rowTexts(folder)) for (const [key, row] of salvageRows(text)) rows.set(key, row);
  }

  const journalled = new Set<string>();
  const apply = (frame: Frame): void => {
    contents.replay(frame);
    for (const { key, remove, patch } of frame.changes.flatMap((change) => change.sessions ?? []))
      if (remove || patch?.sessionId) journalled.add(key);
  };
  contents.journalBatch = replayJournal(folder, segments, after, apply, note);
  for (const { path } of segments) await folder.sync(path);
  return { contents, journalled };
}

/**
 * Drops the lists whose files are damaged, and takes up those that a damaged snapshot no longer names.
 * A list that a gateway found damaged has its copy already, and counts as lost even if a new one has replaced it.
 * A stray file is a damaged one whose key is not known.
 */
async function checkLists(
  { folder, lists, state }: Contents,
  damage: RepairReport["damage"],
): Promise<{ keys: Set<string>; strayFiles: string[]; foundEarlier: RepairReport["damage"] }> {
  const keyByPath = new Map([...lists.keys()].map((key) => [lists.pathOf(key), key]));
  const paths = new Set([...keyByPath.keys(), ...(await lists.paths())]);
  for (const key of lists.unsaved.keys()) paths.delete(lists.pathOf(key));
  const lost = { keys: new Set<string>(), strayFiles: [] as string[], foundEarlier: [] as RepairReport["damage"] };
  const problem = "this list of earlier sessions is unreadable or missing";
  for (const [key, { keptAs }] of state.table(LOST_LISTS) as Map<string, LostList>) {
    lost.keys.add(key);
    // A backup has the record, but not the copy.
    const copy = keptAs && join(folder.lists, keptAs);
    const isKept = copy && folder.disk.size(copy) !== undefined;
    lost.foundEarlier.push({ path: lists.pathOf(key), problem, keptAs: isKept ? copy : undefined });
  }
  for (const path of paths) {
    const saved = lists.readFile(path);
    if (saved) {
      lists.addSaved(saved.key);
      continue;
    }
    const key = keyByPath.get(path);
    if (key === undefined || !lost.keys.has(key)) damage.push({ path, problem });
    if (key === undefined) lost.strayFiles.push(path);
    else {
      lost.keys.add(key);
      lists.delete(key);
    }
  }
  return lost;
}

/** Where the evidence disagrees, nobody gets the transcript. Returns the keys rebuilt. */
function rebuildRows(state: State, surveyed: Map<string, Surveyed>, journalled: Set<string>): string[] {
  const free = new Set(unclaimed(state, [...surveyed.keys()]));
  // A patch in the journal whose row was lost leaves a few fields that name no session.
  const fragments = new Map<string, Partial<Row>>();
  for (const [key, row] of state.rows) {
    if (!row.sessionId) fragments.set(key, row);
    else if (journalled.has(key) || (surveyed.get(transcriptName(row))?.key ?? key) === key) continue;
    state.rows.delete(key);
  }

  const rebuilt = [];
  for (const { name, row, key } of [...surveyed.values()].sort((a, b) => b.row.updatedAt - a.row.updatedAt)) {
    if (key === undefined || !free.has(name) || state.rows.has(key) || journalled.has(key)) continue;
    const sessionFile = name === transcriptName(row) ? undefined : name;
    state.rows.set(key, { ...row, ...fragments.get(key), sessionFile });
    rebuilt.push(key);
  }
  return rebuilt;
}

/** The live transcripts among `names` that neither a row nor a list of earlier sessions leads to. */
function unclaimed(state: State, names: string[]): string[] {
  const claimed = listedArchives(state);
  for (const row of state.rows.values()) if (row.sessionId) claimed.add(transcriptName(row));
  return names.filter((name) => name.endsWith(".jsonl") && !claimed.has(name)).sort();
}

/** The earlier sessions that are in no list, and whose key is not certain. A lost list may have held them. */
function ownerless(state: State, surveyed: Map<string, Surveyed>): string[] {
  const listed = listedArchives(state);
  return [...surveyed.values()]
    .filter(({ name, key, preview }) => key === undefined && preview && !listed.has(name))
    .map(({ name }) => name)
    .filter((name) => parseArchiveName(name)?.reason === "reset");
}

function listedArchives(state: State): Set<string> {
  const listed = new Set<string>();
  for (const key of state.archives.keys())
    for (const { transcript } of state.archives.get(key)!) listed.add(transcript);
  return listed;
}

/** Gives the keys that have a row, and may have lost their list of earlier sessions, the archives that name them. */
function relistArchives(state: State, surveyed: Map<string, Surveyed>, mayHaveLost: (key: string) => boolean): void {
  const listed = listedArchives(state);
  const lists = new Map<string, Archive[]>();
  for (const { name, row, key, preview } of surveyed.values()) {
    const archived = parseArchiveName(name);
    if (archived?.reason !== "reset" || listed.has(name)) continue;
    if (key === undefined || !state.rows.has(key) || !mayHaveLost(key)) continue;
    const { sessionId, sessionStartedAt: startedAt } = row;
    if (!lists.has(key)) lists.set(key, [...(state.archives.get(key) ?? [])]);
    lists.get(key)!.push({ sessionId, transcript: name, startedAt, endedAt: archived.at, preview, settings: {} });
  }
  for (const [key, list] of lists)
    state.archives.set(
      key,
      list.sort((a, b) => b.endedAt - a.endedAt),
    );
}
