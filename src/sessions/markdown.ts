import { type Entry, textOf } from "./transcript.ts";

interface Headings {
  user: string;
  assistant: string;
  summary: string;
  /** Without it, such a message is left out. */
  givenUp?: string;
}

const FOR_OPERATOR: Headings = { user: "User", assistant: "Assistant", summary: "Summary", givenUp: "Given up" };
const LIKE_A_HEADING = /^(?= {0,3}#+ .* · \d)/gm;

/** One entry of an exported transcript. Empty for bookkeeping entries. */
export function entryMarkdown({ type, message, summary, givenUp, timestamp }: Entry, headings = FOR_OPERATOR): string {
  if (givenUp && headings.givenUp) return section(headings.givenUp, timestamp, textOf(givenUp));
  if (type === "compaction") return section(headings.summary, timestamp, summary ?? "");
  const text = message?.role === "user" || message?.role === "assistant" ? textOf(message) : "";
  return text && section(message!.role === "user" ? headings.user : headings.assistant, timestamp, text);
}

/** A line that looks like one of these headings is escaped, or it would pass for another speaker's words. */
function section(speaker: string, timestamp: string, text: string): string {
  return `## ${speaker} · ${timestamp}\n\n${text.replace(LIKE_A_HEADING, "\\")}\n\n`;
}
