// Where a person's state is stored: under the person if they have links or are the owner, and else under their account.
import { foldAccount } from "../config/account.ts";
import type { People } from "../identity/people.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import type { Fields } from "./merge.ts";

// No account has a space in its channel's name.
const PERSON = "person ";

/** A link puts two people's states side by side. They are merged when next read, since that needs the host's schema. */
export function personStatesIn(store: Store): Table<Fields[]> {
  return new Table(store, "personStates");
}

export function holderOf(people: People, account: string): string {
  const person = people.of(account);
  return person ? PERSON + person.id : foldAccount(account);
}

export function isPersonHolder(holder: string): boolean {
  return holder.startsWith(PERSON);
}

/** Moves each state to where `people` now keep it. `newIds` has the people whose id is changing. */
export function movePersonStates(store: Store, people: People, newIds: ReadonlyMap<string, string>): RecordChange[] {
  const states = personStatesIn(store);
  const moves = new Map<string, string>();
  for (const holder of states.all.keys()) {
    const id = holder.slice(PERSON.length);
    const next = isPersonHolder(holder) ? PERSON + (newIds.get(id) ?? id) : holderOf(people, holder);
    if (next !== holder) moves.set(holder, next);
  }
  const after = new Map<string, Fields[] | null>([...moves.keys()].map((holder) => [holder, null]));
  for (const [holder, next] of moves) {
    const present = after.has(next) ? after.get(next) : states.get(next);
    after.set(next, [...(present ?? []), ...states.get(holder)!]);
  }
  return [...after].map(([holder, value]) => states.swap(holder, value));
}
