import type { ExpiryReason } from "./expiry.ts";
import { type History, previewOf } from "./history.ts";
import type { Archive, Row, RowPatch, Settings } from "./row.ts";
import { archiveName, transcriptName } from "./transcript.ts";

export type RolloverReason = "new" | "reset" | "resume" | "cron" | ExpiryReason;

export interface Rollover {
  key: string;
  reason: RolloverReason;
  previousSessionId: string;
  sessionId: string;
}

type Cleared<Fields extends keyof Row> = Record<Fields, null>;

const NO_SETTINGS: Cleared<keyof Settings> = {
  providerOverride: null,
  modelOverride: null,
  thinkingLevel: null,
  responseUsage: null,
  groupActivation: null,
};

const ENDS_WITH_THE_SESSION: RowPatch = {
  sessionFile: null,
  lastEntryId: null,
  label: null,
  resumed: null,
  totalTokens: null,
  totalTokensFresh: null,
  inputTokens: null,
  outputTokens: null,
  spentTokens: null,
  compactionCount: null,
  requestLimit: null,
  cliSessionIds: null,
  cliSessionBindings: null,
  systemEvents: null,
  unanswered: null,
  approvals: null,
  state: null,
  stateId: null,
};

/** Turns a row into that of a session starting now. Without `settings` the present ones stay. */
export function rolloverPatch(sessionId: string, now: number, settings?: Settings): RowPatch {
  return {
    ...ENDS_WITH_THE_SESSION,
    ...(settings && { ...NO_SETTINGS, ...settings }),
    sessionId,
    sessionStartedAt: now,
  };
}

export function archiveOf(row: Row, history: History, now: number): Archive {
  const settings = Object.entries(row).filter(([field]) => Object.hasOwn(NO_SETTINGS, field));
  return {
    sessionId: row.sessionId,
    transcript: archiveName(transcriptName(row), "reset", now),
    startedAt: row.sessionStartedAt ?? row.updatedAt,
    endedAt: now,
    preview: previewOf(history),
    label: row.label,
    settings: Object.fromEntries(settings),
    ...(row.state && { state: row.state }),
  };
}

const MAX_LISTED = 500;
const MAX_NAMED = 1000;

/**
 * Takes archives newest first and keeps that order, since their times come from a clock that may have stepped back.
 * Empty ones are left out. Past the limit the oldest unnamed leave the list, but stay on disk.
 */
export function listArchives(archives: readonly Archive[]): Archive[] {
  return archives
    .filter(({ preview, label, state }) => preview || label || state)
    .filter(({ label }, index) => index < (label ? MAX_NAMED : MAX_LISTED));
}

/** Joins the lists of several conversations. Each keeps its own order, and times decide only between lists. */
export function mergeArchives(lists: readonly (readonly Archive[])[]): Archive[] {
  const ranked = lists.flatMap((list) => {
    let rank = Infinity;
    return list.map((archive) => ({ archive, rank: (rank = Math.min(rank, archive.endedAt)) }));
  });
  return listArchives(ranked.sort((a, b) => b.rank - a.rank).map(({ archive }) => archive));
}
