import { onBranch } from "../sessions/branch.ts";
import {
  extendHistory,
  type History,
  lengthOf,
  type Line,
  MAX_HISTORY_LENGTH,
  NO_HISTORY,
} from "../sessions/history.ts";
import { inlineIdsIn, inlinePicturesIn, withPicturesNamed } from "../sessions/inline-pictures.ts";
import type { Row } from "../sessions/row.ts";
import { type Entry, transcriptName } from "../sessions/transcript.ts";
import { HistoryCache, OVERHEAD_PER_LINE } from "./history-cache.ts";
import type { Store } from "./port.ts";

// Hawser summarises a history long before this, so only an imported transcript is read no further back.
const MAX_TAIL_LENGTH = 2 * MAX_HISTORY_LENGTH;

/** Reads histories from transcripts' tails, through a bounded cache. */
export class Histories {
  constructor(
    private readonly store: Store,
    private readonly cache: HistoryCache = new HistoryCache(),
  ) {}

  async of(row: Row): Promise<History> {
    const cached = this.cache.get(row.sessionId);
    if (cached && cached.lastEntryId === row.lastEntryId) return cached.history;
    // If it is cached, another gateway has added to it since.
    const history = await this.read(transcriptName(row), cached?.history);
    this.cache.restoreEstimates(row.sessionId, history);
    this.remember(row, history);
    return history;
  }

  remember(row: Row, history: History, isUnread = false): void {
    this.cache.set(row.sessionId, row.lastEntryId, history, isUnread);
  }

  forget(sessionId: string): void {
    this.cache.delete(sessionId);
  }

  /** Copies the pictures that OpenClaw wrote into these lines to the transcript's files, where a turn looks for them. */
  async storeInlinePictures(row: Row, lines: readonly Line[]): Promise<void> {
    const { files } = this.store;
    const transcript = transcriptName(row);
    const missing = new Set(lines.flatMap(({ message }) => inlineIdsIn(message)));
    if (!files || missing.size === 0) return;
    for (const fileId of await files.ids(transcript)) missing.delete(fileId);
    if (missing.size === 0) return;
    for await (const entry of this.store.entries(transcript, "newest-first")) {
      for (const { fileId, data } of inlinePicturesIn(entry))
        if (missing.delete(fileId)) await files.put(transcript, fileId, Buffer.from(data, "base64"));
      if (missing.size === 0) return;
    }
  }

  /** With an `earlier` state of the same history, only what has been added is read. */
  read(transcript: string, earlier: History = NO_HISTORY): Promise<History> {
    return this.#fromEntries(this.store.entries(transcript, "newest-first"), earlier);
  }

  /** The history as it will be once `unstored` have been added to the transcript. */
  readWith(transcript: string, unstored: readonly Entry[]): Promise<History> {
    const stored = this.store.entries(transcript, "newest-first");
    async function* entries(): AsyncIterable<Entry> {
      yield* unstored.toReversed();
      yield* stored;
    }
    return this.#fromEntries(entries(), NO_HISTORY);
  }

  async #fromEntries(newestFirst: AsyncIterable<Entry>, earlier: History): Promise<History> {
    const tail: Entry[] = [];
    let firstKeptId: string | undefined;
    let length = 0;
    for await (const stored of onBranch(newestFirst)) {
      const entry = withPicturesNamed(stored);
      if (entry.id === earlier.lastEntry?.id && firstKeptId === undefined)
        return extendHistory(earlier, tail.reverse());
      const isOlderCompaction = entry.type === "compaction" && firstKeptId !== undefined;
      if (!isOlderCompaction) tail.push(entry);
      if (entry.type === "compaction") firstKeptId ??= entry.firstKeptEntryId;
      length += OVERHEAD_PER_LINE + (entry.message ? lengthOf(entry.message) : 0);
      if ((firstKeptId !== undefined && entry.id === firstKeptId) || length > MAX_TAIL_LENGTH) break;
    }
    return extendHistory(NO_HISTORY, tail.reverse());
  }
}
