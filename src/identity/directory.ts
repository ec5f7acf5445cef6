import type { Address, Envelope, Origin } from "../channel/envelope.ts";
import { accountOf, foldAccount, foldId } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import { personKey, resolveKey } from "./keys.ts";
import type { FormerPerson } from "./former-people.ts";
import type { Link } from "./links.ts";
import { People, type Person } from "./people.ts";
import type { Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import type { Policy, Room } from "./policy.ts";

/** An account that the operator approved, on one bot. */
export interface Pairing {
  account: string;
  accountId: string;
  name?: string;
  approvedAt: number;
  /** The accounts that became the owner's when this one was approved as the owner. */
  madeOwner?: string[];
}

export function pairingId(accountId: string, account: string): string {
  return `${accountId}/${foldAccount(account)}`;
}

/** Who is who, who is let in, and where their replies go. It answers from memory, since every message asks. */
export class Directory {
  /** By folded account. */
  readonly links: Table<Link>;
  /** By `pairingId`. */
  readonly pairings: Table<Pairing>;
  /** By person id. */
  readonly docks: Table<Address & { peerId: string }>;
  /** A room's new id, by `channel:<old id>`. */
  readonly movedChats: Table<string>;
  /** By person id: the config's people as they were at the last start. */
  readonly configuredPeople: Table<FormerPerson>;
  #people: People | undefined;

  constructor(
    private readonly config: Config,
    store: Store,
  ) {
    this.links = new Table(store, "links");
    this.pairings = new Table(store, "pairings");
    this.docks = new Table(store, "docks");
    this.movedChats = new Table(store, "movedChats");
    this.configuredPeople = new Table(store, "configuredPeople");
  }

  get people(): People {
    return (this.#people ??= new People(this.config, this.links.all.values()));
  }

  recordsChanged(table: string): void {
    if (table === this.links.name) this.#people = undefined;
  }

  get mainKey(): string {
    return personKey(this.config, this.people.owner);
  }

  keyOf(origin: Origin): string {
    const movedTo = origin.chatType !== "direct" && this.#movedTo(origin.channel, origin.chatId);
    return resolveKey(this.config, this.people, movedTo ? { ...origin, chatId: movedTo } : origin);
  }

  isOwner(account: string): boolean {
    return this.people.of(account)?.isOwner === true;
  }

  admitsDirect(policy: Policy, peerId: string): boolean {
    if (policy.dmPolicy === "open") return true;
    return this.#isNamed(policy, peerId) || this.#isPaired(policy, peerId);
  }

  /** Admitted by name or pairing, not merely through an open door. */
  trusts(policy: Policy, { origin, senderKind }: Envelope): boolean {
    return !senderKind && (this.#isNamed(policy, origin.peerId) || this.#isPaired(policy, origin.peerId));
  }

  admits(policy: Policy, envelope: Envelope): boolean {
    if (envelope.origin.chatType === "direct")
      return !envelope.senderKind && this.admitsDirect(policy, envelope.origin.peerId);
    if (policy.groupPolicy === "disabled") return false;
    const entries = this.#entriesOf(policy, envelope).filter((room) => !room.onlyTunes);
    if (entries[0]?.enabled === false) return false;
    // An entry that sets only `requireMention` must not lift a wider entry's list of senders.
    const senders = entries.find((room) => room.senders)?.senders;
    if (!senders) return policy.groupPolicy === "open" || entries.length > 0 || this.trusts(policy, envelope);
    const { origin, senderKind } = envelope;
    const isListed = senders.has(foldId(origin.channel, origin.peerId)) || this.isOwner(accountOf(origin));
    return senders.has("*") || (isListed && !senderKind);
  }

  /** The room's closest entry in `groups` that says who is answered, and when. */
  room(policy: Policy, envelope: Envelope): Room | undefined {
    return this.#entriesOf(policy, envelope).find((room) => !room.onlyTunes);
  }

  /** A setting of the room, from the closest entry in `groups` that has it. */
  roomSetting<Name extends keyof Room>(policy: Policy, envelope: Envelope, name: Name): Room[Name] | undefined {
    if (policy.groups.size === 0 || envelope.origin.chatType === "direct") return undefined;
    return this.#entriesOf(policy, envelope).find((room) => room[name] !== undefined)?.[name];
  }

  /** Where this account's person has docked, as long as the target is still theirs. */
  dockOf(account: string): (Address & { peerId: string }) | undefined {
    const person = this.people.of(account);
    return person && this.dockOfPerson(person);
  }

  dockOfPerson(person: Person): (Address & { peerId: string }) | undefined {
    const dock = this.docks.get(person.id);
    return dock && this.people.of(accountOf(dock)) === person ? dock : undefined;
  }

  /** Whether anyone but the owner can send a DM to one of these bots. */
  admitsOthers(policies: readonly Policy[]): boolean {
    const named = policies.flatMap(({ channel, named }) => [...named].map((peerId) => accountOf({ channel, peerId })));
    const paired = [...this.pairings.all.values()].map(({ account }) => account);
    return (
      policies.some(({ dmPolicy }) => dmPolicy === "open") ||
      [...named, ...paired].some((account) => !this.isOwner(account))
    );
  }

  /** The entries of `groups` that cover a room, closest first: its own id, its parent's, an earlier one, and `*`. */
  #entriesOf({ groups, channel }: Policy, { origin, parentChatId = "" }: Envelope): Room[] {
    const mayHaveMoved = this.movedChats.all.size > 0;
    const earlierIds = mayHaveMoved
      ? [...groups.keys()].filter((id) => this.#movedTo(channel, id) === origin.chatId)
      : [];
    const ids = [foldId(channel, origin.chatId), foldId(channel, parentChatId), ...earlierIds, "*"];
    return ids.flatMap((id) => groups.get(id) ?? []);
  }

  #isNamed({ channel, named }: Policy, peerId: string): boolean {
    return named.has(foldId(channel, peerId)) || this.isOwner(accountOf({ channel, peerId }));
  }

  #isPaired({ channel, accountId, dmPolicy }: Policy, peerId: string): boolean {
    return dmPolicy === "pairing" && this.pairings.all.has(pairingId(accountId, accountOf({ channel, peerId })));
  }

  #movedTo(channel: string, chatId: string): string | undefined {
    return this.movedChats.get(`${channel}:${foldId(channel, chatId)}`);
  }
}
