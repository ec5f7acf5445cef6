import type { Disk, DiskFile } from "../disk.ts";
import type { Unlock } from "./index.ts";

/**
 * A disk that changes nothing more once the lock taken through it has passed to another process. Without this, a gateway
 * that wakes from a freeze would acknowledge commits that nobody reads, and overwrite the new holder's files.
 */
export function fenced(disk: Disk): Disk {
  let held: Unlock | undefined;

  function guarded<Args extends unknown[], Result>(change: (...args: Args) => Result): (...args: Args) => Result {
    return (...args) => {
      held?.confirm?.();
      return change(...args);
    };
  }

  function guardedFile(file: DiskFile): DiskFile {
    return {
      size: () => file.size(),
      read: (position, length) => file.read(position, length),
      write: guarded((position, bytes) => file.write(position, bytes)),
      truncate: guarded((length) => file.truncate(length)),
      // The freeze may come during the sync, and the commit must not be acknowledged then.
      sync: () => file.sync().then(() => held?.confirm?.()),
      close: () => file.close(),
    };
  }

  return {
    ...disk,
    open(path, purpose) {
      if (purpose === "read" || !held?.confirm) return disk.open(path, purpose);
      held.confirm();
      return guardedFile(disk.open(path, purpose));
    },
    rename: guarded((from, to) => disk.rename(from, to)),
    replace: guarded((from, to) => disk.replace(from, to)),
    remove: guarded((path) => disk.remove(path)),
    discard: guarded((path) => disk.discard(path)),
    removeFolder: guarded((path) => disk.removeFolder(path)),
    async lock(path) {
      const unlock = await disk.lock(path);
      held = unlock ?? held;
      return unlock;
    },
  };
}
