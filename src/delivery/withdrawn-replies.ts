import { fileErasures } from "../replies/reply-files.ts";
import type { Lane } from "../store/lanes.ts";
import type { Change, QueueItem, Store } from "../store/port.ts";
import type { Table } from "../store/table.ts";
import type { Delivery } from "./delivery.ts";
import { progressRemovals } from "./progress.ts";
import { firstIdOf, takeBacksIn, waitingReplies } from "./take-back.ts";

/** The replies that were taken back, as the outbox sees them. It may have read one before, and be at work on it. */
export class WithdrawnReplies {
  readonly #marks: Table<number>;

  constructor(private readonly store: Store) {
    this.#marks = takeBacksIn(store);
  }

  has(reply: QueueItem<Delivery>): boolean {
    return this.#marks.all.has(firstIdOf(reply));
  }

  /** For a change that stores these replies again, or something about them. False if it was not committed. */
  async commitUnlessAny(lane: Lane, replies: readonly QueueItem<Delivery>[], change: Change): Promise<boolean> {
    const unmarked = replies.map((reply) => ({ ...this.#marks.set(firstIdOf(reply), null), expect: null }));
    const outcome = await lane.commit({ ...change, records: [...(change.records ?? []), ...unmarked] });
    if (outcome === "conflict") lane.nudge();
    return outcome === "committed";
  }

  /** Removes what the erasure could not know of, since it was stored while that was under way. */
  async clearAway(lane: Lane, reply: QueueItem<Delivery>): Promise<void> {
    await lane.commit(this.#removalOf(reply));
    lane.nudge();
  }

  /** The same for every outbox, without waiting for workers that may be pausing or absent. */
  async clearAllAway(): Promise<void> {
    for (const reply of (await waitingReplies(this.store)).values())
      if (this.has(reply)) await this.store.commit(this.#removalOf(reply));
  }

  #removalOf({ lane, id, body }: QueueItem<Delivery>): Change {
    return { dequeue: [{ lane, id }], transcripts: fileErasures(body), records: progressRemovals(this.store, id) };
  }
}
