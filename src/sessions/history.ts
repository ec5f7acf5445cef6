import { isPdf, isPicture, type Part } from "../base/parts.ts";
import { excerpt } from "../base/text.ts";
import { insideLabel, SYSTEM_EVENT_PREFIX } from "./labels.ts";
import type { PackedLines } from "./packed-lines.ts";
import { type Entry, FAILED_TURNS_LEFT_OUT, partsOf, said, textOf, type TranscriptMessage } from "./transcript.ts";

/** One message of a history. */
export interface Line {
  id: string;
  /** The message's own. With it and `plainText`, a request need not reach into each message, which is slow in a large heap. */
  role: string;
  message: TranscriptMessage;
  /** When it was sent, as milliseconds or as an ISO date. */
  sentAt: number | string;
  /** Its size in characters, with calls and files. Its tokens are seldom more. */
  length: number;
  /** An estimate, filled in when first needed. */
  tokens: number | undefined;
  /** A short line of plain text as a model reads it, filled in when first needed. */
  plainText: string | undefined;
}

/** What a model needs of a transcript: the last summary, and what was said after the part it stands for. */
export interface History {
  summary?: string;
  /** The earlier lines, if the cache had to compress them. */
  packed?: PackedLines;
  /** All other lines. `linesOf` gives both. */
  recent: readonly Line[];
  /** The length of the summary and all lines. */
  length: number;
  /** Some line may name a stored file. */
  hasFiles: boolean;
  /** The transcript's last entry of any type, the header included. Absent if there is no transcript. */
  lastEntry?: Pick<Entry, "id" | "type">;
  lastSpokenAt?: string;
}

export const NO_HISTORY: History = { recent: [], length: 0, hasFiles: false };

/** About the largest window of any model. A longer history is summarised, even if it would fit once trimmed. */
export const MAX_HISTORY_LENGTH = 3_000_000;

/** Providers scale a picture down until it costs about this much. */
const TOKENS_PER_PICTURE = 1600;
// A PDF's size says little of its pages. If the guess is too low, the provider's refusal shrinks the request.
const PDF_BYTES_PER_TOKEN = 50;
const MAX_PDF_TOKENS = 30_000;

/** About what a picture or a PDF costs. Undefined for a text file. */
export function mediaTokens(file: { mimeType: string; bytes: number }): number | undefined {
  if (isPicture(file)) return TOKENS_PER_PICTURE;
  if (!isPdf(file)) return undefined;
  return Math.min(TOKENS_PER_PICTURE + Math.ceil(file.bytes / PDF_BYTES_PER_TOKEN), MAX_PDF_TOKENS);
}

const ROLES = new Set(["user", "assistant", "toolResult"]);

export function lineOf(message: TranscriptMessage, id = "", writtenAt = ""): Line {
  const sentAt = message.timestamp ?? writtenAt;
  return {
    id,
    role: message.role,
    message,
    sentAt,
    length: lengthOf(message),
    tokens: undefined,
    plainText: undefined,
  };
}

export function lengthOf(message: TranscriptMessage): number {
  let length = 0;
  for (const part of partsOf(message)) {
    if (part.type === "text") length += part.text?.length ?? 0;
    else if (part.type === "file" && part.fileId) length += mediaTokens(part) ?? part.bytes;
    else length += JSON.stringify(part).length;
  }
  return length;
}

export function linesOf({ packed, recent }: Pick<History, "packed" | "recent">): readonly Line[] {
  return packed ? packed.open().concat(recent) : recent;
}

export function lineCount({ packed, recent }: History): number {
  return (packed?.count ?? 0) + recent.length;
}

export function historyOf(lines: readonly Line[], summary?: string): History {
  return followedBy({ summary, recent: [], length: summary?.length ?? 0, hasFiles: false }, lines);
}

export function followedBy({ summary, packed, recent, length, hasFiles }: History, more: readonly Line[]): History {
  for (const line of more) {
    length += line.length;
    hasFiles ||= namesFile(line);
  }
  return { summary, packed, recent: recent.concat(more), length, hasFiles };
}

function namesFile({ message }: Line): boolean {
  return partsOf(message).some(({ type }) => type === "file");
}

export function extendHistory(history: History, entries: readonly Entry[]): History {
  let { summary, packed, length, hasFiles, lastEntry, lastSpokenAt } = history;
  let recent = [...history.recent];
  for (const entry of entries) {
    const { id, type, message } = entry;
    lastEntry = { id, type };
    if (type === "compaction" || entry.customType === FAILED_TURNS_LEFT_OUT.customType) {
      recent = linesLeftBy(entry, linesOf({ packed, recent }));
      if (type === "compaction") summary = entry.summary;
      ({ packed, length, hasFiles } = historyOf(recent, summary));
    } else if (message && ROLES.has(message.role)) {
      const line = lineOf(withoutExtras(message), id, entry.timestamp);
      recent.push(line);
      length += line.length;
      hasFiles ||= namesFile(line);
      lastSpokenAt = entry.timestamp;
    }
  }
  return { summary, packed, recent, length, hasFiles, lastEntry, lastSpokenAt };
}

/** The entry is a compaction, or the mark from which on failed turns are left out. */
function linesLeftBy({ type, id, firstKeptEntryId }: Entry, lines: readonly Line[]): Line[] {
  if (type !== "compaction") return withoutFailedTurns(lines);
  const firstKept = lines.findIndex((line) => line.id === firstKeptEntryId);
  return firstKeptEntryId === id ? [] : lines.slice(Math.max(firstKept, 0));
}

/** The files and buttons of an answer were for the chat. A model is not sent them, so they take none of its window. */
function withoutExtras(message: TranscriptMessage): TranscriptMessage {
  const isExtra = ({ type }: Part): boolean => type === "file" || type === "buttons";
  if (message.role !== "assistant" || !partsOf(message).some(isExtra)) return message;
  return { ...message, content: partsOf(message).filter((part) => !isExtra(part)) };
}

/** Whether the line at `index` is the first of a turn. A cut there never separates a call from its result. */
export function beginsTurn(lines: readonly Line[], index: number): boolean {
  return index === 0 || (lines[index]!.message.role === "user" && lines[index - 1]!.message.role !== "user");
}

export function turnsOf(lines: readonly Line[]): Line[][] {
  const turns: Line[][] = [];
  for (const [index, line] of lines.entries()) {
    if (beginsTurn(lines, index)) turns.push([]);
    turns.at(-1)!.push(line);
  }
  return turns;
}

export function hasFailed(turn: readonly Line[]): boolean {
  return turn.some(({ message }) => message.stopReason === "error");
}

export function withoutFailedTurns(lines: readonly Line[]): Line[] {
  return turnsOf(lines).flatMap((turn) => {
    const end = turn.findLastIndex((line) => hasFailed([line])) + 1;
    return [...noteOfCalls(turn.slice(0, end)), ...turn.slice(end)];
  });
}

/** A model that did not know of these calls would make them again. Their inputs and results may be what it refuses. */
function noteOfCalls(leftOut: readonly Line[]): Line[] {
  const parts = leftOut.flatMap(({ message }) => partsOf(message));
  const names = new Set(parts.flatMap((part) => (part.type === "toolCall" ? insideLabel(String(part.name)) : [])));
  if (names.size === 0) return [];
  const note = `A turn that failed is left out here. It had called ${[...names].join(", ")}, so check before you do that again.`;
  return [lineOf(said("user", SYSTEM_EVENT_PREFIX + note), leftOut[0]!.id)];
}

/** A few words by which to recognise a conversation. Undefined if nothing was said. */
export function previewOf(history: History): string | undefined {
  const lines = linesOf(history);
  const isQuestion = ({ message }: Line): boolean =>
    message.role === "user" && !textOf(message).startsWith(SYSTEM_EVENT_PREFIX);
  const opening = lines.find(isQuestion) ?? lines[0];
  const text = (opening && textOf(opening.message)) || history.summary;
  return text && excerpt(text);
}
