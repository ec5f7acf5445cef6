// Old cron runs, removed rows and sessions that left a full list. Only their own text says whose they are.
import { setImmediate } from "node:timers/promises";
import { longestMatch } from "../base/text.ts";
import { parseArchiveName, statesOwner } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";
import { inBatches } from "./batches.ts";

/** Keys that need not all be known. */
export interface KeySet {
  has(key: string): boolean;
  /** Each of the keys holds one of these. */
  traces: readonly string[];
}

/** JSON writes these as they are. */
const PLAIN = /[\w:%~.@+-]+/g;
const NAMES_AT_ONCE = 200;

export function keySetOf(keys: readonly string[]): KeySet {
  return { has: (key) => keys.includes(key), traces: keys };
}

export function bothOf(one: KeySet, other: KeySet): KeySet {
  return { has: (key) => one.has(key) || other.has(key), traces: [...one.traces, ...other.traces] };
}

/** An archive in any key's list belongs to that key. */
export async function unlistedArchivesOf(store: Store, keys: KeySet): Promise<string[]> {
  const listed = new Set(await (store.listedArchives?.() ?? readEachList(store)));
  const unlisted = (await store.transcripts()).filter((name) => !listed.has(name));
  const texts = keys.traces.map((trace) => longestMatch(trace, PLAIN));
  const owned: string[] = [];
  for (let start = 0; start < unlisted.length; start += NAMES_AT_ONCE) {
    const names = unlisted.slice(start, start + NAMES_AT_ONCE).filter(parseArchiveName);
    await inBatches((await store.holding?.(names, texts)) ?? names, async (name) => {
      if (keys.has((await ownerOf(store, name)) ?? "")) owned.push(name);
    });
    await setImmediate();
  }
  return owned;
}

async function readEachList(store: Store): Promise<string[]> {
  const namesIn = async (key: string): Promise<string[]> => (await store.archives(key)).map((each) => each.transcript);
  return (await inBatches(await store.archivedKeys(), namesIn)).flat();
}

/** The key in the transcript's last mark of a move, else in its header. */
async function ownerOf(store: Store, name: string): Promise<string | undefined> {
  for await (const entry of store.entries(name, "newest-first")) if (statesOwner(entry)) return entry.sessionKey;
  return undefined;
}
