// A link made in chat or by pairing lasts only as long as the account that brought it in.
import { foldAccount } from "../config/account.ts";

/** Stands for the operator. It is always the owner's, even when the config names no owner. */
export const OWNERS_TERMINAL = "terminal:owner";

/** A link made in chat or by pairing, as the store holds it. */
export interface Link {
  account: string;
  personId: string;
  /**
   * The link ends when any of these accounts leaves the person. It is empty for the two accounts that founded a person,
   * and absent from a link that an earlier version stored.
   */
  broughtBy?: string[];
}

/** The links that end when `accounts` leave: those that they brought in, those that these brought in, and so on. */
export function linksBroughtBy(links: Iterable<Link>, accounts: readonly string[]): Link[] {
  const bySource = new Map<string, Link[]>();
  for (const link of links) {
    for (const source of (link.broughtBy ?? []).map(foldAccount)) {
      if (!bySource.has(source)) bySource.set(source, []);
      bySource.get(source)!.push(link);
    }
  }
  const ended: Link[] = [];
  // A loop over a Set also visits what is added during the loop.
  const leaving = new Set(accounts.map(foldAccount));
  for (const account of leaving) {
    for (const link of bySource.get(account) ?? []) {
      if (!leaving.has(foldAccount(link.account))) ended.push(link);
      leaving.add(foldAccount(link.account));
    }
  }
  return ended;
}

export function sameAccount(one: string, other: string): boolean {
  return foldAccount(one) === foldAccount(other);
}
