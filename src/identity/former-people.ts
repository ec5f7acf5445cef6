// Names in the config can be changed, swapped or given to someone else. A person is known by their accounts.
import type { People, Person } from "./people.ts";

/** A person as they were at the last start. */
export interface FormerPerson {
  id: string;
  accounts: string[];
  /** Absent if they had no session of their own, under `dmScope: "main"`. */
  key?: string;
  /** An earlier start has already found them missing from the config. */
  isAbsent?: boolean;
}

/**
 * Who a former person is now. `replaced`: they have left the config, and someone else has their name.
 * `absent`: they are not in it, perhaps for one start only, so nothing of theirs is deleted.
 */
export type Successor = Person | "replaced" | "absent";

export function successorOf(former: FormerPerson, configured: People): Successor {
  const sameName = configured.named(former.id);
  if (former.accounts.length === 0) return sameName ?? "absent";
  const holders = former.accounts.map((account) => configured.of(account)).filter((holder) => holder !== undefined);
  const holder = holders.find((candidate) => candidate === sameName) ?? holders[0];
  return holder ?? (sameName?.accounts.length ? "replaced" : "absent");
}
