import type { Entry } from "../sessions/transcript.ts";
import { announceRecords } from "./announce.ts";
import { LocalStore } from "./local-store.ts";
import {
  type Change,
  type Claim,
  liveName,
  type Outcome,
  type Store,
  type StoredFiles,
  type StoreHost,
  type TranscriptChange,
} from "./port.ts";

/** Keeps nothing on disk. Its state outlives `close`, so a test can restart a gateway on the same object. */
export function memoryStore(): Store {
  return new MemoryStore();
}

class MemoryStore extends LocalStore {
  readonly location = "memory";
  readonly #transcripts = new Map<string, Entry[]>();
  /** By the transcript's live name, then by id. */
  readonly #files = new Map<string, Map<string, Uint8Array>>();
  #host: StoreHost | undefined;

  readonly files: StoredFiles = {
    put: async (transcript, fileId, bytes) => {
      if (!this.#host) throw this.notOpen();
      this.#putFile(transcript, fileId, new Uint8Array(bytes));
    },
    get: async (transcript, fileId) => this.#files.get(liveName(transcript))?.get(fileId),
    ids: async (transcript) => [...(this.#files.get(liveName(transcript))?.keys() ?? [])],
    owners: async () => [...this.#files.keys()],
  };

  async open(host: StoreHost): Promise<void> {
    this.#host = host;
  }

  async close(): Promise<void> {
    this.#host = undefined;
    this.claims.releaseAll();
  }

  async commit(change: Change, claim?: Claim): Promise<Outcome> {
    if (!this.#host) throw this.notOpen();
    const refusal = claim && !this.claims.holds(claim) ? "claim-lost" : this.state.refusal(change);
    if (refusal) return refusal;
    this.state.apply(change);
    for (const transcript of change.transcripts ?? []) this.#changeTranscript(transcript);
    announceRecords(this.#host, change);
    return "committed";
  }

  async *entries(transcript: string, order: "oldest-first" | "newest-first"): AsyncIterable<Entry> {
    const entries = this.#transcripts.get(transcript) ?? [];
    const count = entries.length;
    for (let index = 0; index < count; index++) yield entries[order === "oldest-first" ? index : count - 1 - index]!;
  }

  async transcripts(): Promise<string[]> {
    return [...this.#transcripts.keys()];
  }

  #changeTranscript(change: TranscriptChange): void {
    const entries = this.#transcripts.get(change.name);
    if ("append" in change) {
      if (entries) for (const entry of change.append) entries.push(entry);
      else this.#transcripts.set(change.name, [...change.append]);
      return;
    }
    this.#transcripts.delete(change.name);
    const owner = liveName(change.name);
    if ("renameTo" in change) {
      if (entries) this.#transcripts.set(change.renameTo, entries);
      if (liveName(change.renameTo) === owner) return;
      for (const [id, bytes] of this.#files.get(owner) ?? []) this.#putFile(change.renameTo, id, bytes);
    }
    if (this.#files.has(owner) && ![...this.#transcripts.keys()].some((name) => liveName(name) === owner)) {
      this.#files.delete(owner);
    }
  }

  #putFile(transcript: string, fileId: string, bytes: Uint8Array): void {
    const owner = liveName(transcript);
    this.#files.set(owner, (this.#files.get(owner) ?? new Map<string, Uint8Array>()).set(fileId, bytes));
  }
}
