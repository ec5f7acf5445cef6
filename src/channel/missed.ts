import type { Address, Incoming } from "./envelope.ts";

/** A message that was written while the bot was away. */
export interface Missed {
  /** It must have `sentAt`, and the `id` that it would have had if it had arrived by itself. */
  message: Incoming;
  /** Passes it to `receive` as any other message. The gateway calls it when the conversation has room. */
  handOver(): Promise<unknown>;
}

/**
 * Fetches what people wrote in one conversation after `since`, at a pace that the platform allows: one list in any
 * order, or one after another, the oldest first. The next list is asked for when the one before is handed over.
 * A generator that is not read to its end is closed. It is called for one conversation at a time.
 * After a `SendError` that is `passing` it is called again.
 */
export type FetchMissed = (
  conversation: Address,
  since: number,
  signal: AbortSignal,
) => Promise<Missed[]> | AsyncIterable<Missed[]>;
