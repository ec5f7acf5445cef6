import { randomUUID } from "node:crypto";
import { SECOND } from "../../base/clock.ts";
import { HawserError } from "../../base/errors.ts";
import { patternOf, type Spelling } from "../../search/spellings.ts";
import type { Archive, Row } from "../../sessions/row.ts";
import type { Entry } from "../../sessions/transcript.ts";
import { announceTables } from "../announce.ts";
import { cluesOf } from "../clues.ts";
import { parseEntry } from "../files/transcripts.ts";
import { mendRow } from "../mend-row.ts";
import {
  SEEN_FOR_MS,
  type Change,
  type Claim,
  type Outcome,
  type QueueItem,
  type Store,
  type StoreHost,
} from "../port.ts";
import { publicAddress } from "./address.ts";
import { CallQueue, type Request } from "./call-queue.ts";
import { Claims } from "./claims.ts";
import { filesInParts } from "./files.ts";
import { RecordMirror } from "./record-mirror.ts";
import { LatestRows } from "./rows.ts";
import { Sieves } from "./sieves.ts";
import { Upkeep } from "./upkeep.ts";
import { wireChange } from "./wire.ts";

const PATIENCE_MS = 30 * SECOND;
// Pages start small, since many readers stop early.
const FIRST_PAGE = 64;
const LARGEST_PAGE = 1024;
// Rows are slow to search and to send, and each of a turn's several calls may wait behind a page of them.
const LARGEST_ROW_PAGE = 256;

interface Opened {
  host: StoreHost;
  calls: CallQueue;
  claims: Claims;
  upkeep: Upkeep;
  sieves: Sieves;
}

export class PostgresStore implements Store {
  readonly location: string;
  readonly isShared = true;
  readonly files = filesInParts((request) => this.#call(request));
  /** Set for a command that only reads, and for the target of a copy. */
  keepsOldSchema = false;
  readonly #url: string;
  readonly #agentId: string;
  readonly #patienceMs: number;
  readonly #records = new RecordMirror();
  #opened?: Opened;
  #closed?: Promise<void>;

  /** `patienceMs` is how long a call waits for a reconnect. */
  constructor(url: string, agentId: string, patienceMs = PATIENCE_MS) {
    this.location = publicAddress(url);
    this.#url = url;
    this.#agentId = agentId;
    this.#patienceMs = patienceMs;
  }

  get fault(): string | undefined {
    return this.#opened?.calls.fault;
  }

  async open(host: StoreHost): Promise<void> {
    if (this.#opened) throw new HawserError("state-locked", "This store is open already. Give each gateway its own.");
    await this.#closed;
    const calls: CallQueue = new CallQueue({
      login: { url: this.#url, agentId: this.#agentId, gatewayId: randomUUID(), keepsOldSchema: this.keepsOldSchema },
      location: this.location,
      log: host.log,
      patienceMs: this.#patienceMs,
      records: this.#records,
      // Until it is open the host has read no records and no lanes, so it has nothing to catch up with.
      onRecords: (tables) => opened && announceTables(host, tables),
      onNotice: (notice) => opened && upkeep.notice(notice),
      onReconnect: () => upkeep.sweep(),
    });
    const claims: Claims = new Claims(calls, () => upkeep.sweep());
    const upkeep = new Upkeep(calls, claims, host);
    let opened = false;
    await calls.open();
    opened = true;
    const sieves = new Sieves(
      {
        call: (request) => calls.call(request),
        entriesOf: (transcript) => this.#entries({ order: "oldest-first", next: { transcript } }),
      },
      host,
    );
    this.#opened = { host, calls, claims, upkeep, sieves };
    upkeep.start();
  }

  async close(): Promise<void> {
    if (this.#opened) {
      this.#opened.upkeep.stop();
      this.#opened.sieves.stop();
      this.#closed = this.#opened.calls.close();
      this.#opened = undefined;
    }
    await this.#closed;
  }

  async commit(change: Change, claim?: Claim): Promise<Outcome> {
    const { calls, claims, sieves } = this.#use();
    const name = claim && claims.nameOf(claim);
    if (claim && name === undefined) return "claim-lost";
    // A session that ends is renamed, and will not grow any more.
    for (const each of change.transcripts ?? []) if ("renameTo" in each) sieves.renewSoon(each.renameTo);
    const request = { do: "commit", change: wireChange(change), claim: name, seenFor: change.once && SEEN_FOR_MS };
    return (await calls.call<Outcome>(request, claim?.signal)) ?? "claim-lost";
  }

  async claim(name: string): Promise<Claim | undefined> {
    return this.#use().claims.take(name);
  }

  async row(key: string): Promise<Row | undefined> {
    const row = await this.#call<Row | null>({ do: "row", key });
    return row ? this.#mended(key, row) : undefined;
  }

  async *rows(mentioning?: readonly string[], where?: "in-ids"): AsyncIterable<[key: string, row: Row][]> {
    const request = { do: "rows", clues: cluesOf(mentioning), where };
    for await (const page of this.#pages<[string, Row]>(request, LARGEST_ROW_PAGE)) yield await this.#allMended(page);
  }

  async latestRows(count: number, since: number): Promise<{ rows: [key: string, row: Row][]; total: number }> {
    const latest = new LatestRows(count);
    // JSON writes an infinite time as null, which sets no limit.
    const request = { do: "rows", since, sendSince: latest.since };
    let total = 0;
    for await (const page of this.#pages<[string, Row] | null>(request)) {
      const sent = page.filter((item) => item !== null);
      const rows = await this.#allMended(sent);
      total += page.length - sent.length + rows.length;
      latest.add(rows);
      request.sendSince = latest.since;
    }
    return { rows: latest.rows, total };
  }

  async archives(key: string): Promise<readonly Archive[]> {
    return (await this.#call<Archive[] | null>({ do: "archives", key })) ?? [];
  }

  archivedKeys(): Promise<string[]> {
    return this.#list("archives");
  }

  async listedArchives(): Promise<string[]> {
    return (await this.#allPages<string[]>({ do: "list", table: "archives", field: "list" })).flat();
  }

  entries(name: string, order: "oldest-first" | "newest-first"): AsyncIterable<Entry> {
    return this.#entries({ name, order });
  }

  async sift(names: readonly string[], spellings: readonly Spelling[]): Promise<string[]> {
    const { bitsOf } = await import("../../search/sieve.ts");
    for (const name of names) this.#use().sieves.renewSoon(name);
    const words = spellings.map((word) => ({ pattern: patternOf(word), bits: bitsOf(word) }));
    return this.#call({ do: "sift", names, words });
  }

  holding(names: readonly string[], texts: readonly string[]): Promise<string[]> {
    return this.#allPages({ do: "holding", names, texts });
  }

  transcripts(): Promise<string[]> {
    return this.#list("transcripts");
  }

  async queue(lane: string): Promise<readonly QueueItem[]> {
    const items = await this.#allPages<[id: string, body: unknown]>({ do: "queue", lane });
    return items.map(([id, body]) => ({ lane, id, body }));
  }

  lanes(): Promise<string[]> {
    return this.#call({ do: "lanes" });
  }

  records(table: string): ReadonlyMap<string, unknown> {
    return this.#records.table(table);
  }

  recordTables(): string[] {
    return this.#records.tableNames();
  }

  async seen(): Promise<{ id: string; at: number }[]> {
    const until = this.#use().host.clock.now() - SEEN_FOR_MS;
    const seen = await this.#list<{ id: string; at: number }>("seen");
    return seen.filter(({ at }) => at > until).sort((a, b) => a.at - b.at);
  }

  #use(): Opened {
    if (!this.#opened) throw new HawserError("closed", "The store is closed.");
    return this.#opened;
  }

  async #call<Result>(request: Request): Promise<Result> {
    return this.#use().calls.call<Result>(request);
  }

  async *#entries(which: object): AsyncIterable<Entry> {
    for await (const lines of this.#pages<string>({ do: "entries", ...which }))
      yield* lines.flatMap((line) => parseEntry(line) ?? []);
  }

  async *#pages<Item>(request: Request, largestPage = LARGEST_PAGE): AsyncIterable<Item[]> {
    let { next } = request;
    for (let limit = FIRST_PAGE; next !== null; limit = Math.min(limit * 4, largestPage)) {
      const page = await this.#call<{ items: Item[]; next: unknown }>({ ...request, next, limit });
      if (page.items.length > 0) yield page.items;
      next = page.next;
    }
  }

  async #allPages<Item>(request: Request): Promise<Item[]> {
    const pages: Item[][] = [];
    for await (const page of this.#pages<Item>(request)) pages.push(page);
    return pages.flat();
  }

  #list<Item>(table: string): Promise<Item[]> {
    return this.#allPages({ do: "list", table });
  }

  async #allMended(page: [key: string, row: Row][]): Promise<[key: string, row: Row][]> {
    const rows = await Promise.all(page.map(([key, row]) => this.#mended(key, row)));
    return page.flatMap(([key], index): [string, Row][] => (rows[index] ? [[key, rows[index]]] : []));
  }

  /** Puts right a row that was edited by hand, or copied from a folder that was. */
  async #mended(key: string, row: Row): Promise<Row | undefined> {
    const { clock, log } = this.#use().host;
    const mend = mendRow(key, row, clock.now());
    if (!mend) return row;
    // Another gateway may mend it first and go on to use it, which moves `updatedAt`.
    const expect =
      row.updatedAt === undefined ? { updatedAt: null } : row.updatedAt === null ? {} : { updatedAt: row.updatedAt };
    if ((await this.commit({ sessions: [{ ...mend.change, expect }] })) === "committed") log.warn(mend.warning);
    return this.row(key);
  }
}
