// Names in the config can be changed, swapped or given to someone else. A person is known by their accounts.
import type { People, Person } from "./people.ts";

/** A person as they were at the last start. */
export interface FormerPerson {
  id: string;
  accounts: string[];
  /** Absent if they had no session of their own, under `dmScope: "main"`. */
  key?: string;
}

/**
 * Who the former person is now, among the `configured`. `displaced`: they have left the config, and someone else has
 * their name. Undefined: they have merely left it, perhaps for one start, and nothing of theirs is touched.
 */
export function successorOf(former: FormerPerson, configured: People): Person | "displaced" | undefined {
  const namesake = configured.named(former.id);
  const heirs = former.accounts.map((account) => configured.of(account)).filter((heir) => heir !== undefined);
  if (former.accounts.length === 0) return namesake;
  return heirs.find((heir) => heir === namesake) ?? heirs[0] ?? (namesake?.accounts.length ? "displaced" : undefined);
}
