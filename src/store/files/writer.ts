import { basename } from "node:path";
import pLimit from "p-limit";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { LOST_LISTS, type LostList, lostListsFault } from "../lost-lists.ts";
import type { Change, Outcome, StoreHost } from "../port.ts";
import { beginCheckpoint } from "./checkpoint.ts";
import { Committer } from "./committer.ts";
import { Contents } from "./contents.ts";
import type { Folder } from "./folder.ts";
import { Journal, listSegments, trimJournal } from "./journal.ts";
import { recover } from "./recover.ts";
import { writeRows } from "./rows-file.ts";

const FLUSH_AFTER_MS = SECOND;
const RETRY_AFTER_MS = SECOND;
const SHORTEST_REST_MS = 2 * SECOND;
const LONGEST_REST_MS = 10 * MINUTE;
/** The rest before a flush or a checkpoint, as a multiple of what it will take. It keeps their share of the work flat. */
const REST_FACTOR = 50;
/** About what it takes to write, and to sync, one transcript. */
const WRITE_MS = 0.1;
const SYNC_MS = 0.4;
/** A checkpoint is put off while it would rewrite more than this, and this many times what the journal has gained. */
const SMALL_REWRITE_BYTES = 256 * 1024;
const REWRITE_FACTOR = 10;
/** Checkpoints that fail for this long are a fault, since the journal then grows without end and keeps erased text. */
const CHECKPOINT_PATIENCE_MS = MINUTE;
/** Bounds the time that recovery takes, and the text held in drafts. */
const LARGEST_SEGMENT_BYTES = 64 * 1024 * 1024;

/** The one process that may write a folder. It commits, and decides when the other files catch up with the journal. */
export class Writer {
  readonly #journal: Journal;
  readonly #host: StoreHost;
  readonly #unlock: () => void;
  readonly #committer: Committer;
  /** Flushes and checkpoints, one at a time. */
  readonly #backgroundLock = pLimit(1);
  readonly #lostListsLock = pLimit(1);
  /** The background writes whose last try failed. Each is logged once, so that a full disk does not also flood the log. */
  readonly #failing = new Set<string>();
  #checkpointsFailingSince: number | undefined;
  #checkpointFault: string | undefined;
  #cancelFlush: (() => void) | undefined;
  #cancelCheckpoint: (() => void) | undefined;
  #cancelRetry: (() => void) | undefined;
  #checkpointing = false;
  #closing = false;
  #restMs = SHORTEST_REST_MS;
  /** The size of `sessions.json` and the snapshot, if the last checkpoint succeeded. */
  #rewriteBytes = 0;

  static async open(folder: Folder, host: StoreHost): Promise<Writer> {
    const unlock = await folder.acquire();
    let journal: Journal | undefined;
    try {
      const [, contents] = await Promise.all([folder.settle(), Contents.read(folder)]);
      // A process that was killed may have left its last batch unsynced, and from now on that batch counts.
      const segments = contents.journalBatch > contents.snapshotBatch ? await listSegments(folder) : [];
      for (const { path } of segments) await folder.sync(path);
      if (folder.disk.size(folder.rowsFile) === undefined) await writeRows(folder, []);
      journal = await Journal.open(folder, contents.journalBatch);
      await recover(contents, journal, host);
      return new Writer(contents, journal, host, unlock);
    } catch (error) {
      journal?.close();
      unlock();
      throw error;
    }
  }

  private constructor(
    readonly contents: Contents,
    journal: Journal,
    host: StoreHost,
    unlock: () => void,
  ) {
    this.#journal = journal;
    this.#host = host;
    this.#unlock = unlock;
    this.#committer = new Committer(contents, journal, host, () => this.#afterBatch());
    this.#schedule();
  }

  get fault(): string | undefined {
    const { folder } = this.contents;
    try {
      const cause = this.#journal.failure?.cause ?? (folder.disk.isFull(folder.own) && "the disk is full");
      return cause ? folder.failure("store a change", cause).message : this.#checkpointFault;
    } catch (cause) {
      return folder.failure("store a change", cause).message;
    }
  }

  commit(change: Change): Promise<Outcome> {
    return this.#committer.commit(change);
  }

  /** Once this resolves, a new list may replace the key's damaged one. */
  noteLostList(key: string): Promise<void> {
    return this.#lostListsLock(async () => {
      const { folder, lists, state } = this.contents;
      if (state.table(LOST_LISTS).has(key)) return;
      const copy = await folder.keepDamaged(lists.pathOf(key), this.#host.clock.now());
      const value: LostList = { keptAs: copy && basename(copy) };
      await this.commit({ records: [{ table: LOST_LISTS, id: key, value }] });
      this.#host.log.error(lostListsFault([key])!);
    });
  }

  /** A checkpoint erases the transcripts' files, and replaces every file that could still hold their text. */
  purge(): Promise<void> {
    return this.#backgroundLock(async () => {
      await this.#checkpoint();
      // An earlier checkpoint may have failed at its last step.
      await trimJournal(this.contents.folder, this.contents.snapshotBatch);
      await this.contents.folder.disk.syncFolder(this.contents.folder.own);
    });
  }

  async close(): Promise<void> {
    this.#closing = true;
    this.#cancelFlush?.();
    this.#cancelCheckpoint?.();
    this.#cancelRetry?.();
    await this.#lostListsLock(() => this.#committer.idle());
    await this.contents.attachments.idle();
    await this.#writeInBackground("make a checkpoint", () => this.#checkpoint());
    try {
      this.#journal.close();
    } finally {
      this.#unlock();
    }
  }

  get #behind(): boolean {
    return this.#journal.batch > this.contents.snapshotBatch;
  }

  /** Little has changed for a store of this size, so a checkpoint would mostly write what is on the disk already. */
  get #isQuiet(): boolean {
    return this.#rewriteBytes > Math.max(SMALL_REWRITE_BYTES, REWRITE_FACTOR * this.#journal.size);
  }

  #afterBatch(): void {
    if (this.#journal.failure) this.#retryLater();
    else if (this.#journal.size > LARGEST_SEGMENT_BYTES && !this.#checkpointing && !this.#closing)
      this.#checkpointNow();
    else this.#schedule();
  }

  /** Keeps testing a disk that has failed, so that `fault` clears even when no commit comes. */
  #retryLater(): void {
    if (this.#closing) return;
    const retry = async (): Promise<void> => {
      await this.#committer.betweenBatches(() => this.#journal.retryWithZeros());
      this.#cancelRetry = undefined;
      this.#afterBatch();
    };
    this.#cancelRetry ??= this.#host.clock.after(RETRY_AFTER_MS, () => void retry(), true);
  }

  #schedule(): void {
    if (this.#closing || this.#checkpointing || !this.#behind) return;
    const { transcripts } = this.contents;
    if (transcripts.unflushed > 0) {
      this.#cancelFlush ??= this.#rest(
        () => Math.max(FLUSH_AFTER_MS, REST_FACTOR * WRITE_MS * transcripts.unflushed),
        () => this.#flush(),
      );
    }
    this.#cancelCheckpoint ??= this.#rest(
      (rested) =>
        Math.max(this.#restMs, REST_FACTOR * SYNC_MS * transcripts.drafts.byName.size, this.#isQuiet ? 2 * rested : 0),
      () => this.#checkpointNow(),
    );
  }

  /** Calls `action` after `restMs`, which is asked again at the end, since the work may have grown meanwhile. */
  #rest(restMs: (rested: number) => number, action: () => void): () => void {
    let rested = 0;
    let cancel: () => void;
    const check = (): void => {
      const more = Math.min(restMs(rested), LONGEST_REST_MS) - rested;
      if (more <= 0 || (rested > 0 && more < rested / 10)) return action();
      rested += more;
      cancel = this.#host.clock.after(more, check, true);
    };
    check();
    return () => cancel();
  }

  #flush(): void {
    this.#cancelFlush = undefined;
    void this.#writeInBackground("write a transcript", () => this.contents.transcripts.flush());
  }

  #checkpointNow(): void {
    this.#cancelCheckpoint?.();
    this.#cancelCheckpoint = undefined;
    this.#checkpointing = true;
    void this.#writeInBackground("make a checkpoint", () => this.#checkpoint()).then(() => {
      this.#checkpointing = false;
      this.#schedule();
    });
  }

  async #checkpoint(): Promise<void> {
    if (!this.#behind) return;
    // The host's clock can jump, so it cannot measure how long work takes.
    const began = performance.now();
    this.#rewriteBytes = 0;
    try {
      const finish = await this.#committer.betweenBatches(async () => {
        await this.#journal.rotate();
        return beginCheckpoint(this.contents, this.#journal.batch);
      });
      await finish();
      const { disk, rowsFile, snapshotFile } = this.contents.folder;
      this.#rewriteBytes = (disk.size(rowsFile) ?? 0) + (disk.size(snapshotFile) ?? 0);
      this.#checkpointsFailingSince = this.#checkpointFault = undefined;
    } catch (cause) {
      this.#noteFailedCheckpoint(cause);
      throw cause;
    } finally {
      this.#restMs = Math.max(REST_FACTOR * (performance.now() - began), SHORTEST_REST_MS);
    }
  }

  #noteFailedCheckpoint(cause: unknown): void {
    const now = this.#host.clock.now();
    this.#checkpointsFailingSince ??= now;
    if (now - this.#checkpointsFailingSince >= CHECKPOINT_PATIENCE_MS)
      this.#checkpointFault = this.contents.folder.failure("make a checkpoint", cause).message;
  }

  async #writeInBackground(action: string, write: () => Promise<void>): Promise<void> {
    try {
      await this.#backgroundLock(write);
      this.#failing.delete(action);
    } catch (cause) {
      if (this.#failing.has(action)) return;
      this.#failing.add(action);
      const { message } = this.contents.folder.failure(action, cause);
      this.#host.log.warn(`${message}. Nothing is lost: the journal holds it until a later try succeeds.`);
    }
  }
}
