import type { State } from "../state.ts";
import type { Folder } from "./folder.ts";
import { encodeFrame, type Frame, type OnDamage, readFrames, type StoredChange } from "./frames.ts";
import { entriesNow, inSlices } from "./slices.ts";

/** All that is not in a file of another kind, as the changes that would make it. Later commits do not show. */
export function snapshotOf(state: State): Iterable<StoredChange> {
  const [queues, archived, seen] = [[...state.queues.values()], [...state.archives.keys()], state.seen.list()];
  const tables = [...state.tables].map(([table, records]) => ({ table, records: entriesNow(records) }));
  return (function* () {
    for (const { table, records } of tables)
      for (const [id, value] of records) yield { records: [{ table, id, value }] };
    for (const queue of queues) for (const item of queue) yield { enqueue: [item] };
    for (const archivedKeys of inSlices(archived)) yield { archivedKeys };
    for (const once of seen) yield { once };
  })();
}

export function writeSnapshot(folder: Folder, batch: number, changes: Iterable<StoredChange>): Promise<void> {
  function* texts(): Iterable<string> {
    for (const change of changes) yield JSON.stringify(change);
  }
  function* frames(): Iterable<Buffer> {
    let parts = 0;
    for (const slice of inSlices(texts())) {
      yield encodeFrame(batch, `[${slice.join(",")}]`);
      parts++;
    }
    yield encodeFrame(batch, "[]", parts);
  }
  return folder.replaceFile(folder.snapshotFile, frames());
}

/** Returns the last batch of the journal that it includes: 0 if there is no snapshot yet. */
export function readSnapshot(folder: Folder, apply: (frame: Frame) => void, onDamage: OnDamage): number {
  if (folder.disk.size(folder.snapshotFile) === undefined) return 0;
  let [batch, parts, whole] = [0, 0, false];
  for (const frame of readFrames(folder, folder.snapshotFile)) {
    if (!frame) continue;
    apply(frame);
    batch = frame.batch;
    whole = frame.parts === parts++;
  }
  if (!whole) onDamage(folder.snapshotFile, "part of it is unreadable or missing");
  return batch;
}
