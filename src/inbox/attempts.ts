import { accountOf } from "../config/account.ts";
import type { Change, Outcome, QueueItem } from "../store/port.ts";
import type { Exchange } from "../turn/exchange.ts";
import type { Job } from "./job.ts";
import type { Services } from "../services.ts";
import type { Slots } from "./slots.ts";

/** Stores each attempt at a job before anything runs that could bring the process down, so that none does so for ever. */
export class Attempts {
  /** By lane: the last job that is being stored. */
  readonly #arriving = new Map<string, string>();
  /** The jobs whose coming attempt is stored already. */
  readonly #counted = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly slots: Slots,
  ) {}

  /**
   * Stores a new job. Most find their session idle, and their first attempt is counted in this same commit, which
   * saves a sync. Not so where gateways share the store, since another might be the one to run it.
   */
  async accept(item: QueueItem<Job>, { once, atMost }: Pick<Change, "once" | "atMost">): Promise<Outcome> {
    const { store, lanes } = this.services;
    const { lane, id, body } = item;
    const isFirst = !this.#arriving.has(lane) && !lanes.isHeld(lane);
    if (isFirst && !store.isShared && this.slots.hasRoomFor(accountOf(body.envelope.origin))) {
      body.attempts = 1;
      this.#counted.add(id);
    }
    this.#arriving.set(lane, id);
    let outcome: Outcome | undefined;
    try {
      return (outcome = await lanes.commit({ once, atMost, enqueue: [item] }));
    } finally {
      if (outcome !== "committed") this.forget(id);
      if (this.#arriving.get(lane) === id) this.#arriving.delete(lane);
    }
  }

  /** Also stores the start of a new session, or a gathered album. False if the commit was refused. */
  async begin(exchange: Exchange): Promise<boolean> {
    const { job, id, session, staged } = exchange;
    if (job.chore) return true;
    if (!this.#counted.delete(id)) exchange.job = { ...job, attempts: job.attempts + 1 };
    else if (!session.hasUnsavedStart && staged.dequeue.length === 0) return true;
    return (await exchange.save()) === "committed";
  }

  /** For a job that ends without beginning. */
  forget(id: string): void {
    this.#counted.delete(id);
  }
}
