import { join } from "node:path";
import pLimit from "p-limit";
import type { Folder } from "../store/files/folder.ts";

const SYNCS_AT_ONCE = 4;

/** Makes the transcripts, files and lists durable. Syncing after all is written lets the file system gather the work. */
export async function syncAll(folder: Folder): Promise<void> {
  const { disk, sessions, files, lists } = folder;
  const limit = pLimit(SYNCS_AT_ONCE);
  const owners = (await disk.listFolders(files)).map((owner) => join(files, owner));
  const syncEach = async (path: string): Promise<void> => {
    const names = await limit(() => disk.list(path));
    await Promise.all(names.map((name) => limit(() => folder.sync(join(path, name)))));
    await limit(() => disk.syncFolder(path));
  };
  const present = [sessions, ...owners, files, lists].filter((path) => disk.size(path) !== undefined);
  await Promise.all(present.map(syncEach));
}
