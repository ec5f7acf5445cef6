import { distance } from "fastest-levenshtein";

/** With thousands separators. `toLocaleString` would load megabytes of locale data for this. */
export function count(amount: number): string {
  return String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The first `limit` UTF-16 units, less half a character. */
export function cut(text: string, limit: number): string {
  return text.length <= limit ? text : text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "");
}

/** One line of at most `limit` characters. */
export function excerpt(text: string, limit = 60): string {
  const line = cut(text, limit * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= limit ? line : `${cut(line, limit - 1)}…`;
}

/** The candidate that takes the fewest edits to reach from `word`, ignoring case. */
export function nearest(word: string, candidates: readonly string[]): { word: string; edits: number } | undefined {
  return candidates
    .map((candidate) => ({ word: candidate, edits: distance(word.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits)[0];
}
