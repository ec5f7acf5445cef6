// At the start, conversations, links and docks follow their people through whatever has changed in the config.
import { isDeepStrictEqual } from "node:util";
import { foldAccount } from "../config/account.ts";
import { lastSender } from "./key-parts.ts";
import { personKey, resolveKey } from "./keys.ts";
import { type Link, People, type Person } from "./people.ts";
import { type FormerPerson, successorOf } from "./succession.ts";
import type { RecordChange } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { findKeysOfPeople, moveSessions } from "./move-sessions.ts";
import type { Services } from "../services.ts";

export async function followConfig(services: Services): Promise<void> {
  // A conflict means that a gateway on the same database wrote meanwhile.
  while (!(await tryToFollow(services)));
}

async function tryToFollow(services: Services): Promise<boolean> {
  const { config, directory, store, log } = services;
  const known = new Table<FormerPerson>(store, "configuredPeople");
  const configured = new People(config);
  const isShared = config.session.dmScope === "main";
  const describe = (person: Person): FormerPerson => ({
    id: person.id,
    accounts: person.accounts,
    ...(!isShared && { key: personKey(config, person) }),
  });
  const linkedInChat = new People(
    { ...config, owner: [], session: { ...config.session, identityLinks: {} } },
    directory.links.all.values(),
  );
  const formers = [
    ...known.all.values(),
    ...linkedInChat
      .all()
      .filter(({ id }) => id.startsWith("~"))
      .map(describe),
  ];
  const fates = new Map(formers.map((former) => [former.id, successorOf(former, configured)]));

  const { links, records } = relink(services, fates);
  // Someone who has only left the config is remembered, in case their name is given away later.
  const gone = formers.filter(
    ({ id }) => fates.get(id) && !configured.all().some((person) => person.id === id) && known.get(id),
  );
  const changed = configured
    .all()
    .filter(
      (person) =>
        (fates.get(person.id) || !known.get(person.id)) && !isDeepStrictEqual(known.get(person.id), describe(person)),
    );
  records.push(
    ...gone.map(({ id }) => known.swap(id, null)),
    ...changed.map((person) => known.swap(person.id, describe(person))),
  );

  const people = new People(config, links);
  const newKeys = people.all().some(({ accounts }) => accounts.length > 0)
    ? await findKeysOfPeople(services, people)
    : new Map<string, string>();
  for (const former of formers) {
    const fate = fates.get(former.id);
    if (!fate || !former.key || isShared) continue;
    const destination =
      fate === "displaced" ? await refugeOf(services, people, former, former.key) : personKey(config, fate);
    if (destination === former.key) newKeys.delete(former.key);
    else if ((await store.row(former.key)) || (await store.archives(former.key)).length > 0)
      newKeys.set(former.key, destination);
  }

  if (records.length + newKeys.size === 0) return true;
  if ((await store.commit({ ...(await moveSessions(services, newKeys)), records })) !== "committed") return false;
  for (const [from, to] of newKeys) log.info(`${from} now continues as ${to}.`);
  for (const [id, fate] of fates) {
    if (fate === "displaced")
      log.warn(
        `"${id}" is now someone else. The former one's links and dock are ended, and their conversation is not passed on.`,
      );
  }
  return true;
}

/** Links and docks go to each person's successor, and end for the displaced. Returns the links as they will be. */
function relink(
  { directory }: Services,
  fates: Map<string, Person | "displaced" | undefined>,
): { links: Link[]; records: RecordChange[] } {
  const newId = (id: string): string | null => {
    const fate = fates.get(id);
    return fate === "displaced" ? null : (fate?.id ?? id);
  };
  const links: Link[] = [];
  const records: RecordChange[] = [];
  for (const link of directory.links.all.values()) {
    const personId = newId(link.personId);
    if (personId) links.push({ ...link, personId });
    if (personId !== link.personId)
      records.push(directory.links.set(foldAccount(link.account), personId ? links.at(-1)! : null));
  }
  const movedDocks = [...directory.docks.all].filter(([id]) => newId(id) !== id);
  for (const [id] of movedDocks) records.push(directory.docks.set(id, null));
  for (const [id, dock] of movedDocks) if (newId(id)) records.push(directory.docks.set(newId(id)!, dock));
  return { links, records };
}

/** The key of whoever last wrote, if that was one of the former person's own ids. Otherwise one that nobody reaches. */
async function refugeOf(
  { config, store, clock }: Services,
  people: People,
  former: FormerPerson,
  key: string,
): Promise<string> {
  const row = await store.row(key);
  const isTheirs = former.accounts.some((account) => foldAccount(account) === foldAccount(row?.origin?.from ?? ""));
  const sender = row && isTheirs && lastSender({ peer: "" }, row);
  return sender ? resolveKey(config, people, sender) : `${key}:former:${clock.now()}`;
}
