import { removalOf, scheduledFor } from "../actions/action.ts";
import { accountOf, foldAccount } from "../config/account.ts";
import { notice, outboxItem } from "../delivery/delivery.ts";
import { takeBack, type TakenBack } from "../delivery/take-back.ts";
import type { Needs } from "../services.ts";
import { words } from "./messages/index.ts";

export type Withholding = Omit<TakenBack, "chats">;

/**
 * Takes back the unsent and scheduled replies to accounts that are leaving a person, since they were written from that person's
 * history. A reply that is only docked to such an account needs nothing: the outbox sends it to where it was asked for.
 */
export async function withholdReplies(
  services: Needs<"store" | "clock" | "languages">,
  accounts: readonly string[],
): Promise<Withholding> {
  const { chats, ...changes } = await takeBackReplies(services, accounts);
  for (const route of chats)
    changes.enqueue.push(
      outboxItem(route, notice(await services.languages.at(route.to).say(words("repliesWithheld")))),
    );
  return changes;
}

/** Those for these accounts' DMs, and their confidential answers. With `allPrivate`, all that may be for them alone in a room. */
export async function takeBackReplies(
  services: Needs<"store" | "clock">,
  accounts: readonly string[],
  { allPrivate = false } = {},
): Promise<TakenBack> {
  const { store } = services;
  const leaving = new Set(accounts.map(foldAccount));
  const scheduled = removalOf(store, scheduledFor(store, accounts));
  if (leaving.size === 0) return { enqueue: [], dequeue: [], chats: [], ...scheduled };
  const unsent = await takeBack(
    services,
    ({ channel, chatType, peerId = "", isPrivate = false, isConfidential = false, replyHandle }) =>
      (chatType === "direct" || isConfidential || (allPrivate && (isPrivate || Boolean(replyHandle)))) &&
      leaving.has(foldAccount(accountOf({ channel, peerId }))),
  );
  return {
    ...unsent,
    transcripts: [...unsent.transcripts, ...scheduled.transcripts],
    records: [...unsent.records, ...scheduled.records],
  };
}
