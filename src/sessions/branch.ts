// `/undo` erases nothing. It writes an entry whose parent is an earlier one, and what lies between is off the branch.
import type { Entry } from "./transcript.ts";

const UNDONE = "hawser.undone";

/** Begins a new branch just before `first`. */
export function branchBefore(first: Entry): Pick<Entry, "type" | "customType" | "parentId" | "firstUndoneEntryId"> {
  return { type: "custom", customType: UNDONE, parentId: first.parentId ?? null, firstUndoneEntryId: first.id };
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
