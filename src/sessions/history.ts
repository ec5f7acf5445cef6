import { excerpt } from "../base/text.ts";
import { type Entry, textOf } from "./transcript.ts";

export interface Line {
  id: string;
  role: "user" | "assistant";
  text: string;
  /** Whose model wrote it. */
  provider?: string;
  /** The turn that it began ended in an error. */
  failed?: boolean;
  /** An estimate, filled in when first needed. */
  tokens?: number;
}

/** What a model needs of a transcript: the last summary, and what was said after the part it stands for. */
export interface History {
  summary?: string;
  lines: readonly Line[];
  /** The length of the summary and all lines. */
  length: number;
  /** The transcript's last entry of any type, the header included. Absent if there is no transcript. */
  lastEntry?: Pick<Entry, "id" | "type">;
  lastSpokenAt?: string;
}

export const NO_HISTORY: History = { lines: [], length: 0 };

export const SYSTEM_EVENT_PREFIX = "[System] ";

export function extendHistory(history: History, entries: readonly Entry[]): History {
  let { summary, length, lastEntry, lastSpokenAt } = history;
  let lines = [...history.lines];
  for (const entry of entries) {
    const { id, type, message } = entry;
    lastEntry = { id, type };
    if (type === "compaction") {
      const firstKept = lines.findIndex((line) => line.id === entry.firstKeptEntryId);
      lines = entry.firstKeptEntryId === id ? [] : lines.slice(Math.max(firstKept, 0));
      summary = entry.summary;
      length = lines.reduce((sum, line) => sum + line.text.length, summary?.length ?? 0);
    } else if (message?.stopReason === "error") {
      // A failed message stays, so that "try again" makes sense. If the next fails too it may be the cause, and goes.
      const unanswered = lines.at(-1)?.role === "user" ? lines.pop() : undefined;
      if (lines.at(-1)?.failed) length -= lines.pop()!.text.length;
      if (unanswered) lines.push({ ...unanswered, failed: true });
    } else if (message?.role === "user" || message?.role === "assistant") {
      const text = textOf(message);
      if (text) lines.push({ id, role: message.role, text, provider: message.provider });
      length += text.length;
      lastSpokenAt = entry.timestamp;
    }
  }
  return { summary, lines, length, lastEntry, lastSpokenAt };
}

/** A few words by which to recognise a conversation. Undefined if nothing was said. */
export function previewOf({ lines, summary }: History): string | undefined {
  const opening = lines.find(({ role, text }) => role === "user" && !text.startsWith(SYSTEM_EVENT_PREFIX)) ?? lines[0];
  const text = opening?.text ?? summary;
  return text && excerpt(text);
}
