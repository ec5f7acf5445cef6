// In both functions, `to` is the open store of `folder`.
import { HawserError } from "../base/errors.ts";
import { changedSource, type CopyCounts, fillStore, isEmpty, type Source } from "../store/copy.ts";
import type { Folder } from "../store/files/folder.ts";
import type { Store } from "../store/port.ts";
import { type Snapshot, withSnapshot } from "./database-snapshot.ts";

export async function backUpDatabase(url: string, agentId: string, to: Store, folder: Folder): Promise<void> {
  await withSnapshot(url, agentId, (snapshot) => fill(snapshot, to, () => snapshot.copyFiles(folder)));
}

/** Unlike a backup, it fails if a gateway works on the database meanwhile, since that work would be left behind. */
export function copyDatabase(
  url: string,
  agentId: string,
  to: Store,
  folder: Folder,
  onProgress?: (counts: Readonly<CopyCounts>) => void,
): Promise<CopyCounts> {
  return withSnapshot(url, agentId, (snapshot) => {
    const finish = async (): Promise<void> => {
      await snapshot.copyFiles(folder);
      if (await snapshot.isOutdated()) throw changedSource(snapshot.location);
    };
    return fill(snapshot, to, finish, onProgress);
  });
}

async function fill(
  snapshot: Snapshot,
  to: Store,
  finish: Source["finish"],
  onProgress?: (counts: Readonly<CopyCounts>) => void,
): Promise<CopyCounts> {
  const { location, agentId } = snapshot;
  const source: Source = { location, pieces: () => snapshot.pieces(), hasSeen: (id) => snapshot.hasSeen(id), finish };
  const counts = await fillStore(source, to, onProgress);
  if (!(await isEmpty(to))) return counts;
  throw new HawserError(
    "not-found",
    `${location} holds no state: it holds nothing of the agent ${JSON.stringify(agentId)}. Check its name, and the config's agentId.`,
  );
}
