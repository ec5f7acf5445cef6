import { HawserError } from "../../base/errors.ts";
import { State } from "../state.ts";
import type { Folder } from "./folder.ts";
import type { StoredChange } from "./frames.ts";
import { listSegments, replayJournal } from "./journal.ts";
import { readRows } from "./rows-file.ts";
import { readSnapshot } from "./snapshot.ts";
import { Transcripts } from "./transcripts.ts";

/** What a folder holds, as of the last batch in its journal. */
export class Contents {
  readonly state = new State();
  readonly transcripts: Transcripts;
  /** The last batch in the journal when it was read. */
  journalBatch = 0;
  /** The last batch that the snapshot includes. */
  snapshotBatch = 0;
  /** `state.rowEdits` as `sessions.json` shows it. */
  savedRowEdits = 0;

  constructor(readonly folder: Folder) {
    this.transcripts = new Transcripts(folder);
  }

  /** Writes nothing. The files are read in the reverse of the order in which a checkpoint replaces them. */
  static async read(folder: Folder): Promise<Contents> {
    const contents = new Contents(folder);
    const segments = await listSegments(folder);
    const after = readSnapshot(folder, contents.state, refuse);
    await readRows(folder, contents.state.rows, after > 0 || segments.length > 0, refuse);
    contents.snapshotBatch = after;
    contents.journalBatch = replayJournal(folder, segments, after, (change) => contents.apply(change), refuse);
    return contents;
  }

  /** For a reader without the lock, under whom a running gateway may make a checkpoint. */
  static async readUnlocked(folder: Folder): Promise<Contents> {
    const version = async (): Promise<string> => (await listSegments(folder)).map(({ first }) => first).join();
    for (let attempt = 1; ; attempt++) {
      const before = await version();
      const reading = Contents.read(folder);
      await Promise.allSettled([reading]);
      if (attempt === 5 || before === (await version())) return reading;
    }
  }

  apply(change: StoredChange): void {
    this.state.apply(change);
    if (change.transcripts) for (const edit of change.transcripts) this.transcripts.apply(edit);
  }
}

function refuse(path: string, problem: string): never {
  throw new HawserError(
    "state-damaged",
    `Cannot use ${path}: ${problem}. It was left as it is. Run \`hawser sessions repair\` to rebuild it from the other files.`,
  );
}
