// At the start, conversations, links and docks follow their people through whatever has changed in the config.
import { isDeepStrictEqual } from "node:util";
import { HawserError } from "../base/errors.ts";
import { accountOf, foldAccount } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import type { Needs } from "../services.ts";
import { movePersonStates } from "../state/person-states.ts";
import type { RecordChange } from "../store/port.ts";
import type { Directory } from "./directory.ts";
import { type FormerPerson, type Successor, successorOf } from "./former-people.ts";
import { lastSender } from "./key-parts.ts";
import { personKey, resolveKey } from "./keys.ts";
import { type Link, sameAccount } from "./links.ts";
import { findKeysOfPeople, MAX_TRIES, moveSessions, type MovingNeeds } from "./move-sessions.ts";
import { isMadeInChat, People, type Person } from "./people.ts";
import { storedLinks } from "./stored-links.ts";
import { withholdReplies } from "./unsent-replies.ts";

/** By the former person's id. */
type Successors = ReadonlyMap<string, Successor>;

export async function followConfig(services: MovingNeeds & Needs<"log" | "languages">): Promise<void> {
  // A conflict means that a gateway on the same database wrote meanwhile.
  for (let tries = 0; tries < MAX_TRIES; tries++) if (await tryToFollow(services)) return;
  throw new HawserError("store-failed", "The sessions that the config's links move are too busy to move. Start again.");
}

async function tryToFollow(services: MovingNeeds & Needs<"log" | "languages">): Promise<boolean> {
  const { config, directory, store, log } = services;
  const configured = new People(config);
  const stored = storedLinks(directory);
  const formers = [...directory.configuredPeople.all.values(), ...peopleMadeInChat(config, stored)];
  const successors = new Map(formers.map((former) => [former.id, successorOf(former, configured)]));
  const links = linksAfter(config, stored, successors);
  const people = new People(config, links);

  const departures = formers
    .map((former) => ({ former, accounts: accountsThatLeft(former, successors.get(former.id)!, stored, people) }))
    .filter(({ accounts }) => accounts.length > 0);
  const leaving = departures.flatMap(({ accounts }) => accounts);
  const records = [
    ...linkChanges(directory, links),
    ...dockChanges(directory, successors, people),
    ...movePersonStates(store, people, newIdsOf(services, successors)),
    ...rememberPeople(services, configured, successors),
  ];
  const newKeys = await newKeysAfter(services, people, formers, successors);
  if (records.length + newKeys.size === 0) return true;
  const moves = await moveSessions(services, newKeys);
  const withheld = await withholdReplies(services, leaving);
  const change = {
    ...withheld,
    sessions: moves.sessions,
    transcripts: [...moves.transcripts, ...withheld.transcripts],
    records: [...records, ...moves.records, ...withheld.records],
  };
  if ((await store.commit(change)) !== "committed") return false;

  for (const [from, to] of newKeys) log.info(`${from} now continues as ${to}.`);
  for (const { former, accounts } of departures) log.warn(describeDeparture(former, successors, accounts));
  return true;
}

/** Someone who was replaced gets an id that nobody has, so that their successor gets nothing of theirs. */
function newIdsOf({ clock }: Needs<"clock">, successors: Successors): Map<string, string> {
  const newIds = new Map<string, string>();
  for (const [id, successor] of successors)
    if (successor !== "absent") newIds.set(id, successor === "replaced" ? `${id} until ${clock.now()}` : successor.id);
  return newIds;
}

function asFormer(config: Config, person: Person): FormerPerson {
  const key = config.session.dmScope !== "main" && personKey(config, person);
  return { id: person.id, accounts: person.accounts, ...(key && { key }) };
}

function peopleMadeInChat(config: Config, links: Link[]): FormerPerson[] {
  const withNobody = { ...config, owner: [], session: { ...config.session, identityLinks: {} } };
  const people = new People(withNobody, links).all();
  return people.filter(({ id }) => isMadeInChat(id)).map((person) => asFormer(config, person));
}

/** Links pass to each person's successor, unless the account that brought them in has not. */
function linksAfter(config: Config, stored: Required<Link>[], successors: Successors): Link[] {
  const configured = new People(config);
  const passedOn = stored.flatMap((link) => {
    const successor = successors.get(link.personId) ?? "absent";
    // A link kept for an account in the config would hold its place after the config lets it go.
    if (successor === "replaced" || configured.isConfigured(link.account)) return [];
    if (successor === "absent") return [link];
    // The accounts that the config has taken over bring the others with them.
    const isTakenOver = ({ account, personId }: Link): boolean =>
      personId === link.personId && configured.of(account)?.id === successor.id;
    const takenOver = isMadeInChat(link.personId) ? stored.filter(isTakenOver).map(({ account }) => account) : [];
    return [{ ...link, personId: successor.id, broughtBy: [...new Set([...link.broughtBy, ...takenOver])] }];
  });
  const people = new People(config, passedOn);
  // An absent person's links are only suspended, so that one start with the wrong config undoes nothing.
  return passedOn.filter(({ account, personId }) => people.of(account) || successors.get(personId) === "absent");
}

/** The accounts that the former person had, in the config or by a link, and that their successor has not. */
function accountsThatLeft(former: FormerPerson, successor: Successor, stored: Link[], people: People): string[] {
  if (former.isAbsent && successor === "absent") return [];
  const linked = stored.filter(({ personId }) => personId === former.id).map(({ account }) => account);
  const id = typeof successor === "string" ? former.id : successor.id;
  return [...new Set([...former.accounts, ...linked])].filter((account) => people.of(account)?.id !== id);
}

function describeDeparture({ id }: FormerPerson, successors: Successors, accounts: string[]): string {
  const list = accounts.join(", ");
  if (successors.get(id) === "replaced")
    return `"${id}" is now someone else. The former one's links and dock are ended, and their conversation is not passed on: ${list}.`;
  if (successors.get(id) === "absent")
    return `"${id}" has left the config, and these accounts are not theirs until it is put back: ${list}. \`hawser pairing unlink <account>\` ends a link for good.`;
  return `These accounts have left "${id}" in the config, or were linked by one that has, and are no longer theirs: ${list}.`;
}

function linkChanges({ links }: Directory, wanted: Link[]): RecordChange[] {
  const byId = new Map(wanted.map((link) => [foldAccount(link.account), link]));
  return [...links.all]
    .filter(([id, link]) => !isDeepStrictEqual(link, byId.get(id)))
    .map(([id]) => links.swap(id, byId.get(id) ?? null));
}

/** A dock passes to the successor if its account is still theirs, and otherwise ends. */
function dockChanges({ docks }: Directory, successors: Successors, people: People): RecordChange[] {
  const [removals, additions]: [RecordChange[], RecordChange[]] = [[], []];
  for (const [id, dock] of docks.all) {
    const successor = successors.get(id) ?? "absent";
    if (successor === "absent") continue;
    const newId = successor !== "replaced" && people.of(accountOf(dock))?.id === successor.id && successor.id;
    if (newId !== id) removals.push(docks.set(id, null));
    if (newId && newId !== id) additions.push(docks.set(newId, dock));
  }
  // Removals go first, since two people may have swapped names.
  return [...removals, ...additions];
}

/** Stores the config's people for the next start. An absent one is kept, in case their name is given away later. */
function rememberPeople(
  { config, directory: { configuredPeople } }: Needs<"config" | "directory">,
  configured: People,
  successors: Successors,
): RecordChange[] {
  const wanted = new Map(configured.all().map((person) => [person.id, asFormer(config, person)]));
  for (const [id, former] of configuredPeople.all)
    if (successors.get(id) === "absent") wanted.set(id, { ...former, isAbsent: true });
  return [...new Set([...configuredPeople.all.keys(), ...wanted.keys()])]
    .filter((id) => !isDeepStrictEqual(configuredPeople.get(id), wanted.get(id)))
    .map((id) => configuredPeople.swap(id, wanted.get(id) ?? null));
}

/** The stored keys whose conversations must move, each with its new key. */
async function newKeysAfter(
  services: MovingNeeds,
  people: People,
  formers: FormerPerson[],
  successors: Successors,
): Promise<Map<string, string>> {
  const { config, store } = services;
  const hasLinks = people.all().some(({ accounts }) => accounts.length > 0);
  const newKeys = hasLinks ? await findKeysOfPeople(services, people) : new Map<string, string>();
  for (const { id, key, accounts } of config.session.dmScope === "main" ? [] : formers) {
    const successor = successors.get(id)!;
    if (successor === "absent" || !key) continue;
    const newKey =
      successor === "replaced" ? await keyForReplaced(services, people, accounts, key) : personKey(config, successor);
    if (newKey === key) newKeys.delete(key);
    else if ((await store.row(key)) || (await store.archives(key)).length > 0) newKeys.set(key, newKey);
  }
  return newKeys;
}

/** The key of whoever last wrote, if that was one of the replaced person's `accounts`. Otherwise one that nobody reaches. */
async function keyForReplaced(
  { config, store, clock }: Needs<"config" | "store" | "clock">,
  people: People,
  accounts: string[],
  key: string,
): Promise<string> {
  const row = await store.row(key);
  const isTheirs = accounts.some((account) => sameAccount(account, row?.origin?.from ?? ""));
  const sender = row && isTheirs && lastSender({ peer: "" }, row);
  return sender ? resolveKey(config, people, sender) : `${key}:former:${clock.now()}`;
}
