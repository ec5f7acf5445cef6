// Copies an agent's folder while a gateway writes it. The gateway is not asked, locked or slowed.
import { basename, join } from "node:path";
import { HawserError, hasCode } from "../base/errors.ts";
import { Contents } from "../store/files/contents.ts";
import type { Edit } from "../store/files/drafts.ts";
import type { Folder } from "../store/files/folder.ts";
import type { Frame } from "../store/files/frames.ts";
import { writeRows } from "../store/files/rows-file.ts";
import { snapshotOf, writeSnapshot } from "../store/files/snapshot.ts";
import { liveName } from "../store/port.ts";
import { FellBehind, JournalTail } from "./journal-tail.ts";
import { syncAll } from "./sync-all.ts";

const MOST_ATTEMPTS = 5;
const MOST_PASSES = 200;
const LOOK_AT_JOURNAL_EVERY_MS = 5;
const WRITE_BYTES = 1024 * 1024;
const NEWLINE = Buffer.from("\n");

/** Leaves `to` as `from` was after one batch of its journal, at some moment during the call. */
export async function backUpFolder(from: Folder, to: Folder): Promise<void> {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const journal = new JournalTail(from);
    try {
      await journal.openNewSegments();
      return await new FolderCopy(await Contents.readUnlocked(from), journal, to).run();
    } catch (error) {
      if (!(error instanceof FellBehind)) throw error;
      for (const path of [to.sessions, to.files, to.lists]) await to.disk.removeFolder(path);
    } finally {
      journal.close();
    }
  }
  throw new HawserError("store-failed", `${from.sessions} changes faster than it can be copied. Try again later.`);
}

class FolderCopy {
  #lookedAt = 0;

  constructor(
    private readonly source: Contents,
    private readonly journal: JournalTail,
    private readonly to: Folder,
  ) {}

  async run(): Promise<void> {
    const { source, to } = this;
    for (const path of [to.sessions, to.lists, to.files]) to.disk.makeFolder(path);
    await this.#copyTranscripts(await source.transcripts.names());
    await this.#copyLists();
    await this.#catchUp();
    // A running turn may have stored files that no transcript mentions yet.
    for (const owner of await source.folder.disk.listFolders(source.folder.files)) await this.#copyFiles(owner);
    const copy = new Contents(to);
    await copy.attachments.removeUnused([...source.filesToDrop]);
    await copy.lists.save(source.lists.unsaved, source.journalBatch);
    await syncAll(to);
    await writeRows(to, source.state.rows);
    await writeSnapshot(to, source.journalBatch, snapshotOf(source.state));
  }

  /**
   * Copies again what the journal has changed since the last pass. The journal fixes how much of each file counts,
   * so later appends do no harm. A pass stands unless one of its files was moved while it ran.
   */
  async #catchUp(): Promise<void> {
    const { source, journal } = this;
    let frames = await journal.framesAfter(source.journalBatch);
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      for (const frame of frames) source.replay(frame);
      source.journalBatch += frames.length;
      const names = new Set(editsIn(frames).flatMap(namesOf));
      await this.#copyTranscripts(names);
      frames = await journal.framesAfter(source.journalBatch);
      const moved = editsIn(frames).filter((edit) => !("at" in edit && edit.at > 0));
      if (!moved.flatMap(namesOf).some((name) => names.has(name))) return;
    }
    throw new FellBehind();
  }

  async #copyTranscripts(names: Iterable<string>): Promise<void> {
    for (const name of names) {
      this.to.remove(this.to.transcript(name));
      const draft = this.source.transcripts.drafts.get(name);
      if (draft && draft.name !== name) continue;
      await this.#write(this.to.transcript(name), inPieces(this.source.transcripts.lines(name, "oldest-first")));
      await this.#copyFiles(liveName(name));
    }
  }

  /** A list that changes meanwhile is in the journal too, which has the last word. */
  async #copyLists(): Promise<void> {
    const { source, to } = this;
    for (const key of source.lists.keys()) {
      const path = source.lists.pathOf(key);
      await this.#write(join(to.lists, basename(path)), source.folder.pieces(path));
    }
  }

  async #copyFiles(owner: string): Promise<void> {
    const { source, to } = this;
    for (const id of await source.attachments.ids(owner)) {
      const path = join(to.files, owner, id);
      if (to.disk.size(path) !== undefined) continue;
      to.disk.makeFolder(join(to.files, owner));
      await this.#write(path, source.folder.pieces(join(source.folder.files, owner, id)));
    }
  }

  /** A source that has gone was moved or erased, which the journal will tell. */
  async #write(path: string, pieces: Iterable<Buffer>): Promise<void> {
    const file = this.to.disk.open(path, "write");
    let size = 0;
    try {
      for (const piece of pieces) {
        file.write(size, piece);
        size += piece.length;
        await this.#keepUpWithJournal();
      }
    } catch (error) {
      if (!hasCode(error, "ENOENT")) throw error;
    } finally {
      file.close();
    }
    if (size === 0) this.to.remove(path);
  }

  async #keepUpWithJournal(): Promise<void> {
    if (performance.now() - this.#lookedAt < LOOK_AT_JOURNAL_EVERY_MS) return;
    await this.journal.openNewSegments();
    this.#lookedAt = performance.now();
  }
}

function editsIn(frames: Frame[]): Edit[] {
  return frames.flatMap(({ changes }) => changes.flatMap(({ transcripts = [] }) => transcripts));
}

function namesOf(edit: Edit): string[] {
  return "renameTo" in edit ? [edit.name, edit.renameTo] : [edit.name];
}

function* inPieces(lines: Iterable<Buffer>): Iterable<Buffer> {
  const piece: Buffer[] = [];
  let bytes = 0;
  for (const line of lines) {
    piece.push(line, NEWLINE);
    if ((bytes += line.length) < WRITE_BYTES) continue;
    yield Buffer.concat(piece.splice(0));
    bytes = 0;
  }
  yield Buffer.concat(piece);
}
