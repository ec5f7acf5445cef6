import { setImmediate } from "node:timers/promises";
import { excerpt } from "../base/text.ts";
import { UNSPACED } from "../commands/parse.ts";
import { onBranch } from "../sessions/branch.ts";
import { spokenText } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";
import { patternOf, type Spelling, spellingOf } from "./spellings.ts";

// Few enough that a store which serves one call at a time is soon free for other turns.
const TRANSCRIPTS_PER_CALL = 8;
const ENTRIES_PER_TURN = 500;
const MAX_WORDS = 12;
const SHOWN_BEFORE = 30;
const SHOWN = 100;

export interface Hit {
  transcript: string;
  /** The words, with what was said around them. */
  passage: string;
}

/** The first `limit` of these transcripts that hold every word of the query. No other transcript is read. */
export async function find(store: Store, transcripts: readonly string[], query: string, limit: number): Promise<Hit[]> {
  const typed = wordsOf(query);
  const hits = await findWords(store, transcripts, typed, limit);
  if (hits.length > 0) return hits;
  // A name is best found whole, so text without spaces is taken apart only if that finds nothing.
  const apart = typed.flatMap(takeApart).slice(0, MAX_WORDS);
  return apart.length > typed.length ? findWords(store, transcripts, apart, limit) : [];
}

/** Signs inside a word stay, as in `A-1042` or `ana@example.com`. JSON escapes the two that always end one. */
export function wordsOf(query: string): string[] {
  const words = query.split(/[\s\p{C}"\\，。、；！？]+/u).map((word) => word.replace(/^[\p{P}\p{M}]+|\p{P}+$/gu, ""));
  return [...new Set(words.filter(Boolean))].slice(0, MAX_WORDS);
}

function takeApart(word: string): string[] {
  if (!new RegExp(`[${UNSPACED}]`, "u").test(word)) return [word];
  const segments = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(word)];
  return segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment);
}

async function findWords(store: Store, transcripts: readonly string[], words: string[], limit: number): Promise<Hit[]> {
  const spellings: Spelling[] = words.map(spellingOf);
  const patterns = spellings.map((spelling) => new RegExp(patternOf(spelling), "u"));
  const hits: Hit[] = [];
  for (let start = 0; start < transcripts.length; start += TRANSCRIPTS_PER_CALL) {
    const some = transcripts.slice(start, start + TRANSCRIPTS_PER_CALL);
    for (const transcript of (await store.sift?.(some, spellings)) ?? some) {
      const passage = await passageIn(store, transcript, patterns);
      if (passage && hits.push({ transcript, passage }) === limit) return hits;
    }
  }
  return hits;
}

/** From the latest message that has the most of the words. Undefined unless each word is in some message. */
async function passageIn(store: Store, transcript: string, patterns: readonly RegExp[]): Promise<string | undefined> {
  const missing = new Set(patterns);
  let best = { text: "", found: [] as RegExp[] };
  let read = 0;
  for await (const entry of onBranch(store.entries(transcript, "newest-first"))) {
    if (read++ % ENTRIES_PER_TURN === 0) await setImmediate();
    const text = spokenText(entry);
    const found = patterns.filter((pattern) => pattern.test(text));
    for (const pattern of found) missing.delete(pattern);
    if (found.length > best.found.length) best = { text, found };
    if (best.found.length === patterns.length) break;
  }
  if (missing.size > 0) return undefined;
  const from = Math.max(0, Math.min(...best.found.map((pattern) => best.text.search(pattern))) - SHOWN_BEFORE);
  // The cut may have fallen inside a character.
  return excerpt((from > 0 ? "…" : "") + best.text.slice(from).replace(/^[\uDC00-\uDFFF]/, ""), SHOWN);
}
