// Making two accounts, and whatever each is linked with, one person.
import { newId } from "../base/ids.ts";
import { foldAccount } from "../config/account.ts";
import { movePersonStates } from "../state/person-states.ts";
import { personKey } from "./keys.ts";
import { type Link, linksBroughtBy, sameAccount } from "./links.ts";
import { findKeysOfPerson, moveSessions, type MovingNeeds, type SessionChanges } from "./move-sessions.ts";
import { People, type Person } from "./people.ts";

export function accountsOf(people: People, ...accounts: string[]): string[] {
  const all = accounts.flatMap((account) => [account, ...(people.of(account)?.accounts ?? [])]);
  return [...new Map(all.map((account) => [foldAccount(account), account])).values()].sort();
}

function isInConfig(people: People, person: Person | undefined): boolean {
  return person !== undefined && (person.isOwner || person.accounts.some((account) => people.isConfigured(account)));
}

/** `linked`: they are one person already. `configured`: the config lists them as two people. */
export function joinRefusal(people: People, first: string, second: string): "linked" | "configured" | undefined {
  const [one, other] = [people.of(first), people.of(second)];
  if (one && one === other) return "linked";
  return isInConfig(people, one) && isInConfig(people, other) ? "configured" : undefined;
}

/** The links and the merge of sessions, for one commit. Check `joinRefusal` first. */
export async function joinAccounts(services: MovingNeeds, first: string, second: string): Promise<SessionChanges> {
  const { directory, config } = services;
  const { people, links, docks } = directory;
  const isSecondHost = isInConfig(people, people.of(second)) || (!people.of(first) && people.of(second));
  const [host, guest] = isSecondHost ? [second, first] : [first, second];
  const [staying, leaving] = [people.of(host), people.of(guest)];
  const personId = staying?.id ?? `~${newId()}`;

  const sourcesOf = (account: string): string[] => {
    if (!staying) return [];
    if (sameAccount(account, guest)) return [host];
    const earlier = links.get(foldAccount(account))?.broughtBy ?? [];
    return earlier.some((source) => sameAccount(source, guest)) ? earlier : [...earlier, guest];
  };
  const newAccounts = staying ? accountsOf(people, guest) : [host, guest];
  const added = newAccounts.map((account): Link => ({ account, personId, broughtBy: sourcesOf(account) }));
  // Links that were suspended along with one of these accounts must not return unseen.
  const suspended = linksBroughtBy(links.all.values(), newAccounts);
  // Swaps, so that two links made at once cannot each take the same account.
  const records = [
    ...added.map((link) => links.swap(foldAccount(link.account), link)),
    ...suspended.map(({ account }) => links.swap(foldAccount(account), null)),
    ...(leaving ? [docks.set(leaving.id, null)] : []),
  ];

  const isReplaced = (link: Link): boolean =>
    suspended.includes(link) || newAccounts.some((account) => sameAccount(account, link.account));
  const joined = new People(config, [...added, ...[...links.all.values()].filter((link) => !isReplaced(link))]);
  const person = joined.named(personId)!;
  const toKey = personKey(config, person);
  const newKeys = await findKeysOfPerson(services, joined, person);
  if (leaving && personKey(config, leaving) !== toKey) newKeys.set(personKey(config, leaving), toKey);
  records.push(...movePersonStates(services.store, joined, new Map(leaving && [[leaving.id, personId]])));
  const moves = await moveSessions(services, newKeys);
  return { ...moves, records: [...records, ...moves.records] };
}
