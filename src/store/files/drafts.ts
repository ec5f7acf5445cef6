/**
 * A change to a transcript, resolved so that it can be made again after a crash with the same result.
 * `at` is a byte offset; writing at 0 replaces the file. A rename's target is free, or one of the file's own past names.
 */
export type Edit =
  | { name: string; at: number; text: string }
  | { name: string; renameTo: string; size: number }
  | { name: string; erase: true };

/** A transcript that the journal still speaks of. It is its file's first `synced` bytes, then `written`, then `unwritten`. */
export interface Draft {
  /** Undefined once erased. */
  name: string | undefined;
  /** Every name it has had. Its file may be under any of them. */
  names: readonly string[];
  /** The folder does not yet show its creation, renaming or erasure. */
  misplaced: boolean;
  synced: number;
  /** Kept until it is synced, since a failed sync may drop it from the page cache. */
  written: string[];
  /** Both are lists of whole lines, since all that a long journal holds for one transcript may not fit one string. */
  unwritten: string[];
  /** In bytes, all told. */
  size: number;
  /** The journal's rotation at its last edit. */
  round: number;
}

/** A blank line that stands in for lost bytes. Readers skip it. */
export function filler(bytes: number): string {
  return "\n".padStart(bytes);
}

/** The drafts, under every name they have had. A name belongs to one draft at a time. No disk is touched. */
export class Drafts {
  round = 0;
  readonly byName = new Map<string, Draft>();
  readonly #base: Drafts | undefined;

  /** With a `base`, it is a scratch copy on which edits can be tried. */
  constructor(base?: Drafts) {
    this.#base = base;
  }

  get(name: string): Draft | undefined {
    const own = this.byName.get(name);
    if (own || !this.#base) return own;
    const draft = this.#base.get(name);
    return draft && this.#register({ ...draft, unwritten: [...draft.unwritten] });
  }

  apply(edit: Edit): void {
    if ("erase" in edit) return this.#erase(edit.name);
    if ("renameTo" in edit) {
      const draft = this.#touch(edit.name, edit.size);
      if (!draft.names.includes(edit.renameTo)) draft.names = [...draft.names, edit.renameTo];
      draft.name = edit.renameTo;
      draft.misplaced = true;
      this.#register(draft);
      return;
    }
    if (edit.at === 0) this.#erase(edit.name);
    const draft = this.#touch(edit.name, edit.at);
    draft.name = edit.name;
    // A hole opens only when a repair passes over a lost batch. Later entries keep their offsets.
    if (edit.at > draft.size) draft.unwritten.push(filler(edit.at - draft.size));
    if (edit.text) draft.unwritten.push(edit.text);
    draft.size = Math.max(edit.at, draft.size) + Buffer.byteLength(edit.text);
  }

  /** Drops those not edited since `round` began. */
  forgetBefore(round: number): void {
    for (const [name, draft] of this.byName) if (draft.round < round) this.byName.delete(name);
  }

  #touch(name: string, size: number): Draft {
    const draft = this.get(name) ?? this.#begin(name, size);
    draft.round = this.round;
    return draft;
  }

  /** Each of its names gets a draft of its own, and so is free for another transcript. */
  #erase(name: string): void {
    for (const each of this.get(name)?.names ?? [name]) {
      const draft = this.#begin(each, 0);
      draft.name = undefined;
      draft.misplaced = true;
    }
  }

  #begin(name: string, size: number): Draft {
    const { round } = this;
    return this.#register({
      name,
      names: [name],
      misplaced: false,
      synced: size,
      written: [],
      unwritten: [],
      size,
      round,
    });
  }

  #register(draft: Draft): Draft {
    for (const name of draft.names) this.byName.set(name, draft);
    return draft;
  }
}
