import { accountOf } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import { lastSender, parsePeerKey } from "./key-parts.ts";
import { personKey, resolveKey } from "./keys.ts";
import type { People } from "./people.ts";
import type { Row } from "../sessions/row.ts";

/** The key that a stored DM should move to, if a link or an owner has come between it and its person. */
export function adoptedKey(config: Config, people: People, key: string, row: Row): string | undefined {
  // Under "main" a move would pour a private conversation into one that everybody shares.
  const parts = config.session.dmScope === "main" ? undefined : parsePeerKey(key);
  if (!parts) return undefined;
  const sender = lastSender(parts, row);
  const person = sender && people.of(accountOf(sender));
  const namesake = people.named(parts.peer);
  const isSendersId = row.origin?.from !== undefined && sender?.peerId === parts.peer;

  let target: string | undefined;
  if (namesake && !isSendersId) {
    // Keyed by a link's name: ours, or OpenClaw's `<channel>:direct:<link name>`.
    const isLinked = !parts.channel || namesake.accounts.some((account) => account.startsWith(`${parts.channel}:`));
    if (isLinked) target = personKey(config, namesake);
  } else if (person || (sender && namesake && !parts.channel)) {
    // The second case is a stranger whose id has become a link's name, and who must make way.
    target = resolveKey(config, people, sender!);
  }
  return target === key ? undefined : target;
}
