import * as fs from "node:fs";
import { promisify } from "node:util";
import { hasCode } from "../../base/errors.ts";
import { lock, type Unlock } from "./lock/index.ts";

/**
 * All that the file store asks of a file system, so that tests can put faults behind it. Calls that only touch the
 * page cache are synchronous, which costs a fraction of a trip through the thread pool; those that can wait are not.
 */
export interface Disk {
  /** Makes its parents too. False if it was there already. */
  makeFolder(path: string): boolean;
  /** The names of its files. None if it is missing. */
  list(folder: string): Promise<string[]>;
  /** The names of the folders in it. None if it is missing. */
  listFolders(folder: string): Promise<string[]>;
  /** Undefined if it is missing. */
  size(path: string): number | undefined;
  /** `write` creates the file, and keeps what it holds. */
  open(path: string, purpose: "read" | "write"): DiskFile;
  rename(from: string, to: string): void;
  remove(path: string): void;
  /** `rename` for when the file replaced may be large. */
  replace(from: string, to: string): Promise<void>;
  /** `remove` for a file that may be large. */
  discard(path: string): Promise<void>;
  /** Removes a folder with all that it holds. */
  removeFolder(path: string): Promise<void>;
  /** Whether the file system that holds `path` has no room left for this process. */
  isFull(path: string): boolean;
  /** Makes the folder's names durable. */
  syncFolder(path: string): Promise<void>;
  /** Returns what unlocks it, or undefined if someone holds it. A process that has died holds nothing. */
  lock(path: string): Promise<Unlock | undefined>;
}

export interface DiskFile {
  size(): number;
  /** Shorter only at the end of the file. */
  read(position: number, length: number): Buffer;
  write(position: number, bytes: Uint8Array): void;
  truncate(length: number): void;
  sync(): Promise<void>;
  close(): void;
}

const fsync = promisify(fs.fsync);
const fdatasync = promisify(fs.fdatasync);

export const systemDisk: Disk = {
  makeFolder: (path) => fs.mkdirSync(path, { recursive: true, mode: 0o700 }) !== undefined,
  list: (folder) => namesIn(folder, (entry) => !entry.isDirectory()),
  listFolders: (folder) => namesIn(folder, (entry) => entry.isDirectory()),
  size: (path) => fs.statSync(path, { throwIfNoEntry: false })?.size,
  open: (path, purpose) => new SystemFile(path, purpose),
  rename: (from, to) => fs.renameSync(from, to),
  remove: (path) => fs.unlinkSync(path),
  replace: (from, to) => fs.promises.rename(from, to),
  discard: (path) => fs.promises.unlink(path),
  removeFolder: (path) => fs.promises.rm(path, { recursive: true, force: true }),
  isFull(path) {
    const { blocks, bfree, bavail } = fs.statfsSync(path);
    // Root may use the reserved blocks. A file system that does not count its blocks reports none at all.
    return blocks > 0 && (process.getuid?.() === 0 ? bfree : bavail) === 0;
  },
  async syncFolder(path) {
    // Windows cannot sync a folder.
    if (process.platform === "win32") return;
    const fd = fs.openSync(path, "r");
    await fsync(fd).finally(() => fs.closeSync(fd));
  },
  lock,
};

async function namesIn(folder: string, isWanted: (entry: fs.Dirent) => boolean): Promise<string[]> {
  if (systemDisk.size(folder) === undefined) return [];
  // A reader without the lock may find it removed a moment later.
  const found = await fs.promises
    .readdir(folder, { withFileTypes: true })
    .catch((error: unknown) => (hasCode(error, "ENOENT") ? [] : Promise.reject(error)));
  return found.filter(isWanted).map((entry) => entry.name);
}

class SystemFile implements DiskFile {
  readonly fd: number;

  constructor(path: string, purpose: "read" | "write") {
    this.fd = fs.openSync(path, purpose === "read" ? "r" : fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
  }

  size(): number {
    return fs.fstatSync(this.fd).size;
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    let done = 0;
    while (done < length) {
      const count = fs.readSync(this.fd, bytes, done, length - done, position + done);
      if (count === 0) break;
      done += count;
    }
    return bytes.subarray(0, done);
  }

  write(position: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      done += fs.writeSync(this.fd, bytes, done, bytes.length - done, position + done);
    }
  }

  truncate(length: number): void {
    fs.ftruncateSync(this.fd, length);
  }

  sync(): Promise<void> {
    return fdatasync(this.fd);
  }

  close(): void {
    fs.closeSync(this.fd);
  }
}
