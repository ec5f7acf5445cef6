import { deepStrictEqual as same, ok } from "node:assert";
import { systemClock } from "../../base/clock.ts";
import type { Entry } from "../../sessions/transcript.ts";
import type { Change, Claim, Outcome, Store, StoreHost } from "../../store/port.ts";

export type Checks = Record<string, (subject: Subject, store: Store) => Promise<void>>;

/** A store under test, and its host. */
export class Subject implements StoreHost {
  readonly clock = systemClock;
  readonly log = { info: ignore, warn: ignore, error: ignore };
  readonly laneChanged = ignore;
  /** The optional member without which the check could not run. */
  missing: string | undefined;
  recordsChanged: (table: string) => void = ignore;

  constructor(readonly store: Store) {}

  lacks(member: keyof Store): void {
    this.missing = `the optional member ${member}`;
  }

  async commit(change: Change, outcome: Outcome = "committed", claim?: Claim): Promise<void> {
    same(await this.store.commit(change, claim), outcome);
  }

  async restart(): Promise<void> {
    await this.store.close();
    await this.store.open(this);
  }

  /** Checks now, and again after a restart. */
  async lastingly(check: () => Promise<void>): Promise<void> {
    await check();
    await this.restart();
    await check();
  }

  async holdsTranscripts(expected: Record<string, Entry[]>): Promise<void> {
    same((await this.store.transcripts()).toSorted(), Object.keys(expected).sort());
    for (const [name, entries] of Object.entries(expected)) {
      same(await all(this.store.entries(name, "oldest-first")), entries);
      same(await all(this.store.entries(name, "newest-first")), entries.toReversed());
    }
  }

  async holdsFiles(transcript: string, expected: Record<string, Uint8Array>): Promise<void> {
    const files = this.store.files!;
    same((await files.ids(transcript)).toSorted(), Object.keys(expected).sort());
    for (const [id, bytes] of Object.entries(expected))
      ok(Buffer.from(bytes).equals((await files.get(transcript, id))!));
    same(await files.get(transcript, "missing"), undefined);
  }

  async isEmpty(): Promise<void> {
    const { store } = this;
    const lists = [all(store.rows()), store.archivedKeys(), store.transcripts(), store.lanes(), store.seen()];
    same([...(await Promise.all(lists)).flat(2), ...store.recordTables()], []);
  }
}

function ignore(): void {}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}
