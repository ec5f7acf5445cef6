import { removalOf, scheduledFor } from "../actions/action.ts";
import { accountOf, foldAccount } from "../config/account.ts";
import { type Delivery, notice, OUTBOX_PREFIX, outboxItem, removal } from "../delivery/delivery.ts";
import type { Route } from "../delivery/routes.ts";
import { fileErasures } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import type { Change, QueueItem, Store } from "../store/port.ts";
import { words } from "./messages/index.ts";

export type Withholding = Required<Pick<Change, "enqueue" | "dequeue" | "transcripts" | "records">>;

/**
 * Takes back the unsent and scheduled replies to accounts that are leaving a person, since they were written from that person's
 * history. A reply that is only docked to such an account needs nothing: the outbox sends it to where it was asked for.
 */
export async function withholdReplies(
  { store, languages }: Needs<"store" | "languages">,
  accounts: readonly string[],
): Promise<Withholding> {
  const { chats, ...changes } = await takeBackReplies(store, accounts);
  for (const route of chats)
    changes.enqueue.push(outboxItem(route, notice(await languages.at(route.to).say(words("repliesWithheld")))));
  return changes;
}

/** `chats` are those that had replies waiting. */
export async function takeBackReplies(
  store: Store,
  accounts: readonly string[],
): Promise<Withholding & { chats: Route[] }> {
  const leaving = new Set(accounts.map(foldAccount));
  const lanes = leaving.size > 0 ? (await store.lanes()).filter((lane) => lane.startsWith(OUTBOX_PREFIX)) : [];
  const changes: Withholding = { enqueue: [], dequeue: [], ...removalOf(store, scheduledFor(store, accounts)) };
  const chatsToTell = new Map<string, Route>();
  for (const lane of lanes) {
    for (const { id, body } of (await store.queue(lane)) as readonly QueueItem<Delivery>[]) {
      const { to, botId } = body.fallback ?? body;
      const account = to.chatType === "direct" && foldAccount(accountOf({ channel: to.channel, peerId: to.peerId! }));
      if (!account || !leaving.has(account)) continue;
      changes.dequeue.push({ lane, id });
      if (body.replaces) changes.enqueue.push(removal({ ...body, messageId: body.replaces }));
      changes.transcripts.push(...fileErasures(body));
      chatsToTell.set(account, { to, botId });
    }
  }
  return { ...changes, chats: [...chatsToTell.values()] };
}
