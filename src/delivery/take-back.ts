import { DAY } from "../base/clock.ts";
import type { Address } from "../channel/envelope.ts";
import { fileErasures } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import type { Change, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { asDeliveries, OUTBOX_PREFIX, removal } from "./delivery.ts";
import { progressRemovals } from "./progress.ts";
import { describeAddress, type Route } from "./routes.ts";

export interface TakenBack extends Required<Pick<Change, "enqueue" | "dequeue" | "transcripts" | "records">> {
  /** Those that had replies waiting. */
  chats: Route[];
}

/** By item: when it was taken back. A gateway may have read it before that, and must neither send it nor store it again. */
export function takeBacksIn(store: Store): Table<number> {
  return new Table(store, "takeBacks");
}

/** The change that removes unsent replies. `isWanted` gets the chat that each was written for, whatever its dock. */
export async function takeBack(
  { store, clock }: Needs<"store" | "clock">,
  isWanted: (to: Address) => boolean,
): Promise<TakenBack> {
  const takeBacks = takeBacksIn(store);
  const change: Omit<TakenBack, "chats"> = { enqueue: [], dequeue: [], transcripts: [], records: [] };
  const chats = new Map<string, Route>();
  for (const lane of (await store.lanes()).filter((name) => name.startsWith(OUTBOX_PREFIX))) {
    for (const { id, body } of asDeliveries(await store.queue(lane))) {
      const { to, botId } = body.fallback ?? body;
      if (!isWanted(to)) continue;
      change.dequeue.push({ lane, id });
      if (body.replaces) change.enqueue.push(removal({ ...body, messageId: body.replaces }));
      change.transcripts.push(...fileErasures(body));
      change.records.push(...progressRemovals(store, id), takeBacks.set(id, clock.now()));
      chats.set(describeAddress(to), { to, botId });
    }
  }
  if (change.dequeue.length > 0)
    change.records = change.records.concat(takeBacks.removeWhere((at) => at < clock.now() - DAY));
  return { ...change, chats: [...chats.values()] };
}
