import { type Entry, textOf } from "./transcript.ts";

const HEADINGS = { user: "User", assistant: "Assistant", summary: "Summary" };
const LIKE_A_HEADING = /^(?= {0,3}#+ .* · \d)/gm;

/** One entry of an exported transcript. Empty for bookkeeping entries. */
export function entryMarkdown({ type, message, summary, timestamp }: Entry, headings = HEADINGS): string {
  if (type === "compaction") return section(headings.summary, timestamp, summary ?? "");
  const text = message?.role === "user" || message?.role === "assistant" ? textOf(message) : "";
  return text && section(message!.role === "user" ? headings.user : headings.assistant, timestamp, text);
}

/** A line that looks like one of these headings is escaped, or it would pass for another speaker's words. */
function section(speaker: string, timestamp: string, text: string): string {
  return `## ${speaker} · ${timestamp}\n\n${text.replace(LIKE_A_HEADING, "\\")}\n\n`;
}
