import type { ChatType } from "../channel/envelope.ts";

export const THINKING_LEVELS = ["off", "low", "medium", "high"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

const OTHER_LEVELS: Record<string, ThinkingLevel> = { minimal: "low", adaptive: "medium", xhigh: "high", max: "high" };

/** What people choose for a session. `/new` clears these; other resets keep them. */
export interface Settings {
  providerOverride?: string;
  modelOverride?: string;
  thinkingLevel?: string;
  responseUsage?: string;
  groupActivation?: "mention" | "always";
}

/** One value in `sessions.json`. Field names are OpenClaw's where it has one; fields not listed here survive. */
export interface Row extends Settings {
  sessionId: string;
  /** Only its file name is used. Absent: `<sessionId>.jsonl`. */
  sessionFile?: string;
  /** Bookkeeping: any write moves it, and it decides nothing but cleanup. */
  updatedAt: number;
  sessionStartedAt?: number;
  lastInteractionAt?: number;
  /** The last entry written to the transcript. It tells whether a cached history is current. */
  lastEntryId?: string;
  /** Its history takes much memory. This is known before the history is read. */
  hasLongHistory?: boolean;
  /** This session came back by `/resume`, so there is no reset to undo. */
  resumed?: boolean;
  /** The title from `/name`. */
  label?: string;

  chatType?: ChatType;
  /** `from` is the `channel:id` of whoever last wrote in a DM. */
  origin?: {
    label?: string;
    username?: string;
    topic?: string;
    provider?: string;
    chatType?: string;
    from?: string;
    accountId?: string;
  };
  /** These three mirror the route. They never decide it. */
  lastChannel?: string;
  lastTo?: string;
  lastAccountId?: string;

  /** The model that last answered a person, and its window. */
  modelProvider?: string;
  model?: string;
  contextTokens?: number;
  /** The size of the last request, not a sum. */
  totalTokens?: number;
  /** False when `totalTokens` is an estimate. */
  totalTokensFresh?: boolean;
  /** Summed over the calls of the last turn. */
  inputTokens?: number;
  outputTokens?: number;
  /** Summed over the whole session. */
  spentTokens?: number;
  compactionCount?: number;
  /** The model refused a longer request from this session, by Hawser's estimate, without naming a smaller window. */
  requestLimit?: { model: string; tokens: number };

  /** A CLI backend's own id for this conversation, by provider. */
  cliSessionIds?: Record<string, string>;
  /** OpenClaw's longer form of `cliSessionIds`. */
  cliSessionBindings?: Record<string, { sessionId?: string }>;
  /** Notices to put before the next prompt. */
  systemEvents?: string[];
  /** Cron output that nobody has replied to. A timed reset carries it into the new session. */
  unanswered?: string[];
  /** The ids of the approvals that this session has asked for and not withdrawn. */
  approvals?: string[];
  /** The host's `state.session`, and an id that changes whenever it does. */
  state?: Record<string, unknown>;
  stateId?: string;
}

/** Sets the fields it has, and removes those that are `null`. */
export type RowPatch = { [Field in keyof Row]?: Row[Field] | null };

/** An earlier session of a conversation. */
export interface Archive {
  sessionId: string;
  /** The archived transcript's name. */
  transcript: string;
  startedAt: number;
  endedAt: number;
  /** How it began. Absent if nothing was said. */
  preview?: string;
  label?: string;
  settings: Settings;
  state?: Row["state"];
}

/** OpenClaw has more levels. Each counts as the nearest of ours. */
export function thinkingOf({ thinkingLevel = "off" }: Settings): ThinkingLevel {
  return THINKING_LEVELS.find((level) => level === thinkingLevel) ?? OTHER_LEVELS[thinkingLevel] ?? "off";
}

export function patchRow(row: Row | undefined, patch: RowPatch): Row {
  const patched = Object.assign({}, row);
  for (const field in patch) setField(patched, field as keyof Row, patch[field as keyof Row]);
  return patched;
}

/** Applies one field of a patch in place. Returns whether that changed the row. */
export function setField(row: Row, field: keyof Row, value: unknown): boolean {
  const fields = row as unknown as Record<string, unknown>;
  if (value === undefined || (value ?? undefined) === fields[field]) return false;
  if (value === null) delete fields[field];
  else fields[field] = value;
  return true;
}
