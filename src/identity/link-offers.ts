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
  readonly #wrongCodes = new LRUCache<string, { count: number; until: number }>({
    maxSize: 10_000,
    sizeCalculation: () => 1,
  });

  constructor(
    store: Store,
    private readonly clock: Clock,
  ) {
    this.#table = new Table(store, "linkOffers");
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
    const isOpen = (offer: LinkOffer): boolean => offer.sides.length === 2 && offer.expiresAt > this.clock.now();
    return [...this.#table.all.values()].find((offer) => isOpen(offer) && sideOf(offer, account));
  }

  /** An account takes part in one offer at a time, so that `/link confirm` can mean only one thing. */
  save(offer: LinkOffer): RecordChange[] {
    const isReplaced = (other: LinkOffer): boolean =>
      other.expiresAt <= this.clock.now() || offer.sides.some(({ account }) => sideOf(other, account));
    return [
      ...this.#table.removeWhere((other) => other.code !== offer.code && isReplaced(other)),
      this.#table.swap(offer.code, offer),
    ];
  }

  remove(offer: LinkOffer): RecordChange {
    return this.#table.swap(offer.code, null);
  }

  /** Ends every offer that one of these accounts takes part in. */
  cancelFor(accounts: readonly string[]): RecordChange[] {
    const offers = [...this.#table.all.values()].filter((offer) => accounts.some((account) => sideOf(offer, account)));
    return offers.map((offer) => this.remove(offer));
  }
}

export function sideOf(offer: LinkOffer, account: string): LinkSide | undefined {
  return offer.sides.find((side) => sameAccount(side.account, account));
}
