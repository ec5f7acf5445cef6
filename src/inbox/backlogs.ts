import { LRUCache } from "lru-cache";
import { SECOND } from "../base/clock.ts";
import { accountOf } from "../config/account.ts";
import { asDeliveries, type Delivery, OUTBOX_PREFIX } from "../delivery/delivery.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { asJobs, type Job } from "./job.ts";

/** In characters, for all of one sender's waiting messages and unsent replies, in every chat together. */
export const MAX_BACKLOG = 12_000_000;

// However short, an item costs memory, and so does the lane that works it.
const SIZE_OF_ANY_ITEM = 8000;
// A file waits on disk, so it counts for less than text, which waits in memory.
const FILE_BYTES_PER_CHARACTER = 16;

interface Backlog {
  /** Never less than what the store holds: items are added as they come, and taken off only by a count. */
  size: number;
  /** The lanes that may hold their items, each with how many were added to it. */
  lanes: Map<string, number>;
  counting?: Promise<void>;
  fullAt?: number;
}

/** How much each sender has queued. The store is read only when someone may be past the limit. */
export class Backlogs {
  readonly #bySender = new LRUCache<string, Backlog>({ maxSize: 20_000, sizeCalculation: () => 1 });

  constructor(private readonly services: Needs<"store" | "clock">) {}

  add(sender: string, item: QueueItem<Job | Delivery>): void {
    let backlog = this.#bySender.get(sender);
    if (!backlog) this.#bySender.set(sender, (backlog = { size: 0, lanes: new Map() }));
    backlog.size += sizeOf(item);
    backlog.lanes.set(item.lane, (backlog.lanes.get(item.lane) ?? 0) + 1);
  }

  /** It may be too high while `isInDoubt`. */
  sizeOf(sender: string): number {
    return this.#bySender.peek(sender)?.size ?? 0;
  }

  /** The sender seems to be past the limit, but much of it may have been dealt with. Call `recount` before refusing. */
  isInDoubt(sender: string): boolean {
    const backlog = this.#bySender.peek(sender);
    if (!backlog || backlog.size <= MAX_BACKLOG) return false;
    // A flood must not make each of its messages read every lane.
    return Math.abs(this.services.clock.now() - (backlog.fullAt ?? -Infinity)) >= SECOND;
  }

  async recount(sender: string): Promise<void> {
    if (!this.isInDoubt(sender)) return;
    const backlog = this.#bySender.peek(sender)!;
    await (backlog.counting ??= this.#count(sender, backlog).finally(() => (backlog.counting = undefined)));
  }

  async #count(sender: string, backlog: Backlog): Promise<void> {
    const { store, clock } = this.services;
    const sizeBefore = backlog.size;
    const lanes = new Map(backlog.lanes);
    // An empty commit ends after those before it, so that the items still being stored are counted too.
    await store.commit({});
    let size = 0;
    for (const [lane, additions] of lanes) {
      const own = ownItems(sender, lane, await store.queue(lane));
      for (const item of own) size += sizeOf(item);
      if (own.length === 0 && backlog.lanes.get(lane) === additions) backlog.lanes.delete(lane);
    }
    backlog.size += size - sizeBefore;
    backlog.fullAt = size > MAX_BACKLOG ? clock.now() : undefined;
  }
}

function ownItems(sender: string, lane: string, items: readonly QueueItem[]): QueueItem<Job | Delivery>[] {
  return lane.startsWith(OUTBOX_PREFIX)
    ? asDeliveries(items).filter(({ body }) => askerOf(body) === sender)
    : asJobs(items).filter(({ body }) => accountOf(body.envelope.origin) === sender);
}

/** The account whose message a reply answers. */
export function askerOf({ to, fallback }: Delivery): string {
  const { channel, peerId = "" } = fallback?.to ?? to;
  return accountOf({ channel, peerId });
}

function sizeOf({ body }: QueueItem<Job | Delivery>): number {
  return SIZE_OF_ANY_ITEM + ("envelope" in body ? jobSize(body) : replySize(body));
}

function jobSize({ envelope: { text, quotes = [] }, command }: Job): number {
  return quotes.reduce((size, quote) => size + quote.text.length, text.length + (command?.args.length ?? 0));
}

export function replySize({ parts }: Delivery): number {
  let size = 0;
  for (const part of parts) {
    if (part.type === "text") size += part.text.length;
    else if (part.type === "file") size += (part.bytes ?? 0) / FILE_BYTES_PER_CHARACTER;
    else size += JSON.stringify(part).length;
  }
  return size;
}
