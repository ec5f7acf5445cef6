import type { TranscriptChange } from "../port.ts";
import { storableJson } from "../unstorable.ts";
import { Drafts, type Edit } from "./drafts.ts";
import { type Folder, isPlainName } from "./folder.ts";
import type { Transcripts } from "./transcripts.ts";

/**
 * Resolves one batch's transcript changes into edits, each seeing those before it.
 *
 * Recovery finds a renamed file by trying the names it has had, which works only while no other transcript has used
 * one of them. In the rare case that one does, the journal takes the whole text and no longer needs the file.
 */
export class TranscriptPlan {
  readonly #folder: Folder;
  readonly #transcripts: Transcripts;
  readonly #drafts: Drafts;
  #edits: Edit[] = [];

  constructor(folder: Folder, transcripts: Transcripts) {
    this.#folder = folder;
    this.#transcripts = transcripts;
    this.#drafts = new Drafts(transcripts.drafts);
  }

  /** If this throws, the plan is spoiled. */
  resolve(changes: TranscriptChange[]): Edit[] {
    this.#edits = [];
    for (const change of changes) {
      const { name } = change;
      if ("append" in change) this.#append(name, change.append.map((entry) => `${storableJson(entry)}\n`).join(""));
      else if (!isPlainName(name)) continue;
      else if ("renameTo" in change) this.#rename(name, change.renameTo);
      else if (this.#size(name) !== undefined) this.#add({ name, erase: true });
    }
    return this.#edits;
  }

  #append(name: string, text: string): void {
    const at = this.#endOfLines(name);
    if (at === undefined) this.#replace(name, text);
    else this.#add({ name, at, text });
  }

  #rename(name: string, renameTo: string): void {
    const size = this.#endOfLines(name);
    if (size === undefined || name === renameTo) return;
    const user = this.#drafts.get(renameTo);
    const free = user ? user === this.#drafts.get(name) : this.#size(renameTo) === undefined;
    if (free) return this.#add({ name, renameTo, size });
    this.#replace(renameTo, this.#transcripts.wholeText(name, this.#drafts));
    this.#add({ name, erase: true });
  }

  #replace(name: string, text: string): void {
    const user = this.#drafts.get(name);
    if (user?.name !== undefined && user.name !== name) {
      this.#add({ name: user.name, at: 0, text: this.#transcripts.wholeText(user.name, this.#drafts) });
    }
    this.#add({ name, at: 0, text });
  }

  /** The transcript's size, after giving it the final newline that another program may have left off. */
  #endOfLines(name: string): number | undefined {
    const size = this.#size(name);
    if (!size || this.#drafts.get(name)) return size;
    const last = this.#folder.use(this.#folder.transcript(name), "read", (file) => file.read(size - 1, 1));
    if (last.toString() === "\n") return size;
    this.#add({ name, at: size, text: "\n" });
    return size + 1;
  }

  #size(name: string): number | undefined {
    const draft = this.#drafts.get(name);
    if (!draft) return this.#folder.disk.size(this.#folder.transcript(name));
    return draft.name === name ? draft.size : undefined;
  }

  #add(edit: Edit): void {
    this.#drafts.apply(edit);
    this.#edits.push(edit);
  }
}
