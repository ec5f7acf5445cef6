import { basename, dirname } from "node:path";
import type { Disk, DiskFile } from "../../src/store/files/index.ts";

export type Random = () => number;

interface Inode {
  bytes: Buffer;
  durable: Buffer;
  /** Since the last sync. A write without bytes is a truncation. */
  unsynced: { at: number; bytes?: Buffer }[];
}

/** A change to a folder that has not been synced. A rename has both ends. */
interface Relink {
  inode: Inode;
  from?: string;
  to?: string;
}

const EMPTY = Buffer.alloc(0);

function resized(bytes: Buffer, length: number) {
  return Buffer.concat([bytes], length);
}

function overwritten(bytes: Buffer, at: number, part: Buffer) {
  const result = resized(bytes, Math.max(bytes.length, at + part.length));
  part.copy(result, at);
  return result;
}

export function errno(code: string) {
  return Object.assign(new Error(`${code}: injected`), { code });
}

/** A disk in memory that knows what has been synced, and so what a power cut could leave. */
export class FakeDisk implements Disk {
  /** Called before each change and each sync. It fails the call by throwing. */
  before: (call: string, path: string) => void = () => {};
  openFiles = 0;
  bytesWritten = 0;
  bytesRead = 0;
  #files = new Map<string, Inode>();
  #durableFiles = new Map<string, Inode>();
  #relinks: Relink[] = [];
  /** Whether each is durable. */
  #folders = new Map([["/", true]]);
  #locks = new Set<string>();

  /** What is left if the power fails now. Any unsynced write or name may be kept, dropped or torn. */
  afterPowerLoss(random: Random) {
    const odds = [0, 0.5, 0.5, 1][Math.floor(random() * 4)]!;
    const names = new Map(this.#durableFiles);
    for (const relink of this.#relinks) if (random() < odds) this.#relink(names, relink);

    const disk = new FakeDisk();
    for (const [path, durable] of this.#folders) {
      if (disk.#folders.has(dirname(path)) && (durable || random() < odds)) disk.#folders.set(path, true);
    }
    for (const [path, inode] of names) {
      if (!disk.#folders.has(dirname(path))) continue;
      let bytes = inode.durable;
      for (const { at, bytes: written } of inode.unsynced) {
        const fate = random();
        if (fate < 0.3) continue;
        if (!written) bytes = resized(bytes, at);
        else if (fate > 0.7) bytes = overwritten(bytes, at, written);
        else {
          const [start, end] = [random(), random()]
            .map((share) => Math.floor(share * written.length))
            .sort((a, b) => a - b);
          bytes = overwritten(bytes, at + start!, written.subarray(start, end));
          if (random() < 0.5) bytes = resized(bytes, Math.max(bytes.length, at + written.length));
        }
      }
      disk.put(path, bytes);
    }
    return disk;
  }

  /** What the next process finds if this one is killed now: everything, and no more of it synced. */
  afterKill() {
    const disk = new FakeDisk();
    const copies = new Map<Inode, Inode>();
    const copy = (inode: Inode) => {
      if (!copies.has(inode)) copies.set(inode, { ...inode, unsynced: [...inode.unsynced] });
      return copies.get(inode)!;
    };
    disk.#files = new Map([...this.#files].map(([path, inode]) => [path, copy(inode)]));
    disk.#durableFiles = new Map([...this.#durableFiles].map(([path, inode]) => [path, copy(inode)]));
    disk.#relinks = this.#relinks.map((relink) => ({ ...relink, inode: copy(relink.inode) }));
    disk.#folders = new Map(this.#folders);
    return disk;
  }

  paths() {
    return [...this.#files.keys()].sort();
  }

  get(path: string) {
    return this.#inode(path).bytes;
  }

  /** Puts a file in place, durably. */
  put(path: string, contents: string | Uint8Array) {
    const bytes = Buffer.from(contents);
    const inode = { bytes, durable: bytes, unsynced: [] };
    for (const files of [this.#files, this.#durableFiles]) files.set(path, inode);
    for (let folder = dirname(path); folder !== "/"; folder = dirname(folder)) this.#folders.set(folder, true);
  }

  makeFolder(path: string): boolean {
    if (this.#folders.has(path)) return false;
    this.makeFolder(dirname(path));
    this.before("makeFolder", path);
    this.#folders.set(path, false);
    return true;
  }

  async list(folder: string) {
    return this.paths().flatMap((path) => (dirname(path) === folder ? [basename(path)] : []));
  }

  async listFolders(folder: string) {
    return [...this.#folders.keys()].flatMap((path) => (dirname(path) === folder ? [basename(path)] : []));
  }

  size(path: string) {
    return this.#folders.has(path) ? 0 : this.#files.get(path)?.bytes.length;
  }

  open(path: string, purpose: "read" | "write"): DiskFile {
    if (purpose === "write" && !this.#files.has(path)) {
      this.before("create", path);
      if (!this.#folders.has(dirname(path))) throw errno("ENOENT");
      this.#change({ inode: { bytes: EMPTY, durable: EMPTY, unsynced: [] }, to: path });
    }
    const inode = this.#inode(path);
    const write = (at: number, bytes: Buffer) => {
      inode.bytes = overwritten(inode.bytes, at, bytes);
      inode.unsynced.push({ at, bytes });
      this.bytesWritten += bytes.length;
    };
    this.openFiles++;
    return {
      size: () => inode.bytes.length,
      read: (at, length) => {
        this.bytesRead += length;
        return inode.bytes.subarray(at, at + length);
      },
      write: (at, given) => {
        // In two halves, so that a fault can come between them.
        const bytes = Buffer.from(given);
        const half = bytes.length >> 1;
        write(at, bytes.subarray(0, half));
        this.before("write", path);
        write(at + half, bytes.subarray(half));
      },
      truncate: (at) => {
        this.before("truncate", path);
        inode.bytes = resized(inode.bytes, at);
        inode.unsynced.push({ at });
      },
      sync: async () => {
        // Only what was written before the call is promised.
        const count = inode.unsynced.length;
        await new Promise(setImmediate);
        try {
          this.before("sync", path);
        } catch (error) {
          // As on Linux, a failed sync forgets its pages: they still read back, but no later sync writes them.
          inode.unsynced.splice(0, count);
          throw error;
        }
        for (const { at, bytes } of inode.unsynced.splice(0, count)) {
          inode.durable = bytes ? overwritten(inode.durable, at, bytes) : resized(inode.durable, at);
        }
      },
      close: () => this.openFiles--,
    };
  }

  rename(from: string, to: string) {
    this.before("rename", to);
    this.#change({ inode: this.#inode(from), from, to });
  }

  remove(path: string) {
    this.before("remove", path);
    this.#change({ inode: this.#inode(path), from: path });
  }

  async replace(from: string, to: string) {
    await new Promise(setImmediate);
    this.rename(from, to);
  }

  async discard(path: string) {
    await new Promise(setImmediate);
    this.remove(path);
  }

  async removeFolder(folder: string) {
    for (const path of this.paths()) if (dirname(path) === folder) await this.discard(path);
    this.#folders.delete(folder);
  }

  isFull() {
    return false;
  }

  async syncFolder(folder: string) {
    const promised = this.#relinks.filter(({ from, to }) => dirname(from ?? to!) === folder);
    await new Promise(setImmediate);
    this.before("syncFolder", folder);
    for (const relink of promised) if (this.#relinks.includes(relink)) this.#relink(this.#durableFiles, relink);
    this.#relinks = this.#relinks.filter((relink) => !promised.includes(relink));
    for (const path of this.#folders.keys()) if (dirname(path) === folder) this.#folders.set(path, true);
  }

  async lock(path: string) {
    if (this.#locks.has(path)) return undefined;
    this.#locks.add(path);
    return () => void this.#locks.delete(path);
  }

  #inode(path: string) {
    const inode = this.#files.get(path);
    if (!inode) throw errno("ENOENT");
    return inode;
  }

  #change(relink: Relink) {
    this.#relink(this.#files, relink);
    this.#relinks.push(relink);
  }

  #relink(names: Map<string, Inode>, { inode, to }: Relink) {
    for (const [path, linked] of names) if (linked === inode) names.delete(path);
    if (to) names.set(to, inode);
  }
}
