// Making two accounts, and whatever each is linked with, one person.
import { newId } from "../base/ids.ts";
import { foldAccount } from "../config/account.ts";
import { personKey } from "./keys.ts";
import { People, type Person } from "./people.ts";
import type { RecordChange } from "../store/port.ts";
import { findKeysOfPeople, type SessionChanges, moveSessions } from "./move-sessions.ts";
import type { Services } from "../services.ts";

export function accountsOf(people: People, ...accounts: string[]): string[] {
  const all = accounts.flatMap((account) => [account, ...(people.of(account)?.accounts ?? [])]);
  return [...new Map(all.map((account) => [foldAccount(account), account])).values()].sort();
}

function isFixed(people: People, person: Person | undefined): boolean {
  return person !== undefined && (person.isOwner || person.accounts.some((account) => people.isConfigured(account)));
}

export function joinRefusal(people: People, first: string, second: string): string | undefined {
  const [one, other] = [people.of(first), people.of(second)];
  if (one && one === other) return "the two accounts are already linked.";
  if (isFixed(people, one) && isFixed(people, other))
    return "the bot's config lists these as two people, so the operator must join them there.";
  return undefined;
}

/** The links and the merge of sessions, for one commit. Check `joinRefusal` first. */
export async function joinAccounts(
  services: Services,
  first: string,
  second: string,
): Promise<SessionChanges & { records: RecordChange[] }> {
  const { directory, config } = services;
  const { people, links, docks } = directory;
  const persons = [people.of(first), people.of(second)].filter((person) => person !== undefined);
  const staying = persons.find((person) => isFixed(people, person)) ?? persons[0];
  const personId = staying?.id ?? `~${newId()}`;
  const leaving = persons.filter((person) => person !== staying);
  const added = accountsOf(people, first, second)
    .filter((account) => !people.isConfigured(account))
    .map((account) => ({ account, personId }));
  // Swaps, so that two links made at once cannot each take the same account.
  const records = [
    ...added.map((link) => links.swap(foldAccount(link.account), link)),
    ...leaving.map(({ id }) => docks.set(id, null)),
  ];

  const joined = new People(config, [...added, ...links.all.values()]);
  const toKey = personKey(config, joined.named(personId)!);
  const newKeys = new Map([...(await findKeysOfPeople(services, joined))].filter(([, to]) => to === toKey));
  for (const from of leaving.map((person) => personKey(config, person))) if (from !== toKey) newKeys.set(from, toKey);
  return { records, ...(await moveSessions(services, newKeys)) };
}
