import { LRUCache } from "lru-cache";
import { type Clock, MINUTE } from "../base/clock.ts";
import { newCode } from "../base/ids.ts";
import type { Address } from "../channel/envelope.ts";
import { foldAccount } from "../config/account.ts";
import { sameAccount } from "./links.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

export interface LinkSide {
  account: string;
  name?: string;
  address: Address;
  confirmed?: boolean;
}

/** A `/link` under way. Its code is used up once a second side has joined. */
export interface LinkOffer {
  code: string;
  expiresAt: number;
  sides: LinkSide[];
  /** All the accounts that the two were told would become one person. */
  shown?: string[];
}

const LINK_LIFETIME = 10 * MINUTE;
const MAX_WRONG_CODES = 5;

export class LinkOffers {
  readonly #table: Table<LinkOffer>;
  /** By folded account: the code of the offer that it takes part in. */
  readonly #codes: Table<string>;
  #codesAtStart: Map<string, string> | undefined;
  readonly #wrongCodes = new LRUCache<string, { count: number; until: number }>({
    maxSize: 10_000,
    sizeCalculation: () => 1,
  });

  constructor(
    store: Store,
    private readonly clock: Clock,
  ) {
    this.#table = new Table(store, "linkOffers");
    this.#codes = new Table(store, "linkOfferCodes");
  }

  create(side: LinkSide): LinkOffer {
    return { code: newCode(), expiresAt: this.clock.now() + LINK_LIFETIME, sides: [side] };
  }

  /** The unused offer with this code. Wrong guesses count against `account`. */
  find(account: string, code: string): LinkOffer | "wrong" | "too-many" {
    const now = this.clock.now();
    const earlier = this.#wrongCodes.get(foldAccount(account));
    const count = earlier && earlier.until > now ? earlier.count : 0;
    if (count >= MAX_WRONG_CODES) return "too-many";
    const offer = this.#table.get(code.toUpperCase());
    if (offer && offer.expiresAt > now && offer.sides.length === 1) return offer;
    this.#wrongCodes.set(foldAccount(account), { count: count + 1, until: now + LINK_LIFETIME });
    return "wrong";
  }

  awaitingConfirmation(account: string): LinkOffer | undefined {
    const offer = this.#offerOf(account);
    return offer?.sides.length === 2 && offer.expiresAt > this.clock.now() ? offer : undefined;
  }

  /** An account takes part in one offer at a time, so that `/link confirm` can mean only one thing. */
  save(offer: LinkOffer): RecordChange[] {
    const ended = new Set(offer.sides.flatMap(({ account }) => this.#offerOf(account) ?? []));
    // The table is in the order of the offers' beginnings, so the expired ones come first.
    for (const other of this.#table.all.values()) {
      if (other.expiresAt > this.clock.now()) break;
      ended.add(other);
    }
    const others = [...ended].filter(({ code }) => code !== offer.code);
    return [
      ...others.flatMap((other) => [this.#table.set(other.code, null), ...this.#unlisted(other)]),
      this.#table.swap(offer.code, offer),
      ...offer.sides.map(({ account }) => this.#codes.set(foldAccount(account), offer.code)),
    ];
  }

  remove(offer: LinkOffer): RecordChange[] {
    return [this.#table.swap(offer.code, null), ...this.#unlisted(offer)];
  }

  /** Ends every offer that one of these accounts takes part in. */
  cancelFor(accounts: readonly string[]): RecordChange[] {
    const offers = [...this.#table.all.values()].filter((offer) => accounts.some((account) => sideOf(offer, account)));
    return offers.flatMap((offer) => this.remove(offer));
  }

  #offerOf(account: string): LinkOffer | undefined {
    // Storage format 1 has offers, but no codes by account.
    this.#codesAtStart ??= new Map(
      [...this.#table.all.values()].flatMap(({ code, sides }) =>
        sides.map((side) => [foldAccount(side.account), code]),
      ),
    );
    const id = foldAccount(account);
    return this.#table.get(this.#codes.get(id) ?? this.#codesAtStart.get(id) ?? "");
  }

  #unlisted({ code, sides }: LinkOffer): RecordChange[] {
    const ids = sides.map(({ account }) => foldAccount(account));
    return ids.filter((id) => this.#codes.get(id) === code).map((id) => this.#codes.set(id, null));
  }
}

export function sideOf(offer: LinkOffer, account: string): LinkSide | undefined {
  return offer.sides.find((side) => sameAccount(side.account, account));
}
