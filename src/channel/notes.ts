import { isDeepStrictEqual } from "node:util";
import { type Clock, HOUR } from "../base/clock.ts";
import { asJson } from "../base/json.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

/**
 * Small JSON values that one bot keeps across restarts and shares between gateways, such as where a user's chat is.
 * They are all held in memory. A note whose key or value names a person's id goes when that person is forgotten.
 */
export interface Notes {
  get(key: string): Promise<unknown>;
  /**
   * Stores what `change` makes of the value, for `ttlMs` or for good; `undefined` removes it. Resolves once that is
   * durable. `change` runs again if someone else changes the note first.
   */
  update(key: string, change: (value: unknown) => unknown, ttlMs?: number): Promise<void>;
}

interface Note {
  value: unknown;
  until?: number;
}

const TABLE_PREFIX = "notes:";
/** Writing the same value again costs a commit only once this share of its life has passed. */
const RENEW_AFTER = 0.01;

/** One bot's notes, kept as records. */
export class StoredNotes implements Notes {
  readonly #table: Table<Note>;
  #sweptAt = 0;

  constructor(
    private readonly services: { store: Store; clock: Clock },
    bot: { channel: string; accountId: string },
    /** Resolves when the store can be used. */
    private readonly opened: Promise<void>,
  ) {
    this.#table = new Table(services.store, `${TABLE_PREFIX}${bot.channel}:${bot.accountId}`);
  }

  async get(key: string): Promise<unknown> {
    await this.opened;
    return copyOf(this.#live(key)?.value);
  }

  async update(key: string, change: (value: unknown) => unknown, ttlMs?: number): Promise<void> {
    const { store, clock } = this.services;
    await this.opened;
    for (;;) {
      const old = this.#live(key);
      const json = JSON.stringify(change(copyOf(old?.value)));
      const value: unknown = json && JSON.parse(json);
      const until = ttlMs ? clock.now() + ttlMs : undefined;
      const lastsAsLong = ttlMs ? Math.abs(until! - (old?.until ?? 0)) <= ttlMs * RENEW_AFTER : !old?.until;
      if (isDeepStrictEqual(value, old?.value) && (!old || lastsAsLong)) return;
      const note = value === undefined ? null : { value, ...(until && { until }) };
      const records = [...this.#sweep(key), this.#table.swap(key, note)];
      if ((await store.commit({ records })) === "committed") return;
    }
  }

  #live(key: string): Note | undefined {
    const note = this.#table.get(key);
    return note && !this.#hasExpired(note) ? note : undefined;
  }

  #hasExpired({ until = Infinity }: Note): boolean {
    return until <= this.services.clock.now();
  }

  /** Removes what has expired, once an hour. A note that another gateway has just renewed makes the commit conflict. */
  #sweep(except: string): RecordChange[] {
    const now = this.services.clock.now();
    if (now - this.#sweptAt < HOUR) return [];
    this.#sweptAt = now;
    const expired = [...this.#table.all].filter(([key, note]) => key !== except && this.#hasExpired(note));
    return expired.map(([key]) => this.#table.swap(key, null));
  }
}

/** Notes are read on every message, and this is several times quicker than `structuredClone`. */
function copyOf(value: unknown): unknown {
  return typeof value === "object" ? asJson(value) : value;
}

/** Removes the notes of a channel's bots whose key or value names this person. */
export function forgetNotes(store: Store, { channel, peerId }: { channel: string; peerId: string }): RecordChange[] {
  const id = peerId.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const naming = new RegExp(`(?<![\\p{L}\\p{N}])${id}(?![\\p{L}\\p{N}])`, "u");
  return store
    .recordTables()
    .filter((name) => name.startsWith(`${TABLE_PREFIX}${channel}:`))
    .flatMap((name) =>
      new Table<Note>(store, name).removeWhere(({ value }, key) => naming.test(`${key} ${JSON.stringify(value)}`)),
    );
}

/** For an adapter that is tried without a gateway. */
export function notesInMemory(): Notes {
  const notes = new Map<string, unknown>();
  return {
    get: async (key) => structuredClone(notes.get(key)),
    update: async (key, change) => void notes.set(key, structuredClone(change(notes.get(key)))),
  };
}
