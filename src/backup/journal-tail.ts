import { hasCode } from "../base/errors.ts";
import type { DiskFile } from "../store/files/disk.ts";
import type { Folder } from "../store/files/folder.ts";
import { decodeFrame, type Frame } from "../store/files/frames.ts";
import { listSegments } from "../store/files/journal.ts";
import { fileLines } from "../store/files/lines.ts";

/** The gateway made and removed a whole segment between two looks. */
export class FellBehind extends Error {}

/** Follows the journal of a running gateway. It keeps the segments open, so they stay readable after a checkpoint. */
export class JournalTail {
  /** By first batch. */
  readonly #segments = new Map<number, { file: DiskFile; offset: number }>();

  constructor(private readonly folder: Folder) {}

  async openNewSegments(): Promise<void> {
    for (const { first, path } of await listSegments(this.folder)) {
      if (this.#segments.has(first)) continue;
      try {
        this.#segments.set(first, { file: this.folder.disk.open(path, "read"), offset: 0 });
      } catch (error) {
        if (!hasCode(error, "ENOENT")) throw error;
      }
    }
  }

  /** The whole batches after batch `last`. Each is given once. */
  async framesAfter(last: number): Promise<Frame[]> {
    await this.openNewSegments();
    const frames: Frame[] = [];
    for (const [first, segment] of this.#segments) {
      if (first > last + frames.length + 1) throw new FellBehind();
      const { file, offset } = segment;
      const unread = { read: (position: number, length: number) => file.read(offset + position, length) };
      for (const line of fileLines(unread, file.size() - offset, "oldest-first")) {
        const frame = decodeFrame(line);
        // It is still being written.
        if (!frame) break;
        segment.offset += line.length + 1;
        if (frame.batch > last) frames.push(frame);
      }
    }
    return frames;
  }

  close(): void {
    for (const { file } of this.#segments.values()) file.close();
  }
}
