import { accountOf, foldAccount } from "../config/account.ts";
import { type Delivery, notice, OUTBOX_PREFIX, outboxItem, removal } from "../delivery/delivery.ts";
import type { Route } from "../delivery/routes.ts";
import type { Change, QueueItem, Store } from "../store/port.ts";

export type QueueChanges = Required<Pick<Change, "enqueue" | "dequeue">>;

const NOTICE = "This account is no longer linked, so I did not send the replies that were waiting for it.";

/**
 * Takes back the unsent replies to accounts that are leaving a person, since they were written from that person's
 * history. A reply that is only docked to such an account needs nothing: the outbox sends it to where it was asked for.
 */
export async function withholdReplies(store: Store, accounts: readonly string[]): Promise<QueueChanges> {
  const leaving = new Set(accounts.map(foldAccount));
  const lanes = leaving.size > 0 ? (await store.lanes()).filter((lane) => lane.startsWith(OUTBOX_PREFIX)) : [];
  const changes: QueueChanges = { enqueue: [], dequeue: [] };
  const chatsToTell = new Map<string, Route>();
  for (const lane of lanes) {
    for (const { id, body } of (await store.queue(lane)) as readonly QueueItem<Delivery>[]) {
      const { to, botId } = body.fallback ?? body;
      const account = to.chatType === "direct" && foldAccount(accountOf({ channel: to.channel, peerId: to.peerId! }));
      if (!account || !leaving.has(account)) continue;
      changes.dequeue.push({ lane, id });
      if (body.replaces) changes.enqueue.push(removal({ ...body, messageId: body.replaces }));
      chatsToTell.set(account, { to, botId });
    }
  }
  for (const route of chatsToTell.values()) changes.enqueue.push(outboxItem(route, notice(NOTICE)));
  return changes;
}
