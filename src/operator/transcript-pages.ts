// Reads a part of a transcript from whichever end is asked for, so that neither end of a long one is slow.
import { lengthOf } from "../sessions/history.ts";
import type { Entry } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";

export interface PageRequest {
  order: "oldest-first" | "newest-first";
  /** Begin past the entry with this id. */
  past?: string;
  /** End short of the entry with this id. */
  until?: string;
  limit: number;
}

export interface Page<Item> {
  /** Oldest first. */
  items: Item[];
  /** The page is full, and more lie beyond it. */
  hasMore: boolean;
}

const PAGE_CHARACTERS = 1_000_000;

/** `itemOf` gives nothing for an entry that is not shown. */
export async function readPage<Item>(
  store: Store,
  transcript: string,
  { order, past, until, limit }: PageRequest,
  itemOf: (entry: Entry) => Item | undefined,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let hasBegun = past === undefined;
  let hasMore = false;
  let characters = 0;
  for await (const entry of store.entries(transcript, order)) {
    if (until !== undefined && entry.id === until) break;
    const item = hasBegun ? itemOf(entry) : undefined;
    hasBegun ||= entry.id === past;
    if (item === undefined) continue;
    if ((hasMore = items.length === limit || characters > PAGE_CHARACTERS)) break;
    items.push(item);
    characters += entry.message ? lengthOf(entry.message) : (entry.summary?.length ?? 0);
  }
  return { items: order === "newest-first" ? items.reverse() : items, hasMore };
}
