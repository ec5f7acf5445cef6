// `gateway.forget`: erases what Hawser keeps of one person.
import { approvalsIn } from "../approvals/approval.ts";
import { HawserError } from "../base/errors.ts";
import { forgetNotes } from "../channel/notes.ts";
import { accountOf, foldAccount, splitAccount } from "../config/account.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { account as accountField } from "../config/fields.ts";
import { parseWith } from "../config/parse.ts";
import { WithdrawnReplies } from "../delivery/withdrawn-replies.ts";
import { accountsOf } from "../identity/join-accounts.ts";
import { lastSender, parsePeerKey, PRIVATE_KEY_TRACE, privateMemberOf } from "../identity/key-parts.ts";
import { PairingRequests } from "../identity/pairing-requests.ts";
import { takeBackReplies } from "../identity/unsent-replies.ts";
import { INBOX_PREFIX } from "../inbox/job.ts";
import { botsOf } from "../operator/bots.ts";
import { cancelFirstTurns, endSessions, eraseRemains, eraseSessions } from "../operator/session-changes.ts";
import { bothOf, type KeySet, keySetOf } from "../operator/unlisted-archives.ts";
import { buttonTextErasures } from "../replies/button-texts.ts";
import type { Needs } from "../services.ts";
import { holderOf, personStatesIn } from "../state/person-states.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { removalOf, scheduledFor } from "./action.ts";
import { subAgentsOf } from "./sub-agent-ids.ts";
import { unmarkedSubAgentsOf } from "./unmarked-sub-agents.ts";

export type ForgetNeeds = Needs<
  | "config"
  | "store"
  | "lanes"
  | "clock"
  | "directory"
  | "channels"
  | "languages"
  | "linkOffers"
  | "failures"
  | "overheard"
>;

export interface Forgotten {
  /** The account, and all that were linked with it. */
  accounts: string[];
  /** Sessions and their archives. */
  transcriptsErased: number;
}

/** Under `dmScope: "main"` everyone shares the owner's conversation, so nobody else can have theirs erased. */
export function canBeForgotten({ config, directory }: Needs<"config" | "directory">, account: string): boolean {
  return config.session.dmScope !== "main" || directory.isOwner(account);
}

/**
 * It stops the person's running turn and waits for their session's lane, so a job in that lane must not wait for it.
 * The links go last: if it is cut short, calling it again still finds all of their accounts.
 */
export async function forget(services: ForgetNeeds, written: string): Promise<Forgotten> {
  const { store, lanes, directory } = services;
  const account = parseWith(accountField, written, "The account");
  if (!canBeForgotten(services, account))
    throw new HawserError(
      "bad-input",
      `Under dmScope "main", ${account} shares one conversation with everybody, so it was not erased.`,
    );
  const accounts = accountsOf(directory.people, account);
  const keys = await keysOf(services, accounts);

  // The schedule goes first, or something could fire into a session that has just been erased.
  await lanes.commit(removalOf(store, scheduledFor(store, accounts)));
  // These go before the sessions that name them, so that a second call would still find them.
  const unmarked = await unmarkedSubAgentsOf(store, accounts, keys);
  let transcriptsErased = unmarked.length > 0 ? await stopAndErase(services, unmarked) : 0;
  for (const key of keys) await cancelFirstTurns(services, key);
  const ended = await endSessions(services, keys);
  // Only now can their turns start no more sub-agents. A private session with no row is found here too.
  const theirOthers = bothOf(subAgentsOf(accounts), privateSessionsOf(accounts));
  const others = await keysInUse(store, theirOthers);
  // A key that is not in use can leave no more archives, so for most people this one search finds them all.
  transcriptsErased += await eraseRemains(services, ended, bothOf(keySetOf(keys), theirOthers));
  if (others.length > 0) transcriptsErased += await stopAndErase(services, others, theirOthers);
  const buttons = await buttonTextErasures(store, { accounts });
  const { enqueue, dequeue, transcripts, records } = await takeBackReplies(services, accounts, { allPrivate: true });
  await lanes.commit({
    enqueue,
    dequeue,
    transcripts: [...transcripts, ...buttons],
    records: [...records, ...recordsOf(services, account, accounts, [...keys, ...others, ...unmarked])],
  });
  if (dequeue.length > 0) await new WithdrawnReplies(store).clearAllAway();
  // A message that came meanwhile began a session, which nobody could reach now that the links are gone.
  for (const key of keys) await cancelFirstTurns(services, key);
  const rows = await Promise.all(keys.map((key) => store.row(key)));
  const begun = keys.filter((_, index) => rows[index]);
  if (begun.length > 0) transcriptsErased += await eraseSessions(services, begun);
  await lanes.commit({ records: services.overheard.forget(accounts) });
  await store.purge?.();
  return { accounts, transcriptsErased };
}

async function stopAndErase(services: ForgetNeeds, keys: string[], all?: KeySet): Promise<number> {
  for (const key of keys) await cancelFirstTurns(services, key);
  return eraseSessions(services, keys, all);
}

/** The sessions of what passed between these accounts and the bot in a room, unseen by the other members. */
function privateSessionsOf(accounts: string[]): KeySet {
  const theirs = new Set(accounts.map(foldAccount));
  return { has: (key) => theirs.has(privateMemberOf(key) ?? ""), traces: [PRIVATE_KEY_TRACE] };
}

/** The keys that these accounts' DMs have now, any that they had under another `dmScope`, and their private sessions'. */
async function keysOf(services: ForgetNeeds, accounts: string[]): Promise<string[]> {
  const { store, directory } = services;
  const accountIds = new Set([DEFAULT_ACCOUNT, ...botsOf(services).map(({ policy }) => policy.accountId)]);
  const keys = new Set<string>();
  for (const { channel, peerId } of accounts.map(splitAccount))
    for (const accountId of accountIds)
      keys.add(directory.keyOf({ channel, accountId, chatType: "direct", peerId, chatId: peerId }));

  const theirs = new Set(accounts.map(foldAccount));
  const privateSessions = privateSessionsOf(accounts);
  for await (const batch of store.rows([...accounts, ...privateSessions.traces], "in-ids")) {
    for (const [key, row] of batch) {
      if (privateSessions.has(key)) keys.add(key);
      if (!theirs.has(foldAccount(row.origin?.from ?? ""))) continue;
      // They may also have been the last to write under a person whom they have left, and that key is not theirs.
      const parts = parsePeerKey(key);
      if (parts && lastSender(parts, row)?.peerId === parts.peer) keys.add(key);
    }
  }
  return [...keys];
}

/** Those that have a row, archives or a waiting job. */
async function keysInUse(store: Store, theirs: KeySet): Promise<string[]> {
  const lanes = (await store.lanes()).filter((lane) => lane.startsWith(INBOX_PREFIX));
  const keys = [...lanes.map((lane) => lane.slice(INBOX_PREFIX.length)), ...(await store.archivedKeys())];
  const wanted = new Set(keys.filter((key) => theirs.has(key)));
  for await (const batch of store.rows(theirs.traces, "in-ids"))
    for (const [key] of batch) if (theirs.has(key)) wanted.add(key);
  return [...wanted];
}

function recordsOf(services: ForgetNeeds, account: string, accounts: string[], keys: string[]): RecordChange[] {
  const { store, clock, directory, languages, linkOffers, failures } = services;
  const folded = accounts.map(foldAccount);
  const isTheirs = (other: string): boolean => folded.includes(foldAccount(other));
  const person = directory.people.of(account);
  const removals = [
    ...directory.links.removeWhere((link) => isTheirs(link.account) || link.personId === person?.id),
    ...(person ? [directory.docks.set(person.id, null)] : []),
    ...linkOffers.cancelFor(folded),
    ...new PairingRequests(store, clock).removeWhere((request) => isTheirs(request.account)),
    ...[holderOf(directory.people, account), ...folded].map((holder) => personStatesIn(store).set(holder, null)),
    ...folded.flatMap((each) => [languages.choices.set(each, null), languages.locales.set(each, null)]),
    ...approvalsIn(store).removeWhere(({ cause }) => isTheirs(accountOf(cause.envelope.origin))),
    ...accounts.flatMap((each) => forgetNotes(store, splitAccount(each))),
    ...failures.removeAbout([...keys, ...accounts]),
  ];
  // PostgreSQL notes each removal for an hour, with the record's id, which may be their account.
  return removals.filter(({ table, id }) => store.records(table).has(id));
}
