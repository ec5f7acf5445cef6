// The values that the checks store.
import type { Archive, Row } from "../../sessions/row.ts";
import type { Entry } from "../../sessions/transcript.ts";
import type { QueueItem } from "../../store/port.ts";

export function said(id: string, content = id): Entry {
  return { type: "message", id, timestamp: "2026-05-01T00:00:00.000Z", message: { role: "user", content } };
}

export function archive(sessionId: string): Archive {
  return { sessionId, transcript: `${sessionId}.jsonl.reset.1`, startedAt: 1, endedAt: 2, settings: {} };
}

export const row: Row = { sessionId: "s1", updatedAt: 1 };
export const [one, two, three] = [said("one"), said("two"), said("three")];
export const item = (id: string, body: unknown = id): QueueItem => ({ lane: "lane", id, body });
export const justNow = (id: string): { id: string; at: number } => ({ id, at: Date.now() });
export const range = (length: number): string[] => Array.from({ length }, (_, index) => String(index));

export const AWKWARD = [
  "__proto__",
  "constructor",
  "a\0b",
  "\ud800",
  "\udc00",
  "\ufffd",
  "\\u0000",
  `'"\\\n\r\u2028%_😀`,
];
