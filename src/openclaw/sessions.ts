import { existsSync } from "node:fs";
import { join } from "node:path";
import { count } from "../base/text.ts";
import { extendHistory, NO_HISTORY, previewOf } from "../sessions/history.ts";
import { listArchives } from "../sessions/rollover.ts";
import type { Archive, Row } from "../sessions/row.ts";
import { parseArchiveName } from "../sessions/transcript.ts";
import { type Piece, transcriptPieces } from "../store/copy.ts";
import { fileStore } from "../store/files/index.ts";
import { memoryStore } from "../store/memory.ts";
import { liveName, type Store } from "../store/port.ts";
import type { Source } from "./source.ts";

/** OpenClaw notes in a row which sessions came before it. Its transcripts do not say whose they are. */
type OpenClawRow = Row & { usageFamilyKey?: unknown; usageFamilySessionIds?: unknown };

const SESSION_ID = /^(.+?)(-topic-.+)?\.jsonl$/;

/** The store that holds the agent's sessions. It is empty, with a note, if they are in a later format. */
export function sessionStoreOf(source: Source): Store {
  const agent = join(source.folder, "agents", source.agentId);
  const [shared, own] = [join(source.folder, "state/openclaw.sqlite"), join(agent, "agent/openclaw-agent.sqlite")];
  const later = "a later OpenClaw wrote this database, and Hawser cannot read it";
  if (existsSync(shared)) source.note(shared, `${later}. Any pairings, cron jobs and keys in it are left out`);
  if (existsSync(own)) source.note(own, `${later}. Any conversations and keys in it are left out`);
  if (existsSync(own) && !existsSync(join(agent, "sessions/sessions.json"))) return memoryStore();
  if (existsSync(join(agent, "hawser")))
    source.note(
      join(agent, "hawser"),
      "Hawser has run on this folder. To keep its links and docks, use `hawser backup`",
    );
  return fileStore({ stateDir: source.folder, agentId: source.agentId, readOnly: true });
}

export async function* sessionPieces(source: Source, store: Store): AsyncIterable<Piece> {
  const names = (await store.transcripts()).filter(isTranscript);
  const unplaced = new Map<string, string>();
  for (const name of names.sort()) {
    if (parseArchiveName(name)?.reason === "reset") unplaced.set(SESSION_ID.exec(liveName(name))![1]!, name);
  }

  for await (const rows of store.rows()) {
    for (const [key, row] of rows) {
      const found: Archive[] = [];
      for (const sessionId of earlierSessionIds(key, row)) {
        const name = unplaced.get(sessionId);
        if (name) found.push(await archiveOf(store, sessionId, name));
        unplaced.delete(sessionId);
      }
      const archives = listArchives(found.sort((a, b) => b.endedAt - a.endedAt));
      yield [{ sessions: [{ key, patch: row, archives }] }, { sessions: 1, archives: archives.length }];
    }
  }
  for (const name of names) yield* transcriptPieces(store, name);
  if (unplaced.size > 0)
    source.note(
      "archives",
      `${count(unplaced.size)} are copied but not offered by /resume, since nothing says whose they are`,
    );
}

/** The folder also holds OpenClaw's locks, traces and checkpoints. */
function isTranscript(name: string): boolean {
  return SESSION_ID.test(liveName(name)) && !/\.(trajectory|checkpoint)\./.test(name);
}

function earlierSessionIds(key: string, { usageFamilyKey, usageFamilySessionIds, sessionId }: OpenClawRow): string[] {
  if (usageFamilyKey !== key || !Array.isArray(usageFamilySessionIds)) return [];
  return usageFamilySessionIds.map(String).filter((id) => id !== sessionId);
}

async function archiveOf(store: Store, sessionId: string, transcript: string): Promise<Archive> {
  const endedAt = parseArchiveName(transcript)!.at;
  let startedAt: number | undefined;
  let preview: string | undefined;
  for await (const entry of store.entries(transcript, "oldest-first")) {
    startedAt ??= Date.parse(entry.timestamp);
    if (entry.message?.role === "user") preview = previewOf(extendHistory(NO_HISTORY, [entry]));
    if (preview) break;
  }
  return { sessionId, transcript, startedAt: startedAt || endedAt, endedAt, preview, settings: {} };
}
