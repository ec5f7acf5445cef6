import type { Contents } from "./contents.ts";
import { trimJournal } from "./journal.ts";
import { writeRows } from "./rows-file.ts";
import { entriesNow } from "./slices.ts";
import { snapshotOf, writeSnapshot } from "./snapshot.ts";

/**
 * Notes the contents as they are after `batch`, the last of its segment, and returns the slow part, during which
 * commits go on. Wherever that stops, the journal still holds whatever the other files lack.
 */
export function beginCheckpoint(contents: Contents, batch: number): () => Promise<void> {
  const { folder, state, transcripts, lists } = contents;
  const { rowEdits } = state;
  const rows = rowEdits === contents.savedRowEdits ? undefined : entriesNow(state.rows);
  const snapshot = snapshotOf(state);
  const changedLists = new Map(lists.unsaved);
  const edited = [...transcripts.drafts.byName.keys()];
  const round = ++transcripts.drafts.round;

  return async () => {
    try {
      // All are written before any is synced, so that the file system can gather the work.
      await transcripts.flush().catch(() => {});
      await transcripts.sync(edited);
    } finally {
      // One transcript that cannot be written must not hold `sessions.json` back.
      if (rows) await writeRows(folder, rows);
      contents.savedRowEdits = rowEdits;
    }
    await contents.dropFiles();
    await lists.save(changedLists, batch);
    await writeSnapshot(folder, batch, snapshot);
    contents.snapshotBatch = batch;
    transcripts.drafts.forgetBefore(round);
    await trimJournal(folder, batch);
  };
}
