import type { Entry } from "../sessions/transcript.ts";
import { announceRecords, LocalStore } from "./local-store.ts";
import type { Change, Claim, Outcome, Store, StoreHost, TranscriptChange } from "./port.ts";

/** Keeps nothing on disk. Its state outlives `close`, so a test can restart a gateway on the same object. */
export function memoryStore(): Store {
  return new MemoryStore();
}

class MemoryStore extends LocalStore {
  readonly location = "memory";
  readonly #transcripts = new Map<string, Entry[]>();
  #host: StoreHost | undefined;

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
    } else if (entries) {
      this.#transcripts.delete(change.name);
      if ("renameTo" in change) this.#transcripts.set(change.renameTo, entries);
    }
  }
}
