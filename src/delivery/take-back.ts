import { DAY } from "../base/clock.ts";
import type { Address } from "../channel/envelope.ts";
import { fileErasures, hookFilesOf } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import type { Change, QueueItem, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { asDeliveries, type Delivery, OUTBOX_PREFIX, outboxLane, removal } from "./delivery.ts";
import { retriesIn, sentChunksIn } from "./progress.ts";
import type { Route } from "./routes.ts";

export interface TakenBack extends Required<Pick<Change, "enqueue" | "dequeue" | "transcripts" | "records">> {
  /** Those that had replies waiting. A chat is listed again for each command or member that needs a note of its own. */
  chats: Route[];
}

/** By `firstIdOf` a reply: when it was taken back. A gateway may have read it before that, and must neither send it nor store it again. */
export function takeBacksIn(store: Store): Table<number> {
  return new Table(store, "takeBacks");
}

/** It stays the same when a reply moves to another chat, so a move during the erasure does not escape it. */
export function firstIdOf({ id, body }: QueueItem<Delivery>): string {
  return body.firstId ?? id;
}

/** Makes `next` the successor of a reply, so that it is taken back with that one. */
export function following(reply: QueueItem<Delivery>, next: QueueItem<Delivery>): QueueItem<Delivery> {
  return { ...next, body: { ...next.body, firstId: firstIdOf(reply) } };
}

/** The unsent replies, by `firstIdOf` each. */
export async function waitingReplies(store: Store): Promise<Map<string, QueueItem<Delivery>>> {
  const replies = new Map<string, QueueItem<Delivery>>();
  // A reading can miss a reply that moves to another chat meanwhile. No reply's text moves twice, so two readings find it.
  for (let reading = 0; reading < 2; reading++)
    for (const lane of (await store.lanes()).filter((name) => name.startsWith(OUTBOX_PREFIX)))
      for (const item of asDeliveries(await store.queue(lane))) replies.set(firstIdOf(item), item);
  return replies;
}

/** Where a reply would go if it had neither followed a dock nor left its room. */
function writtenFor(reply: Delivery): Route {
  const { askedAt, fallback } = reply;
  // `askedAt` serves a note that the room may see, so it does not say that the answer was confidential.
  return askedAt ? { ...askedAt, to: { ...askedAt.to, isConfidential: true } } : (fallback ?? reply);
}

/** Names who waits for a note of their own, if the chat's note will not do: a menu command, or the one reader of a confidential answer. */
function ownNoteFor({ peerId, isPrivate, isConfidential, replyHandle }: Address): string | undefined {
  return replyHandle ?? (isPrivate && isConfidential ? peerId : undefined);
}

/** The change that removes unsent replies. `isWanted` gets the chat that each was written for. */
export async function takeBack(
  { store, clock }: Needs<"store" | "clock">,
  isWanted: (to: Address) => boolean,
): Promise<TakenBack> {
  const takeBacks = takeBacksIn(store);
  const change: Omit<TakenBack, "chats"> = { enqueue: [], dequeue: [], transcripts: [], records: [] };
  const chats = new Map<string, Route>();
  const waiting = await waitingReplies(store);
  for (const [firstId, { lane, id, body }] of waiting) {
    const { to, botId } = writtenFor(body);
    if (!isWanted(to)) continue;
    change.dequeue.push({ lane, id });
    if (body.replaces) change.enqueue.push(removal({ ...body, messageId: body.replaces }));
    change.transcripts.push(...fileErasures(body));
    // A hook or a send under way may store its files or its progress before this is committed.
    if (!body.hasPassedHooks) change.transcripts.push(...fileErasures({ filesOf: hookFilesOf(id) }));
    change.records.push(sentChunksIn(store).set(id, null), retriesIn(store).set(id, null));
    change.records.push(takeBacks.set(firstId, clock.now()));
    const chat = outboxLane({ to, botId });
    const asker = ownNoteFor(to);
    if (asker) chats.set(`${chat} ${asker}`, { to, botId });
    else chats.set(chat, { to: { ...to, isPrivate: undefined, isConfidential: undefined }, botId });
  }
  const isSpent = (at: number, firstId: string): boolean => at < clock.now() - DAY && !waiting.has(firstId);
  if (change.dequeue.length > 0) change.records = change.records.concat(takeBacks.removeWhere(isSpent));
  return { ...change, chats: [...chats.values()] };
}
