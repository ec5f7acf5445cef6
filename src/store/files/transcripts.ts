import { setImmediate } from "node:timers/promises";
import type { Entry } from "../../sessions/transcript.ts";
import { type Draft, Drafts, type Edit, filler } from "./drafts.ts";
import { textAfterHandEdit } from "./edited-transcript.ts";
import { type Folder, isPlainName } from "./folder.ts";
import { parseObject } from "./json.ts";
import { bufferLines, fileLines, type Order } from "./lines.ts";
import { inSlices } from "./slices.ts";

const BYTES_READ_PER_TURN = 256 * 1024;
const OVERLAP_BYTES = 2048;
const FILES_WRITTEN_PER_TURN = 32;
// Node's thread pool has four threads, and the journal must always find one free.
const SYNCS_AT_ONCE = 2;

/** The transcript files, which lag the journal, and the drafts that make up the difference. */
export class Transcripts {
  readonly drafts = new Drafts();
  readonly #folder: Folder;
  readonly #unflushed = new Set<string>();

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  get unflushed(): number {
    return this.#unflushed.size;
  }

  /** The edit must be durable in the journal already. */
  apply(edit: Edit): void {
    for (const name of this.drafts.get(edit.name)?.names ?? [edit.name]) this.#unflushed.add(name);
    this.drafts.apply(edit);
  }

  async names(): Promise<string[]> {
    // A checkpoint may forget a draft while the folder is being listed.
    const before = new Map(this.drafts.byName);
    const names = new Set(await this.#folder.transcriptNames());
    for (const [name, draft] of [...before, ...this.drafts.byName]) {
      if (draft.name === name) names.add(name);
      else names.delete(name);
    }
    return [...names];
  }

  async *entries(name: string, order: Order): AsyncIterable<Entry> {
    let bytes = 0;
    for (const line of this.lines(name, order)) {
      const entry = parseEntry(line);
      if (entry) yield entry;
      if ((bytes += line.length) < BYTES_READ_PER_TURN) continue;
      bytes = 0;
      await setImmediate();
    }
  }

  /** The transcript as it is at the first read, damaged lines included. */
  *lines(name: string, order: Order): Iterable<Buffer> {
    const { path, size, rest } = this.#contents(name, this.drafts);
    const file = path && this.#folder.disk.open(path, "read");
    try {
      if (file && order === "oldest-first") yield* fileLines(file, size, order);
      for (const text of order === "oldest-first" ? rest : rest.reverse()) yield* bufferLines(Buffer.from(text), order);
      if (file && order === "newest-first") yield* fileLines(file, size, order);
    } finally {
      if (file) file.close();
    }
  }

  /** The transcript's bytes, in pieces that overlap so that no word is lost between two. */
  *chunks(name: string): Iterable<Buffer> {
    const { path, size, rest } = this.#contents(name, this.drafts);
    const file = path && this.#folder.disk.open(path, "read");
    try {
      for (let at = 0; file && at < size; at += BYTES_READ_PER_TURN)
        yield file.read(at, Math.min(BYTES_READ_PER_TURN + OVERLAP_BYTES, size - at));
    } finally {
      if (file) file.close();
    }
    for (const slice of inSlices(rest)) yield Buffer.from(slice.join(""));
  }

  wholeText(name: string, drafts: Drafts): string {
    const { path, size, rest } = this.#contents(name, drafts);
    return (path ? this.#folder.use(path, "read", (file) => file.read(0, size).toString()) : "") + rest.join("");
  }

  /** After the journal is replayed: edits that replace each transcript whose file was edited since the crash. */
  rewritesAfterHandEdits(): Edit[] {
    return [...new Set(this.drafts.byName.values())].flatMap((draft) => {
      const path = draft.synced > 0 && this.#find(draft);
      const text = path ? this.#folder.use(path, "read", (file) => textAfterHandEdit(file, draft)) : undefined;
      return text === undefined ? [] : [{ name: draft.name!, at: 0, text }];
    });
  }

  /** Brings the files up to date, unsynced. Neither this nor `sync` may overlap the other. */
  async flush(): Promise<void> {
    const names = [...this.#unflushed];
    this.#unflushed.clear();
    let count = 0;
    await this.#each(names, 1, (draft) => {
      this.#write(draft);
      return ++count % FILES_WRITTEN_PER_TURN === 0 ? setImmediate() : undefined;
    });
  }

  /** Makes these transcripts durable, with their names. */
  async sync(names: string[]): Promise<void> {
    await this.#each(names, SYNCS_AT_ONCE, async (draft, name) => {
      this.#write(draft);
      // A draft is synced under its first name only, so that no two syncs of a file overlap.
      // A file that was only renamed needs no more than the folder's sync.
      if (draft.name !== undefined && draft.names[0] === name && draft.synced < draft.size)
        await this.#sync(draft, draft.name);
    });
    if (names.length > 0) await this.#folder.disk.syncFolder(this.#folder.sessions);
  }

  /** One file's failure does not hold up the others. The first is thrown at the end. */
  async #each(
    names: string[],
    atOnce: number,
    action: (draft: Draft, name: string) => Promise<void> | undefined,
  ): Promise<void> {
    const errors: unknown[] = [];
    const left = names.values();
    const work = async (): Promise<void> => {
      for (const name of left) {
        const draft = this.drafts.get(name);
        try {
          if (draft) await action(draft, name);
        } catch (error) {
          this.#unflushed.add(name);
          errors.push(error);
        }
      }
    };
    await Promise.all(Array.from({ length: atOnce }, work));
    if (errors.length > 0) throw errors[0];
  }

  #write(draft: Draft): void {
    if (!draft.misplaced && draft.unwritten.length === 0) return;
    const folder = this.#folder;
    const at = draft.unwritten.reduce((size, text) => size - Buffer.byteLength(text), draft.size);
    // The old file is removed rather than emptied, because a reader may still have it open.
    if (at === 0) for (const name of draft.names) folder.remove(folder.transcript(name));
    if (draft.name !== undefined) {
      const path = folder.transcript(draft.name);
      const found = draft.misplaced && this.#find(draft);
      if (found && found !== path) folder.disk.rename(found, path);
      folder.use(path, "write", (file) => {
        // Someone cut or deleted the file behind our back. New entries must still begin a line, at their offsets.
        const end = file.size();
        if (end < at) file.write(end, Buffer.from(filler(at - end)));
        let position = at;
        for (const slice of inSlices(draft.unwritten)) {
          const bytes = Buffer.from(slice.join(""));
          file.write(position, bytes);
          position += bytes.length;
        }
      });
    }
    draft.written = draft.written.concat(draft.unwritten);
    draft.unwritten = [];
    draft.misplaced = false;
  }

  async #sync(draft: Draft, name: string): Promise<void> {
    const { size, written } = draft;
    try {
      await this.#folder.sync(this.#folder.transcript(name));
    } catch (error) {
      draft.unwritten = draft.written.concat(draft.unwritten);
      draft.written = [];
      throw error;
    }
    draft.synced = size;
    // More may have been written meanwhile, under another of its names.
    draft.written = draft.written.slice(written.length);
  }

  #contents(name: string, drafts: Drafts): { path?: string; size: number; rest: string[] } {
    const draft = drafts.get(name);
    if (draft?.name === name) {
      const path = draft.synced > 0 ? this.#find(draft) : undefined;
      return { path, size: draft.synced, rest: draft.written.concat(draft.unwritten) };
    }
    const path = !draft && isPlainName(name) ? this.#folder.transcript(name) : undefined;
    const size = path && this.#folder.disk.size(path);
    return size ? { path, size, rest: [] } : { size: 0, rest: [] };
  }

  #find({ names }: Draft): string | undefined {
    return names
      .map((name) => this.#folder.transcript(name))
      .find((path) => this.#folder.disk.size(path) !== undefined);
  }
}

/** Undefined for a damaged line. */
export function parseEntry(line: Buffer | string): Entry | undefined {
  const entry = parseObject(line.toString());
  return typeof entry?.type === "string" ? (entry as unknown as Entry) : undefined;
}
