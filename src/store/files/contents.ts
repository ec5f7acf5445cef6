import { hasCode } from "../../base/errors.ts";
import { archiveName } from "../../sessions/transcript.ts";
import { type Mend, mendRow } from "../mend-row.ts";
import { State } from "../state.ts";
import { ArchiveLists } from "./archive-lists.ts";
import { Attachments } from "./attachments.ts";
import { type Folder, isPlainName } from "./folder.ts";
import { FORMAT_VERSION, type Frame, refuseDamage, type StoredChange } from "./frames.ts";
import { listSegments, replayJournal } from "./journal.ts";
import { readRows } from "./rows-file.ts";
import { readSnapshot } from "./snapshot.ts";
import { Transcripts } from "./transcripts.ts";

/** What a folder holds, as of the last batch in its journal. */
export class Contents {
  readonly state: State;
  readonly lists: ArchiveLists;
  readonly transcripts: Transcripts;
  readonly attachments: Attachments;
  /** The transcripts whose files may still have to be removed. A checkpoint does that before it trims the journal. */
  readonly filesToDrop = new Set<string>();
  /** The format of the last line read. */
  format = FORMAT_VERSION;
  /** The last batch in the journal when it was read. */
  journalBatch = 0;
  /** The last batch that the snapshot includes. */
  snapshotBatch = 0;
  /** `state.rowEdits` as `sessions.json` shows it. */
  savedRowEdits = 0;

  constructor(readonly folder: Folder) {
    this.lists = new ArchiveLists(folder);
    this.state = new State(this.lists);
    this.transcripts = new Transcripts(folder);
    this.attachments = new Attachments(folder, this.transcripts);
  }

  /** Writes nothing. The files are read in the reverse of the order in which a checkpoint replaces them. */
  static async read(folder: Folder): Promise<Contents> {
    const contents = new Contents(folder);
    const segments = await listSegments(folder);
    const replay = (frame: Frame): void => contents.replay(frame);
    const after = readSnapshot(folder, replay, refuseDamage);
    await readRows(folder, contents.state.rows, after > 0 || segments.length > 0, refuseDamage);
    contents.snapshotBatch = after;
    contents.journalBatch = replayJournal(folder, segments, after, replay, refuseDamage);
    return contents;
  }

  /** For a reader without the lock, under whom a running gateway may make a checkpoint. */
  static async readUnlocked(folder: Folder): Promise<Contents> {
    const version = async (): Promise<string> => (await listSegments(folder)).map(({ first }) => first).join();
    for (let attempt = 1; ; attempt++) {
      const before = await version();
      const reading = Contents.read(folder);
      await Promise.allSettled([reading]);
      if (attempt < 5 && before !== (await version())) continue;
      const contents = await reading;
      contents.lists.mayVanish = true;
      await contents.#showHandEdits();
      return contents;
    }
  }

  /**
   * Reads the transcripts that were edited after a crash as the next start will. A file may also differ from the journal
   * because a gateway has gone on writing, and the journal has then grown too.
   */
  async #showHandEdits(): Promise<void> {
    const { folder, journalBatch } = this;
    try {
      const transcripts = this.transcripts.rewritesAfterHandEdits();
      if (transcripts.length === 0) return;
      const lastBatch = replayJournal(folder, await listSegments(folder), journalBatch, ignore, ignore);
      if (lastBatch === journalBatch) this.apply({ transcripts });
    } catch (error) {
      // Only a running gateway moves a file just as it is opened.
      if (!hasCode(error, "ENOENT")) throw error;
    }
  }

  replay(frame: Frame): void {
    this.format = frame.version;
    for (const change of frame.changes) this.apply(change);
  }

  apply(change: StoredChange): void {
    this.state.apply(change);
    if (change.transcripts) for (const edit of change.transcripts) this.transcripts.apply(edit);
    if (change.dropFiles) for (const name of change.dropFiles) this.filesToDrop.add(name);
    if (change.archivedKeys) for (const key of change.archivedKeys) this.lists.addSaved(key);
  }

  /** What the rows need after an edit by hand. The journal's patches to a row that was deleted leave part of a row. */
  mends(now: number): Mend[] {
    const mends: Mend[] = [];
    for (const [key, row] of this.state.rows) {
      const mend = mendRow(key, row, now, canNameTranscript);
      if (mend) mends.push(mend);
    }
    return mends;
  }

  async dropFiles(): Promise<void> {
    const names = [...this.filesToDrop];
    if (names.length === 0) return;
    await this.attachments.removeUnused(names);
    for (const name of names) this.filesToDrop.delete(name);
  }
}

function ignore(): void {}

const ARCHIVE_SUFFIX = archiveName("", "deleted", 0);

/** The name must also be usable once the transcript is archived. */
function canNameTranscript(name: string): boolean {
  return isPlainName(name + ARCHIVE_SUFFIX);
}
