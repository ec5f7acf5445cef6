import { textIn } from "../../base/parts.ts";
import { excerpt } from "../../base/text.ts";
import type { Row } from "../../sessions/row.ts";
import { type Entry, partsOf, statesOwner } from "../../sessions/transcript.ts";
import { parseEntry, type Transcripts } from "./transcripts.ts";

/** What a transcript says about itself. */
export interface Surveyed {
  name: string;
  /** As much of its row as can be told. */
  row: Row & { sessionStartedAt: number };
  /** The key it belongs to. Undefined if it names none, or if there is any doubt. */
  key: string | undefined;
  /** How it began. A listed session without this leaves the list at the next reset. */
  preview: string | undefined;
}

/** A transcript's word that it belongs to `key` from the time `at`: its header, or the mark of a move. */
interface Statement {
  key: string;
  at: number;
}

/** Reads every transcript through. Files without a header are left out. */
export async function surveyTranscripts(transcripts: Transcripts): Promise<Map<string, Surveyed>> {
  const readings = (await transcripts.names()).map((name) => ({ name, ...readThrough(transcripts, name) }));

  // A move takes the key's earlier sessions along and leaves no mark in them, so what they say is out of date.
  const vacatedAt = new Map<string, number>();
  for (const { statements } of readings) {
    for (const [index, { key }] of statements.entries()) {
      const next = statements[index + 1];
      if (next && next.key !== key) vacatedAt.set(key, Math.max(next.at, vacatedAt.get(key) ?? 0));
    }
  }

  const surveyed = new Map<string, Surveyed>();
  for (const { name, row, preview, statements, legible } of readings) {
    const last = statements.at(-1);
    const certain = last && legible && last.at > (vacatedAt.get(last.key) ?? -1);
    if (row) surveyed.set(name, { name, row, preview, key: certain ? last.key : undefined });
  }
  return surveyed;
}

/** It is not `legible` if a line after the last statement is damaged, since that line may have marked a move. */
function readThrough(
  transcripts: Transcripts,
  name: string,
): { row: Surveyed["row"] | undefined; preview: string | undefined; statements: Statement[]; legible: boolean } {
  let row: Surveyed["row"] | undefined;
  let preview: string | undefined;
  const statements: Statement[] = [];
  let legible = true;
  for (const line of transcripts.lines(name, "oldest-first")) {
    const entry: (Entry & { customType?: string }) | undefined = parseEntry(line);
    if (!entry) {
      legible = false;
      continue;
    }
    const at = Date.parse(entry.timestamp) || 0;
    if (!row) {
      if (entry.type !== "session" || typeof entry.id !== "string") break;
      row = { sessionId: entry.id, updatedAt: at, sessionStartedAt: at };
    }
    row.updatedAt = Math.max(row.updatedAt, at);
    row.lastEntryId = entry.id;
    if (entry.message?.role === "user") {
      row.lastInteractionAt = at;
      preview ||= excerpt(textIn(partsOf(entry.message).filter(Boolean)));
    }
    if (typeof entry.sessionKey === "string" && statesOwner(entry)) {
      statements.push({ key: entry.sessionKey, at });
      legible = true;
    }
  }
  return { row, preview, statements, legible };
}
