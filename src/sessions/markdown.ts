import { type Entry, textOf } from "./transcript.ts";

const HEADINGS = { user: "User", assistant: "Assistant", summary: "Summary" };

/** One entry of an exported transcript. Empty for bookkeeping entries. */
export function entryMarkdown({ type, message, summary, timestamp }: Entry, headings = HEADINGS): string {
  if (type === "compaction") return `## ${headings.summary} · ${timestamp}\n\n${summary}\n\n`;
  const text = message?.role === "user" || message?.role === "assistant" ? textOf(message) : "";
  return text && `## ${message!.role === "user" ? headings.user : headings.assistant} · ${timestamp}\n\n${text}\n\n`;
}
