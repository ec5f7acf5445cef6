// A damaged list of earlier sessions counts as empty, so that the chat goes on. A record remembers it until a repair.
import { HawserError } from "../base/errors.ts";
import { count } from "../base/text.ts";
import type { RecordChange, Store } from "./port.ts";

/** By the key whose list was lost. */
export const LOST_LISTS = "lost-lists";

export interface LostList {
  /** The name of the damaged file's copy. Absent if the file was missing, or was another key's. */
  keptAs?: string;
}

export function lostListsFault([key, ...others]: readonly string[]): string | undefined {
  if (key === undefined) return undefined;
  const more = others.length > 0 ? `, and of ${count(others.length)} more,` : "";
  return (
    `The list of earlier sessions of ${key}${more} is damaged or missing. ` +
    "Stop the gateway, and run `hawser sessions repair`."
  );
}

export function keysWithLostLists(store: Store): string[] {
  return [...store.records(LOST_LISTS).keys()];
}

/** A conversation that moves to a new key lacks the same sessions there. */
export function lostListsAfterMove(store: Store, newKeys: ReadonlyMap<string, string>): RecordChange[] {
  const lost = store.records(LOST_LISTS);
  return [...newKeys]
    .filter(([from, to]) => lost.has(from) && !lost.has(to))
    .map(([, id]) => ({ table: LOST_LISTS, id, value: {} }));
}

/** For work that would leave earlier sessions behind without a word, such as erasing or copying these keys. */
export async function assertListsWhole(store: Store, keys: readonly string[]): Promise<void> {
  // The store finds damage only when it reads a list.
  for (const key of keys) await store.archives(key);
  const fault = lostListsFault(keys.filter((key) => store.records(LOST_LISTS).has(key)));
  if (fault) throw new HawserError("state-damaged", fault);
}
