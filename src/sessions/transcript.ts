import { type Part, textIn, textPart } from "../base/parts.ts";
import type { Row } from "./row.ts";

/**
 * One line of a transcript, in OpenClaw's format. The first is the header (`type: "session"`); Hawser writes
 * `message` and `compaction` after it. Other types and fields survive.
 */
export interface Entry {
  type: string;
  id: string;
  parentId?: string | null;
  timestamp: string;

  version?: number;
  sessionKey?: string;
  customType?: string;

  message?: TranscriptMessage;

  /** Stands for all before `firstKeptEntryId`. */
  summary?: string;
  firstKeptEntryId?: string;
  tokensBefore?: number;

  /** Where what `/undo` took back begins. */
  firstUndoneEntryId?: string;
}

export interface TranscriptMessage {
  /** Hawser reads `user`, `assistant` and `toolResult`. */
  role: string;
  /** Another program's transcript may hold a string, or parts of other types. */
  content: string | Part[];
  /** When a person sent it, in milliseconds. */
  timestamp?: number;

  provider?: string;
  model?: string;
  usage?: { input: number; output: number };
  /** `error` ends a turn that failed, and `aborted` one that was stopped. */
  stopReason?: string;

  /** In a `toolResult`: the call that it answers. */
  toolCallId?: string;
  toolName?: string;
  isError?: boolean;
}

/** An entry before it has its place in a transcript. */
export type NewEntry = Omit<Entry, "id" | "parentId" | "timestamp">;

export function said(role: "user" | "assistant", text: string, extra?: Partial<TranscriptMessage>): TranscriptMessage {
  return { role, content: [textPart(text)], ...extra };
}

export function messageEntry(message: TranscriptMessage): NewEntry {
  return { type: "message", message };
}

/** From here on, the failed turns before this entry are left out of requests. */
export const FAILED_TURNS_LEFT_OUT = { type: "custom", customType: "hawser.failedTurnsLeftOut" } satisfies NewEntry;

export type ArchiveReason = "reset" | "deleted";

const ARCHIVE_SUFFIX = /\.(reset|deleted)\.(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d(?:\.\d+)?Z)$/;

export function headerEntry(sessionId: string, sessionKey: string, now: number): Entry {
  return { type: "session", version: 3, id: sessionId, timestamp: new Date(now).toISOString(), sessionKey };
}

const MOVED = "hawser.moved";

/** Says whose a transcript is now. Its header may name an older key, to which a repair must not hand it back. */
export function movedMarker(sessionKey: string): Pick<Entry, "type" | "customType" | "sessionKey"> {
  return { type: "custom", customType: MOVED, sessionKey };
}

/** Whether this is a header or a mark of a move, whose `sessionKey` says whose the transcript is. */
export function statesOwner({ type, customType }: Entry): boolean {
  return type === "session" || customType === MOVED;
}

/** Never a path, so that a state folder can be moved and a row cannot point outside it. */
export function transcriptName(row: Pick<Row, "sessionId" | "sessionFile">): string {
  const path = row.sessionFile ?? `${row.sessionId}.jsonl`;
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export function archiveName(transcript: string, reason: ArchiveReason, now: number): string {
  return `${transcript}.${reason}.${new Date(now).toISOString().replaceAll(":", "-")}`;
}

/** The reverse of `archiveName`; undefined for a live transcript. */
export function parseArchiveName(name: string): { transcript: string; reason: ArchiveReason; at: number } | undefined {
  const match = ARCHIVE_SUFFIX.exec(name);
  if (!match) return undefined;
  const [, reason, hour, minute, second] = match;
  return {
    transcript: name.slice(0, match.index),
    reason: reason as ArchiveReason,
    at: Date.parse(`${hour}:${minute}:${second}`),
  };
}

export function partsOf({ content }: TranscriptMessage): readonly Part[] {
  return Array.isArray(content) ? content : [textPart(typeof content === "string" ? content : "")];
}

export function textOf(message: TranscriptMessage): string {
  return textIn(partsOf(message));
}

/** What a person or the agent said in an entry. Empty for any other, such as a tool's result. */
export function spokenText({ message }: Entry): string {
  return message?.role === "user" || message?.role === "assistant" ? textOf(message) : "";
}
