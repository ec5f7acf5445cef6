// What was said, as the page shows it.
import { WAITING } from "../approvals/ask.ts";
import type { Secrets } from "../base/log.ts";
import type { Button, FilePart, Part } from "../base/parts.ts";
import { count, cut } from "../base/text.ts";
import { attachmentLabel, SYSTEM_EVENT_PREFIX } from "../sessions/labels.ts";
import { type Entry, partsOf, textOf, type TranscriptMessage } from "../sessions/transcript.ts";

export type ShownPart =
  | { type: "text"; text: string }
  | { type: "call"; id: string; name: string; input: string }
  | { type: "buttons"; buttons: Button[] }
  | FilePart;

export interface Message {
  id: string;
  /** A `result` answers a tool call. A `notice` is the gateway's own words, and an `event` is news for the model. */
  role: "user" | "assistant" | "result" | "notice" | "event" | "summary" | "failure";
  /** 0 if an imported transcript does not say. */
  at: number;
  parts: ShownPart[];
  /** Who wrote it, in a room. */
  author?: string;
  /** The turn ended here without an answer. */
  ending?: "failed" | "stopped";
  usage?: { input: number; output: number };
  callId?: string;
  isError?: boolean;
  /** This result only says that its call was held for a person's approval. */
  isHeld?: boolean;
  /** On the event that `/undo` or `/retry` leaves: the first message that it took back. */
  undoesFrom?: string;
}

export interface Reading {
  secrets: Secrets;
  /** Only in a room does a message begin with its speaker. Elsewhere that would be something a person typed. */
  inRoom: boolean;
}

const ROLES: Record<string, Message["role"]> = { user: "user", assistant: "assistant", toolResult: "result" };
const ENDINGS: Record<string, Message["ending"]> = { error: "failed", aborted: "stopped" };
const SPEAKER = /^([^()\n]{1,60}) \((?:[a-z]\w*:[^\s)]+|anonymous)\): ?/;
const LONGEST_TOOL_TEXT = 20_000;

/** Undefined for bookkeeping entries. */
export function entryMessage(entry: Entry, reading: Reading): Message | undefined {
  const { id, type, timestamp, summary, message, firstUndoneEntryId: undoesFrom } = entry;
  const at = Date.parse(timestamp) || 0;
  if (type === "compaction") return textMessage(id, "summary", at, reading.secrets.redact(summary ?? ""));
  if (undoesFrom) return { ...textMessage(id, "event", at, "The last exchange was taken back."), undoesFrom };
  return message && shownMessage(id, at, message, reading);
}

export function textMessage(id: string, role: Message["role"], at: number, text: string): Message {
  return { id, role, at, parts: [{ type: "text", text }] };
}

export function shownMessage(
  id: string,
  writtenAt: number,
  message: TranscriptMessage,
  { secrets, inRoom }: Reading,
): Message | undefined {
  const role = ROLES[message.role];
  if (!role) return undefined;
  const shown: Message = {
    id,
    role,
    at: message.timestamp ?? writtenAt,
    parts: partsOf(message).flatMap((part) => shownPart(part, role, secrets) ?? []),
    ending: ENDINGS[message.stopReason ?? ""],
    usage: message.usage,
    callId: message.toolCallId,
    isError: message.isError,
    isHeld: role === "result" && textOf(message) === WAITING,
  };
  return role === "user" ? withoutLabels(shown, inRoom) : shown;
}

function shownPart(part: Part, role: Message["role"], secrets: Secrets): ShownPart | undefined {
  if (part.type === "file" || part.type === "buttons") return part;
  if (part.type === "toolCall") {
    const input = shortened(secrets.redact(JSON.stringify(part.arguments ?? {})));
    return { type: "call", id: part.id, name: part.name, input };
  }
  if (part.type !== "text" || !part.text) return undefined;
  const text = secrets.redact(part.text);
  return { type: "text", text: role === "result" ? shortened(text) : text };
}

function shortened(text: string): string {
  const kept = cut(text, LONGEST_TOOL_TEXT);
  return kept === text ? text : `${kept}\n… and ${count(text.length - kept.length)} more characters`;
}

/** The labels that tell a model who spoke and what was attached are shown in other ways. */
function withoutLabels(message: Message, inRoom: boolean): Message {
  const [first, ...rest] = message.parts;
  if (first?.type !== "text") return message;
  if (first.text.startsWith(SYSTEM_EVENT_PREFIX))
    return textMessage(message.id, "event", message.at, first.text.replaceAll(SYSTEM_EVENT_PREFIX, ""));
  const speaker = inRoom ? SPEAKER.exec(first.text) : null;
  // A label's type is the one that the sender's app gave, and the part's is the one that its bytes have.
  const labels = rest.flatMap((part) => (part.type === "file" ? attachmentLabel(part.name, "").slice(0, -2) : []));
  const text = first.text
    .slice(speaker?.[0].length)
    .split("\n")
    .filter((line) => !labels.some((label) => line.startsWith(label)))
    .join("\n");
  return { ...message, author: speaker?.[1], parts: [{ type: "text", text }, ...rest] };
}
