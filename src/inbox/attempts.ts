import { accountOf } from "../config/account.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import type { Job } from "./job.ts";
import type { Slots } from "./slots.ts";

/**
 * Each attempt at a job is stored before it runs, so that a job which brings the process down cannot do so for ever.
 * Most jobs find their session idle. Their first attempt is counted in the commit that stores them, which saves a sync.
 */
export class Attempts {
  readonly #countedAhead = new Set<string>();

  constructor(
    private readonly services: Needs<"store" | "lanes" | "closing">,
    private readonly slots: Slots,
  ) {}

  /** Counts a new job's first attempt if it will begin at once. On a shared store another gateway might be the one to run it. */
  countAhead({ lane, id, body }: QueueItem<Job>): void {
    const { store, lanes, closing } = this.services;
    if (
      store.isShared ||
      closing.aborted ||
      lanes.isHeld(lane) ||
      !this.slots.hasRoomFor(accountOf(body.envelope.origin))
    )
      return;
    body.attempts = 1;
    this.#countedAhead.add(id);
  }

  /** Whether the job's coming attempt is stored already. It is true only once, so call it too for a job that never begins. */
  takeCounted(id: string): boolean {
    return this.#countedAhead.delete(id);
  }
}
