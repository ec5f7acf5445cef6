import type { Address } from "../channel/envelope.ts";
import { foldId, splitAccount } from "../config/account.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import type { Connection } from "../delivery/channels.ts";
import { addressOf } from "../delivery/routes.ts";
import type { Needs } from "../services.ts";

/** Where this bot has a session, latest first, and then the people and rooms that it admits by name. */
export async function knownConversations(
  { store, directory, channels }: Needs<"store" | "directory" | "channels">,
  { channel, accountId, policy }: Connection,
): Promise<Address[]> {
  const lastUsed = new Map<string, number>();
  const note = (recipient: string, at = 0): void => {
    if (!recipient.startsWith(`${channel}:`)) return;
    const name = `${channel}:${foldId(channel, splitAccount(recipient).peerId)}`;
    lastUsed.set(name, Math.max(at, lastUsed.get(name) ?? 0));
  };

  for await (const batch of store.rows()) {
    for (const [, { origin, lastInteractionAt: at }] of batch) {
      if (!origin?.from) continue;
      // A linked person's row names only the account that wrote last.
      for (const account of directory.people.of(origin.from)?.accounts ?? []) note(account, at);
      if ((origin.accountId ?? DEFAULT_ACCOUNT) !== accountId) continue;
      note(origin.from, at);
      note(origin.from.replace(/:thread:.+/, ""), at);
    }
  }
  for (const account of directory.people.owner.accounts) note(account);
  for (const pairing of directory.pairings.all.values()) if (pairing.accountId === accountId) note(pairing.account);
  for (const id of policy.named) note(`${channel}:${id}`);
  for (const id of policy.groups.keys()) if (id !== "*") note(`${channel}:channel:${id}`);

  return [...lastUsed]
    .sort(([, a], [, b]) => b - a)
    .map(([recipient]) => ({ ...addressOf(directory, channels, recipient), accountId }))
    .filter(({ chatType, peerId }) =>
      chatType === "direct" ? directory.admitsDirect(policy, peerId!) : policy.groupPolicy !== "disabled",
    );
}
