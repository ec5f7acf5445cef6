import { join } from "node:path";
import type { DiskFile } from "./disk.ts";
import type { Folder } from "./folder.ts";
import { encodeFrame, type Frame, type OnDamage, readFrames } from "./frames.ts";

const SEGMENT_NAME = /^journal-(\d+)\.log$/;
const MOST_ROOM_BYTES = 512 * 1024;

/** A file of the journal, named for the first batch it holds or will hold. */
export interface Segment {
  path: string;
  first: number;
}

/** Oldest first. */
export async function listSegments(folder: Folder): Promise<Segment[]> {
  return (await folder.disk.list(folder.own))
    .filter((name) => SEGMENT_NAME.test(name))
    .map((name) => ({ path: join(folder.own, name), first: Number(SEGMENT_NAME.exec(name)![1]) }))
    .sort((a, b) => a.first - b.first);
}

/** Removes the segments that a snapshot up to `batch` has made needless. One begins just after that batch. */
export async function trimJournal(folder: Folder, batch: number): Promise<void> {
  for (const { path, first } of await listSegments(folder)) if (first <= batch) await folder.disk.discard(path);
}

/**
 * Hands over each batch after batch `after`, and returns the last batch's number. Only one batch is ever in flight,
 * so one bad line at the end was never acknowledged. More than one is damage, and so is a gap in the numbers.
 */
export function replayJournal(
  folder: Folder,
  segments: Segment[],
  after: number,
  apply: (frame: Frame) => void,
  onDamage: OnDamage,
): number {
  let last = after;
  let lastRead = folder.snapshotFile;
  const reach = (batch: number): void => {
    if (batch <= last + 1) return;
    onDamage(lastRead, `batches of changes are missing (${last + 1} to ${batch - 1})`);
    last = batch - 1;
  };
  for (const { path, first } of segments) {
    reach(first);
    lastRead = path;
    let badLines = 0;
    for (const frame of readFrames(folder, path)) {
      badLines = frame ? 0 : badLines + 1;
      if (!frame || frame.batch <= last) continue;
      reach(frame.batch);
      apply(frame);
      last = frame.batch;
    }
    // Nothing is missing from a segment that the snapshot includes.
    if (badLines > 1 && first > after) onDamage(path, `its last ${badLines} lines are unreadable`);
  }
  return last;
}

/** The journal's writing end. Calls must not overlap. */
export class Journal {
  /** The bytes in the current segment. */
  size = 0;
  /** The last write, if it failed. */
  failure: { cause: unknown; bytes: number } | undefined;
  readonly #folder: Folder;
  #file: DiskFile;
  #fileBytes = 0;
  #failedBytes = false;

  /** Begins a segment after `batch`, the last that is stored. */
  static async open(folder: Folder, batch: number): Promise<Journal> {
    return new Journal(folder, await beginSegment(folder, batch + 1), batch);
  }

  private constructor(
    folder: Folder,
    file: DiskFile,
    public batch: number,
  ) {
    this.#folder = folder;
    this.#file = file;
  }

  /** Resolves once the batch is durable. If it rejects, the batch is gone. */
  async append(changesJson: string): Promise<void> {
    const line = encodeFrame(this.batch + 1, changesJson);
    await this.#write(line);
    this.size += line.length;
    this.batch++;
  }

  /** Finds out whether the write that failed would succeed now, by writing as many zeros. */
  async retryWithZeros(): Promise<void> {
    if (this.failure) await this.#write(Buffer.alloc(this.failure.bytes)).catch(() => {});
  }

  /** Sends later batches to a new segment, so that the earlier ones can be removed whole. */
  async rotate(): Promise<void> {
    if (this.#failedBytes) await this.#dropFailedBytes();
    if (this.size === 0) return;
    const finished = this.#file;
    this.#file = await beginSegment(this.#folder, this.batch + 1);
    this.size = this.#fileBytes = 0;
    finished.close();
  }

  close(): void {
    this.#file.close();
  }

  async #write(bytes: Buffer): Promise<void> {
    try {
      if (this.#failedBytes) await this.#dropFailedBytes();
      this.#file.write(this.size, bytes);
      this.#keepRoomAfter(this.size + bytes.length);
      await this.#file.sync();
      this.failure = undefined;
    } catch (cause) {
      this.failure = { cause, bytes: bytes.length };
      this.#failedBytes = true;
      // If this fails too, it is tried again before the journal takes anything else.
      await this.#dropFailedBytes().catch(() => {});
      throw cause;
    }
  }

  /** Writes zeros ahead of the end. A sync takes about half as long when the file has not grown. */
  #keepRoomAfter(end: number): void {
    if (end <= this.#fileBytes) return;
    const room = Math.min(this.size, MOST_ROOM_BYTES);
    this.#file.write(end, Buffer.alloc(room));
    this.#fileBytes = end + room;
  }

  async #dropFailedBytes(): Promise<void> {
    this.#fileBytes = this.size;
    this.#file.truncate(this.size);
    await this.#file.sync();
    this.#failedBytes = false;
  }
}

async function beginSegment(folder: Folder, first: number): Promise<DiskFile> {
  const file = folder.disk.open(join(folder.own, `journal-${String(first).padStart(12, "0")}.log`), "write");
  try {
    // A segment of this name that exists already holds at most a torn line. Were that to come back after a power cut,
    // beside a second torn line, the two would look like damage.
    file.truncate(0);
    await file.sync();
    await folder.disk.syncFolder(folder.own);
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}
