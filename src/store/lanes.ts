import { setMaxListeners } from "node:events";
import { backoffMs, type Clock, pause } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import type { Change, Claim, Outcome, QueueItem, Store } from "./port.ts";

export interface LaneWorker {
  serves(lane: string): boolean;
  /** Returns when it can do no more. If it throws it is called again after a pause. */
  work(lane: Lane): Promise<void>;
}

/** Gives each lane that holds items to its worker, under a claim, so that lanes run side by side and each in order. */
export class Lanes {
  readonly #workers: LaneWorker[] = [];
  readonly #held = new Map<string, Lane>();
  readonly #watchedClaims = new WeakSet<AbortSignal>();
  readonly #stop = new AbortController();
  #onIdle: (() => void)[] = [];
  /** Set only while the page is open, to tell it what has changed. It must not throw. */
  onCommit: ((change: Change) => void) | undefined;

  constructor(
    readonly store: Store,
    readonly clock: Clock,
    readonly log: Logger,
  ) {
    setMaxListeners(0, this.stopped);
  }

  get stopped(): AbortSignal {
    return this.#stop.signal;
  }

  add(worker: LaneWorker): void {
    this.#workers.push(worker);
  }

  /** Commits, and wakes the lanes that gained items. */
  async commit(change: Change, holder?: Lane): Promise<Outcome> {
    const outcome = await this.store.commit(change, holder?.claim);
    if (outcome !== "committed") return outcome;
    for (const { lane } of change.enqueue ?? []) if (lane !== holder?.name) this.wake(lane);
    this.onCommit?.(change);
    return outcome;
  }

  isHeld(name: string): boolean {
    return this.#held.has(name);
  }

  wake(name: string): void {
    const held = this.#held.get(name);
    if (held) return held.nudge();
    const worker = this.#workers.find((candidate) => candidate.serves(name));
    if (worker && !this.stopped.aborted) void this.#run(new Lane(name, this), worker);
  }

  async wakeAll(): Promise<void> {
    for (const name of await this.store.lanes()) this.wake(name);
  }

  /** Resolves when no lane is being worked. */
  idle(): Promise<void> {
    return new Promise((resolve) => (this.#held.size === 0 ? resolve() : this.#onIdle.push(resolve)));
  }

  /** Tells every worker to let go. What is left stays queued. */
  stop(): void {
    this.#stop.abort();
    this.nudgeAll();
  }

  async #run(lane: Lane, worker: LaneWorker): Promise<void> {
    this.#held.set(lane.name, lane);
    for (let failures = 0; lane.nudged && !this.stopped.aborted;) {
      try {
        lane.nudged = false;
        const claim = (lane.claim = await this.store.claim(lane.name));
        if (!claim) continue;
        this.#watch(claim.signal);
        try {
          await worker.work(lane);
        } finally {
          await claim.release();
        }
      } catch (error) {
        if (this.stopped.aborted) break;
        this.log.error(`${lane.name} will be tried again: ${messageOf(error)}`);
        await pause(this.clock, backoffMs(++failures), this.stopped);
        lane.nudged = true;
      }
    }
    this.#held.delete(lane.name);
    if (this.#held.size === 0) for (const resolve of this.#onIdle.splice(0)) resolve();
  }

  #watch(lost: AbortSignal): void {
    if (this.#watchedClaims.has(lost)) return;
    this.#watchedClaims.add(lost);
    lost.addEventListener("abort", () => {
      for (const lane of this.#held.values()) if (lane.claim?.signal === lost) lane.nudge();
    });
  }

  nudgeAll(): void {
    for (const lane of this.#held.values()) lane.nudge();
  }
}

/** A lane as its worker sees it. */
export class Lane {
  claim: Claim | undefined;
  /** Something may have changed since the items were last read. */
  nudged = true;
  #onNudge: (() => void) | undefined;

  constructor(
    readonly name: string,
    private readonly lanes: Lanes,
  ) {}

  /** The claim is lost or the gateway is stopping: do no more. */
  get isLost(): boolean {
    return this.lanes.stopped.aborted || (this.claim?.signal.aborted ?? true);
  }

  items<Body>(): Promise<readonly QueueItem<Body>[]> {
    this.nudged = false;
    return this.lanes.store.queue(this.name) as Promise<readonly QueueItem<Body>[]>;
  }

  nudge(): void {
    this.nudged = true;
    this.#onNudge?.();
  }

  untilNudged(): Promise<void> {
    return new Promise((resolve) => (this.nudged ? resolve() : (this.#onNudge = resolve)));
  }

  /**
   * Keeps trying while the store fails, so that a full disk repeats neither a model call nor a send.
   * It throws if the change itself can never be stored, since waiting would block the lane for good.
   */
  async commit(change: Change): Promise<Outcome> {
    // The first try is made even while stopping, so that a send which has just ended is not repeated.
    for (let failures = 1; failures === 1 || !this.isLost; failures++) {
      try {
        return await this.lanes.commit(change, this);
      } catch (error) {
        if (this.isLost) break;
        if (error instanceof HawserError && error.code === "bad-input") throw error;
        this.lanes.log.error(`Could not save ${this.name}, and will try again: ${messageOf(error)}`);
        await pause(this.lanes.clock, backoffMs(failures), this.lanes.stopped);
      }
    }
    return "claim-lost";
  }
}
