// `/undo` erases nothing. It writes an entry whose parent is an earlier one, and what lies between is off the branch.
import { withPicturesNamed } from "./inline-pictures.ts";
import { SYSTEM_EVENT_PREFIX } from "./labels.ts";
import { type Entry, type NewEntry, textOf, type TranscriptMessage } from "./transcript.ts";

const UNDONE = "hawser.undone";

/** A person's last message, and all that has followed it. */
export interface Exchange {
  question: TranscriptMessage;
  rest: TranscriptMessage[];
  /** Oldest first. */
  entries: Entry[];
}

/** Takes entries newest first. The history will not do, since a summary may stand for the exchange there. */
export async function lastExchange(transcript: AsyncIterable<Entry>): Promise<Exchange | undefined> {
  const entries: Entry[] = [];
  for await (const stored of onBranch(transcript)) {
    entries.push(withPicturesNamed(stored));
    if (stored.message?.role !== "user" || textOf(stored.message).startsWith(SYSTEM_EVENT_PREFIX)) continue;
    const [question, ...rest] = entries.reverse().flatMap(({ message }) => message ?? []);
    return { question: question!, rest, entries };
  }
  return undefined;
}

/** The entries that begin a new branch just before the exchange. */
export function takingBack({ entries }: Exchange): NewEntry[] {
  const { id, parentId = null } = entries[0]!;
  const marker = { type: "custom", customType: UNDONE, parentId, firstUndoneEntryId: id };
  // A summary that was written later still holds, unless it tells of the exchange.
  const later = new Set(entries.slice(1).map((entry) => entry.id));
  const compaction = entries.findLast(
    ({ type, firstKeptEntryId }) => type === "compaction" && !later.has(firstKeptEntryId!),
  );
  if (!compaction) return [marker];
  const { type, summary, tokensBefore, firstKeptEntryId } = compaction;
  return [
    marker,
    { type, summary, tokensBefore, firstKeptEntryId: firstKeptEntryId === id ? undefined : firstKeptEntryId },
  ];
}

/** Leaves out what was taken back. Takes and gives entries newest first. */
export async function* onBranch(entries: AsyncIterable<Entry>): AsyncIterable<Entry> {
  let marker: Entry | undefined;
  for await (const entry of entries) {
    // Either id ends the gap, so that one damaged line does not hide all that came before it.
    if (marker && (entry.id === marker.parentId || entry.type === "session")) marker = undefined;
    if (marker) {
      if (entry.id === marker.firstUndoneEntryId) marker = undefined;
      continue;
    }
    yield entry;
    if (entry.customType === UNDONE) marker = entry;
  }
}
