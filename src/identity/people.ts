import { foldAccount, isLocalAccount } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import { type Link, linksBroughtBy } from "./links.ts";

export const OWNER = "owner";

/** Accounts known to be one person. Someone with no link and who is not the owner has no `Person`. */
export interface Person {
  /** `owner`, or the link's name in lower case. */
  id: string;
  /** The name in their session's key. */
  name: string;
  isOwner: boolean;
  accounts: string[];
}

/** Whether this is the id of a person whom `/link` made, and whom the config does not name. */
export function isMadeInChat(personId: string): boolean {
  return personId.startsWith("~");
}

/** Who is who, from the config and the stored links. The config wins where they disagree. */
export class People {
  readonly owner: Person = { id: OWNER, name: OWNER, isOwner: true, accounts: [] };
  readonly #byAccount = new Map<string, Person>();
  readonly #byName = new Map<string, Person>([[OWNER, this.owner]]);
  readonly #configured: ReadonlySet<string>;

  constructor(config: Config, links: Iterable<Link> = []) {
    for (const account of config.owner) this.#add(account, this.owner);
    for (const [written, accounts] of Object.entries(config.session.identityLinks)) {
      const name = written.toLowerCase();
      if (accounts.some((account) => this.of(account)?.isOwner)) {
        this.#byName.set(name, this.owner);
        if (this.owner.name === OWNER) this.owner.name = name;
      }
      for (const account of accounts) this.#add(account, this.#findOrAdd(name));
    }
    this.#configured = new Set(this.#byAccount.keys());
    for (const { account, personId } of this.#inForce([...links])) this.#add(account, this.#findOrAdd(personId));
  }

  of(account: string): Person | undefined {
    if (isLocalAccount(account)) return this.owner;
    return this.#byAccount.get(foldAccount(account));
  }

  named(name: string): Person | undefined {
    return this.#byName.get(name);
  }

  all(): Person[] {
    return [...new Set(this.#byName.values())];
  }

  /** Whether the config, rather than `/link`, says whose account this is. */
  isConfigured(account: string): boolean {
    return this.#configured.has(foldAccount(account)) || isLocalAccount(account);
  }

  /** A link counts only while the accounts that brought it in belong to the same person. */
  #inForce(links: Link[]): Link[] {
    const linkedTo = new Map(links.map(({ account, personId }) => [foldAccount(account), personId]));
    const personIdOf = (account: string): string | undefined =>
      this.of(account)?.id ?? linkedTo.get(foldAccount(account));
    const broken = links.filter(({ personId, broughtBy }) => broughtBy?.some((by) => personIdOf(by) !== personId));
    const lost = broken.map(({ account }) => account).filter((account) => !this.isConfigured(account));
    const suspended = new Set([...broken, ...linksBroughtBy(links, lost)]);
    return links.filter((link) => !suspended.has(link));
  }

  #findOrAdd(name: string): Person {
    const person = this.#byName.get(name) ?? { id: name, name, isOwner: false, accounts: [] };
    this.#byName.set(name, person);
    return person;
  }

  #add(account: string, person: Person): void {
    if (this.#byAccount.has(foldAccount(account))) return;
    this.#byAccount.set(foldAccount(account), person);
    person.accounts.push(account);
  }
}
