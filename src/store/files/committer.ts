import { setImmediate } from "node:timers/promises";
import type { HawserError } from "../../base/errors.ts";
import { announceRecords } from "../announce.ts";
import type { Change, Outcome, StoreHost } from "../port.ts";
import { Batch } from "./batch.ts";
import type { Contents } from "./contents.ts";
import type { Journal } from "./journal.ts";

const FEWEST_TO_HALVE = 16;

interface Waiting {
  change: Change;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** Group commit: while one batch is being synced, the changes that arrive gather into the next. */
export class Committer {
  readonly #contents: Contents;
  readonly #journal: Journal;
  readonly #host: StoreHost;
  readonly #afterBatch: () => void;
  readonly #waiting: Waiting[] = [];
  readonly #tasksBetweenBatches: (() => Promise<void>)[] = [];
  #running: Promise<void> | undefined;
  /** The time by which the disk will have idled for as long as its last sync took. */
  #halveAfter = 0;

  constructor(contents: Contents, journal: Journal, host: StoreHost, afterBatch: () => void) {
    this.#contents = contents;
    this.#journal = journal;
    this.#host = host;
    this.#afterBatch = afterBatch;
  }

  commit(change: Change): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ change, resolve, reject });
      this.#running ??= this.#run();
    });
  }

  /** Runs `task` while no batch is in flight. */
  betweenBatches<Result>(task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#tasksBetweenBatches.push(() => task().then(resolve, reject));
      this.#running ??= this.#run();
    });
  }

  async idle(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    // Lets all that this turn of the event loop brings share the first batch.
    await setImmediate();
    while (this.#waiting.length + this.#tasksBetweenBatches.length > 0) {
      await (this.#tasksBetweenBatches.shift()?.() ?? this.#commitBatch());
    }
    this.#running = undefined;
  }

  async #commitBatch(): Promise<void> {
    const batch = new Batch(this.#contents);
    const members = this.#fill(batch);
    if (members.length === 0) return;
    const began = performance.now();
    try {
      if (batch.fileMoves.length > 0) await this.#contents.attachments.copyForRenames(batch.fileMoves);
      await this.#journal.append(batch.json);
    } catch (cause) {
      for (const member of members) member.reject(this.#failure(cause));
      this.#afterBatch();
      return;
    }
    const now = performance.now();
    this.#halveAfter = this.#waiting.length === 0 ? now + (now - began) : Infinity;
    for (const change of batch.changes) {
      this.#contents.apply(change);
      announceRecords(this.#host, change);
    }
    const resolveAll = (): void => members.forEach((member) => member.resolve("committed"));
    // Later batches do not wait for the removal. If it fails, the next checkpoint tries again and reports it.
    if (batch.fileMoves.length > 0) this.#contents.dropFiles().then(resolveAll, resolveAll);
    else resolveAll();
    this.#afterBatch();
  }

  /** Takes waiting changes in order, answers those that are refused, and returns those now in the batch. */
  #fill(batch: Batch): Waiting[] {
    const members: Waiting[] = [];
    const limit = this.#limit();
    let taken = 0;
    for (const waiting of this.#waiting) {
      try {
        if (taken === limit || !batch.hasRoomFor(waiting.change)) break;
        const refusal = this.#contents.state.refusal(waiting.change);
        if (refusal) waiting.resolve(refusal);
        else {
          batch.add(waiting.change);
          members.push(waiting);
        }
        taken++;
      } catch (cause) {
        waiting.reject(this.#failure(cause));
        taken++;
        break;
      }
    }
    this.#waiting.splice(0, taken);
    return members;
  }

  /**
   * Callers that all wait on one batch stay in step: the disk idles while they compute, and they while it syncs.
   * If the computing is the longer part, halving the batch lets one half work while the other is synced.
   */
  #limit(): number {
    const { length } = this.#waiting;
    return length >= FEWEST_TO_HALVE && performance.now() > this.#halveAfter ? length >> 1 : length;
  }

  #failure(cause: unknown): HawserError {
    return this.#contents.folder.failure("store a change", cause);
  }
}
