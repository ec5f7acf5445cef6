import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { liveName, REPLY_FILES_PREFIX, type TranscriptChange } from "../port.ts";
import { type Folder, isPlainName, plainName } from "./folder.ts";
import type { Transcripts } from "./transcripts.ts";

const TEMPORARY = ".writing";

/**
 * The bytes behind `Store.files`: one folder for each transcript. The folder has the transcript's live name, so
 * archiving and resuming do not move it.
 */
export class Attachments {
  readonly #folder: Folder;
  readonly #transcripts: Transcripts;
  /** Writes and removals take turns, so that no folder is removed while a file is being put into it. */
  readonly #lock = pLimit(1);

  constructor(folder: Folder, transcripts: Transcripts) {
    this.#folder = folder;
    this.#transcripts = transcripts;
  }

  put(transcript: string, fileId: string, bytes: Uint8Array): Promise<void> {
    return this.#lock(() => this.#write(liveName(transcript), fileId, bytes));
  }

  get(transcript: string, fileId: string): Uint8Array | undefined {
    if (!isPlainName(transcript) || !isPlainName(fileId)) return undefined;
    return this.#folder.read(join(this.#path(transcript), fileId));
  }

  async ids(transcript: string): Promise<string[]> {
    return isPlainName(transcript) ? (await this.#folder.disk.list(this.#path(transcript))).filter(isPlainName) : [];
  }

  /** Those of the changes that take a transcript away from a folder of files. */
  affectedBy(changes: TranscriptChange[]): TranscriptChange[] {
    return changes.filter((change) => {
      if ("append" in change || !isPlainName(change.name)) return false;
      if ("renameTo" in change && liveName(change.renameTo) === liveName(change.name)) return false;
      return this.#folder.disk.size(this.#path(change.name)) !== undefined;
    });
  }

  /** Runs before the renames are stored, so that a crash finds the files under both names. */
  copyForRenames(changes: TranscriptChange[]): Promise<void> {
    return this.#lock(async () => {
      for (const change of changes) {
        if (!("renameTo" in change)) continue;
        for (const id of await this.ids(change.name))
          await this.#write(change.renameTo, id, this.get(change.name, id)!);
      }
    });
  }

  /** Removes the files of these transcripts, unless a transcript with the same live name remains. */
  removeUnused(transcripts: string[]): Promise<void> {
    return this.#lock(async () => {
      const { disk } = this.#folder;
      const unused = new Set(transcripts.map(liveName).filter((name) => disk.size(this.#path(name)) !== undefined));
      if (unused.size === 0) return;
      // Listing a large folder is slow, and a sent reply's files never had a transcript.
      const mayHaveTranscripts = [...unused].some((name) => !name.startsWith(REPLY_FILES_PREFIX));
      for (const name of mayHaveTranscripts ? await this.#transcripts.names() : []) unused.delete(liveName(name));
      for (const name of unused) await disk.removeFolder(this.#path(name));
      await disk.syncFolder(this.#folder.files);
    });
  }

  /** Waits for the writes and removals under way. */
  idle(): Promise<void> {
    return this.#lock(() => {});
  }

  async #write(transcript: string, fileId: string, bytes: Uint8Array): Promise<void> {
    const { disk, files } = this.#folder;
    const folder = this.#path(transcript);
    const path = join(folder, plainName(fileId, "a file"));
    disk.makeFolder(folder);
    if (disk.size(path) === undefined) await this.#folder.replaceFile(path, [bytes], join(folder, TEMPORARY));
    // A process that was killed may have left the file in place with its name not yet synced.
    else await disk.syncFolder(folder);
    await Promise.all([files, dirname(files)].map((parent) => disk.syncFolder(parent)));
  }

  #path(transcript: string): string {
    return join(this.#folder.files, plainName(liveName(transcript), "a transcript"));
  }
}
