import { removalOf, scheduledFor } from "../actions/action.ts";
import { foldAccount } from "../config/account.ts";
import { notice, outboxItem } from "../delivery/delivery.ts";
import { describeAddress } from "../delivery/routes.ts";
import { takeBack, type TakenBack } from "../delivery/take-back.ts";
import type { Needs } from "../services.ts";
import type { Store } from "../store/port.ts";
import { words } from "./messages/index.ts";

export type Withholding = Omit<TakenBack, "chats">;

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

export async function takeBackReplies(store: Store, accounts: readonly string[]): Promise<TakenBack> {
  const leaving = new Set(accounts.map(foldAccount));
  const scheduled = removalOf(store, scheduledFor(store, accounts));
  if (leaving.size === 0) return { enqueue: [], dequeue: [], chats: [], ...scheduled };
  const unsent = await takeBack(
    store,
    (to) => to.chatType === "direct" && leaving.has(foldAccount(describeAddress(to))),
  );
  return {
    ...unsent,
    transcripts: [...unsent.transcripts, ...scheduled.transcripts],
    records: [...unsent.records, ...scheduled.records],
  };
}
