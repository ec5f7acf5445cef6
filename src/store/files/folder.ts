import { dirname, join, resolve, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { HawserError, messageOf } from "../../base/errors.ts";
import { type Disk, type DiskFile, systemDisk } from "./disk.ts";
import { fileLines } from "./lines.ts";
import { fenced } from "./lock/fence.ts";

export interface FolderOptions {
  stateDir: string;
  /** Default: `main`. */
  agentId?: string;
  /** Default: the real one. */
  disk?: Disk;
}

const PIECE_BYTES = 1024 * 1024;
const LONGEST_NAME_BYTES = 255;
const NOT_A_NAME = /^$|^\.|^sessions\.json(\.|$)|[/\\\p{Cc}\p{Cs}]/iu;

/** A file name that stays in its folder and is none of the store's own. */
export function isPlainName(name: string): boolean {
  return !NOT_A_NAME.test(name) && Buffer.byteLength(name) <= LONGEST_NAME_BYTES;
}

export function plainName(name: string, role: string): string {
  if (isPlainName(name)) return name;
  throw new HawserError("bad-input", `${JSON.stringify(name)} cannot name ${role}: it must be a plain file name.`);
}

/** One agent's place in the state folder. */
export class Folder {
  readonly disk: Disk;
  /** OpenClaw's layout: `sessions.json` and the transcripts. */
  readonly sessions: string;
  /** Hawser's own files: the journal, the snapshot and the lock. */
  readonly own: string;
  /** Pictures and other files, in a folder for each transcript. */
  readonly files: string;
  /** The lists of earlier sessions, in a file for each key. */
  readonly lists: string;
  readonly rowsFile: string;
  readonly snapshotFile: string;
  readonly #stateDir: string;

  constructor({ stateDir, agentId = "main", disk = fenced(systemDisk) }: FolderOptions) {
    this.disk = disk;
    this.#stateDir = resolve(stateDir);
    const agent = join(this.#stateDir, "agents", plainName(agentId, "an agent"));
    this.sessions = join(agent, "sessions");
    this.own = join(agent, "hawser");
    this.files = join(agent, "files");
    this.lists = join(this.own, "earlier");
    this.rowsFile = join(this.sessions, "sessions.json");
    this.snapshotFile = join(this.own, "snapshot.log");
  }

  transcript(name: string): string {
    return this.sessions + sep + plainName(name, "a transcript");
  }

  async transcriptNames(): Promise<string[]> {
    return (await this.disk.list(this.sessions)).filter(isPlainName);
  }

  /** Makes the folders and takes the lock. Returns what gives it back. */
  async acquire(): Promise<() => void> {
    const { disk } = this;
    if (disk.makeFolder(this.#stateDir)) {
      this.use(join(this.#stateDir, ".gitignore"), "write", (file) => file.write(0, Buffer.from("*\n")));
    }
    disk.makeFolder(this.sessions);
    disk.makeFolder(this.own);
    const unlock = await disk.lock(join(this.own, "lock"));
    if (unlock) return unlock;
    throw new HawserError(
      "state-locked",
      `Another gateway or command is using ${this.#stateDir}. Stop it, or choose another state folder.`,
    );
  }

  /** Clears up after a process that died: no temporary file stays, and all that can be seen becomes durable. */
  async settle(): Promise<void> {
    for (const path of [this.rowsFile, this.snapshotFile]) this.remove(temporary(path));
    const syncs = [this.sessions, this.own].map((path) => this.disk.syncFolder(path));
    // With no snapshot yet, the folders above may be new too. A folder that cannot be read was not made here, and needs no sync.
    const isNew = this.disk.size(this.snapshotFile) === undefined;
    for (let path = this.own; isNew && path !== dirname(path); path = dirname(path)) {
      syncs.push(this.disk.syncFolder(dirname(path)).catch(() => {}));
    }
    await Promise.all(syncs);
  }

  failure(action: string, cause: unknown): HawserError {
    if (cause instanceof HawserError) return cause;
    return new HawserError("store-failed", `Could not ${action} in ${this.#stateDir}: ${messageOf(cause)}`, { cause });
  }

  /** Undefined if the file is missing. */
  read(path: string): Buffer | undefined {
    if (this.disk.size(path) === undefined) return undefined;
    return this.use(path, "read", (file) => file.read(0, file.size()));
  }

  /** The lines of a file of any size. None if it is missing. */
  lines(path: string): Iterable<Buffer> {
    return this.#reading(path, (file) => fileLines(file, file.size(), "oldest-first", PIECE_BYTES));
  }

  /** The bytes of a file of any size. None if it is missing. */
  pieces(path: string): Iterable<Buffer> {
    return this.#reading(path, function* (file) {
      for (let at = 0; at < file.size(); at += PIECE_BYTES) yield file.read(at, PIECE_BYTES);
    });
  }

  *#reading(path: string, read: (file: DiskFile) => Iterable<Buffer>): Iterable<Buffer> {
    if (this.disk.size(path) === undefined) return;
    const file = this.disk.open(path, "read");
    try {
      yield* read(file);
    } finally {
      file.close();
    }
  }

  use<Result>(path: string, purpose: "read" | "write", action: (file: DiskFile) => Result): Result {
    const file = this.disk.open(path, purpose);
    try {
      return action(file);
    } finally {
      file.close();
    }
  }

  async sync(path: string): Promise<void> {
    const file = this.disk.open(path, "write");
    await file.sync().finally(() => file.close());
  }

  remove(path: string): void {
    if (this.disk.size(path) !== undefined) this.disk.remove(path);
  }

  /** Also removes what a process that died while replacing the file has left. */
  removeWithDraft(path: string): void {
    for (const each of [path, temporary(path)]) this.remove(each);
  }

  /** Copies a damaged file to a new name beside it, and returns that path. Undefined if the file is missing. */
  async keepDamaged(path: string, now: number): Promise<string | undefined> {
    if (this.disk.size(path) === undefined) return undefined;
    const stamped = `${path}.damaged.${new Date(now).toISOString().replaceAll(":", "-")}`;
    let keptAs = stamped;
    for (let copy = 2; this.disk.size(keptAs) !== undefined; copy++) keptAs = `${stamped}.${copy}`;
    await this.replaceFile(keptAs, this.pieces(path));
    return keptAs;
  }

  /** Durable, and whole or not at all. The event loop turns between slices. */
  async replaceFile(path: string, slices: Iterable<string | Uint8Array>, draftPath?: string): Promise<void> {
    await this.swapFile(path, slices, draftPath);
    await this.disk.syncFolder(dirname(path));
  }

  /** `replaceFile` for one of many files. It is durable once the caller has synced its folder. */
  async swapFile(path: string, slices: Iterable<string | Uint8Array>, draftPath = temporary(path)): Promise<void> {
    const file = this.disk.open(draftPath, "write");
    try {
      await fill(file, slices).finally(() => file.close());
      await this.disk.replace(draftPath, path);
    } catch (error) {
      this.remove(draftPath);
      throw error;
    }
  }
}

function temporary(path: string): string {
  return `${path}.tmp`;
}

async function fill(file: DiskFile, slices: Iterable<string | Uint8Array>): Promise<void> {
  let size = 0;
  for (const slice of slices) {
    if (size > 0) await setImmediate();
    const bytes = typeof slice === "string" ? Buffer.from(slice) : slice;
    file.write(size, bytes);
    size += bytes.length;
  }
  file.truncate(size);
  await file.sync();
}
