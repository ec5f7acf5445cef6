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

const NOT_ASCII = /[\u0080-\uffff]/;

/** So that `jose` finds José, and a full-width letter its usual form. */
export function foldText(text: string): string {
  return (NOT_ASCII.test(text) ? text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "") : text).toLowerCase();
}

/** The longest piece of `text` that `pattern`, which is global, matches. Empty if there is none. */
export function longestMatch(text: string, pattern: RegExp): string {
  return text.match(pattern)?.sort((a, b) => b.length - a.length)[0] ?? "";
}

/** The candidate that takes the fewest edits to reach from `word`, ignoring case. */
export function nearest(word: string, candidates: readonly string[]): { word: string; edits: number } | undefined {
  return candidates
    .map((candidate) => ({ word: candidate, edits: distance(word.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits)[0];
}

/** The candidate that `word` is probably a slip for, ignoring case. Undefined if none is close. */
export function closeMatch(word: string, candidates: readonly string[], maxEdits = 3): string | undefined {
  const typed = cut(word, 100).toLowerCase();
  // Two swapped letters are one slip, but count as two edits.
  const letters = (text: string): string => text.split("").sort().join("");
  return candidates
    .map((candidate) => {
      const known = candidate.toLowerCase();
      const edits = distance(typed, known) - (typed !== known && letters(typed) === letters(known) ? 1 : 0);
      return {
        candidate,
        edits,
        allowed: Math.min(maxEdits, Math.floor((Math.max(typed.length, known.length) + 1) / 4)),
      };
    })
    .filter(({ edits, allowed }) => edits <= allowed)
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

/** ` Did you mean "hooks"?`, to end a message with. Empty if no candidate is close. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const match = closeMatch(word, candidates);
  return match ? ` Did you mean "${match}"?` : "";
}
