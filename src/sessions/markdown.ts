import { type Entry, textOf } from "./transcript.ts";

/** One entry of an exported transcript. Empty for bookkeeping entries. */
export function entryMarkdown({ type, message, summary, timestamp }: Entry): string {
  if (type === "compaction") return `## Summary · ${timestamp}\n\n${summary}\n\n`;
  const text = message?.role === "user" || message?.role === "assistant" ? textOf(message) : "";
  return text && `## ${message!.role === "user" ? "User" : "Assistant"} · ${timestamp}\n\n${text}\n\n`;
}
