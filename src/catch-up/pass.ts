import { backoffMs, pause, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Address } from "../channel/envelope.ts";
import type { FetchMissed, Missed } from "../channel/missed.ts";
import { SendError } from "../channel/send-error.ts";
import type { Connection } from "../delivery/channels.ts";
import { describeAddress } from "../delivery/routes.ts";
import { inboxLane } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { knownConversations } from "./known-conversations.ts";

export type CatchUpNeeds = Needs<"store" | "directory" | "channels" | "clock" | "log">;

/** A day of one conversation may not fit in memory. It ends with false if the rest may be fetched later. */
type Batches = AsyncGenerator<Missed[], boolean>;

const TRIES_IN_A_ROW = 5;
// Few enough that live messages still find a free slot for their turns.
const CONVERSATIONS_AT_ONCE = 16;

/** One pass over a bot's conversations, for what was written between `since` and `until`. */
export class Pass {
  /** The conversations that are not done yet. */
  #left: Set<Address> | undefined;

  constructor(
    private readonly services: CatchUpNeeds,
    private readonly connection: Connection,
    private readonly fetchMissed: FetchMissed,
    private readonly gap: { since: number; until: number },
    private readonly signal: AbortSignal,
  ) {}

  /** Rejects if a message could not be stored, or the platform kept failing. Running it again does what is left. */
  async run(): Promise<void> {
    const answering = new Set<Promise<unknown>>();
    let failure: { error: unknown } | undefined;
    const left = (this.#left ??= new Set(await knownConversations(this.services, this.connection)));
    for (const conversation of left) {
      if (this.signal.aborted || failure) break;
      const batches = this.#fetch(conversation);
      const work = this.#handOverAll(await batches.next(), batches)
        .then((isDone) => isDone && left.delete(conversation))
        .catch((error: unknown) => (failure = { error }))
        .finally(() => answering.delete(work));
      answering.add(work);
      if (answering.size >= CONVERSATIONS_AT_ONCE) await Promise.race(answering);
    }
    await Promise.all(answering);
    if (failure) throw failure.error;
    if (left.size > 0) throw new Error(`${left.size} of its conversations could not be read, and will be tried again`);
  }

  async *#fetch(conversation: Address): Batches {
    const { clock, log } = this.services;
    const { since, until } = this.gap;
    for (let tries = 1; !this.signal.aborted; tries++) {
      try {
        const found = await this.fetchMissed(conversation, since, this.signal);
        for await (const batch of Array.isArray(found) ? [found] : found)
          yield batch
            .filter(({ message }) => message.sentAt! >= since && message.sentAt! <= until)
            .sort((a, b) => a.message.sentAt! - b.message.sentAt!);
        return true;
      } catch (error) {
        if (this.signal.aborted) break;
        if (!(error instanceof SendError) || error.kind !== "passing") {
          log.warn(`Could not look for missed messages in ${describeAddress(conversation)}: ${messageOf(error)}`);
          return true;
        }
        if (tries === TRIES_IN_A_ROW) break;
        await pause(clock, error.retryAfterMs ?? backoffMs(tries), this.signal);
      }
    }
    return false;
  }

  async #handOverAll(next: IteratorResult<Missed[], boolean>, rest: Batches): Promise<boolean> {
    try {
      for (; !next.done; next = await rest.next()) {
        await this.#handOver(next.value);
        if (this.signal.aborted) return false;
      }
      return next.value;
    } finally {
      // The adapter's generator may hold a cursor or a connection.
      await rest.return(false);
    }
  }

  /**
   * Each waits until its session is idle. So a long backlog never fills the lane, a live message goes next, and a
   * missed `/new` does not cancel the questions before it.
   */
  async #handOver(missed: readonly Missed[]): Promise<void> {
    const { store, directory, clock } = this.services;
    const { channel, accountId, policy } = this.connection;
    for (const each of missed) {
      const envelope = { ...each.message, origin: { ...each.message.origin, channel, accountId } };
      const scope = directory.roomSetting(policy, envelope, "scope") === "sender" ? "sender" : undefined;
      const lane = inboxLane(directory.keyOf({ ...envelope.origin, scope }));
      for (let ms = 5; !this.signal.aborted && (await store.queue(lane)).length > 0; ms *= 2)
        await pause(clock, Math.min(ms, SECOND), this.signal);
      if (this.signal.aborted) return;
      await each.handOver();
    }
  }
}
