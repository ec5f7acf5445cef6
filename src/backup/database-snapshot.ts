// Reads one agent's tables in a single snapshot. It writes nothing, so it holds up no gateway and upgrades no schema.
import { join } from "node:path";
import type { Client } from "pg";
import { SECOND } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { notInstalled } from "../base/optional-import.ts";
import type { Archive, Row } from "../sessions/row.ts";
import type { Entry } from "../sessions/transcript.ts";
import { type Piece, UNFINISHED, unfinishedCopy } from "../store/copy.ts";
import { type Folder, plainName } from "../store/files/folder.ts";
import { parseEntry } from "../store/files/transcripts.ts";
import type { Change, QueueItem, RecordChange } from "../store/port.ts";
import { publicAddress } from "../store/postgres/address.ts";
import { schemaVersion } from "../store/postgres/migrate.ts";
import { MIGRATIONS } from "../store/postgres/sql/tables.ts";
import { decode, encode } from "../store/postgres/wire.ts";
import { syncAll } from "./sync-all.ts";

const CONNECT_MS = 10 * SECOND;
const MOST_ROWS_AT_ONCE = 200;
const CHARACTERS_AT_ONCE = 8_000_000;
const PIECE_CHARACTERS = 500_000;
const FIRST_SCHEMA_WITH_FILES = 2;

/** Runs `work` on the agent's tables as they are at one moment. */
export async function withSnapshot<Result>(
  url: string,
  agentId: string,
  work: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result> {
  const location = publicAddress(url);
  const { Client } = await import("pg").catch(notInstalled("pg"));
  const client = new Client({ connectionString: url, connectionTimeoutMillis: CONNECT_MS });
  // The next query fails too, and reports it.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query("begin isolation level repeatable read, read only");
    const snapshot = new Snapshot(client, agentId, location, await schemaVersion(client));
    await snapshot.assertUsable();
    return await work(snapshot);
  } catch (cause) {
    if (cause instanceof HawserError) throw cause;
    const message = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new HawserError("store-failed", `Could not read ${location}: ${message}`, { cause });
  } finally {
    await client.end();
  }
}

export class Snapshot {
  constructor(
    private readonly client: Client,
    readonly agentId: string,
    readonly location: string,
    private readonly version: number,
  ) {}

  async assertUsable(): Promise<void> {
    const { version, location } = this;
    if (version > MIGRATIONS.length) throw new Error(`its schema is version ${version}, from a newer Hawser`);
    if (version === 0)
      throw new HawserError("not-found", `${location} holds no state: no gateway has used this database.`);
    const { rows } = await this.client.query<{ value: string }>(
      "select value::text from hawser.records where agent = $1 and table_name = $2 and id = $3 and value <> 'null'",
      [this.agentId, UNFINISHED.table, UNFINISHED.id],
    );
    if (rows[0]) throw unfinishedCopy(decode(rows[0].value), location);
  }

  async *pieces(): AsyncIterable<Piece> {
    const rows = this.#each<[string, Row]>("json_build_array(key, fields)", "from hawser.sessions where agent = $1");
    for await (const [key, patch] of rows) yield [{ sessions: [{ key, patch }] }, { sessions: 1 }];

    const lists = this.#each<[string, Archive[]]>(
      "json_build_array(key, list)",
      "from hawser.archives where agent = $1",
    );
    for await (const [key, archives] of lists) yield [{ sessions: [{ key, archives }] }, { archives: archives.length }];

    let previous: string | undefined;
    for await (const { name, append } of this.#transcripts()) {
      yield [{ transcripts: [{ name, append }] }, { entries: append.length, transcripts: name === previous ? 0 : 1 }];
      previous = name;
    }

    const items = this.#each<QueueItem>(
      `format('{"lane":%s,"id":%s,"body":%s}', to_json(lane), to_json(id), body)`,
      "from hawser.queue where agent = $1 order by place",
    );
    for await (const item of items) yield [{ enqueue: [item] }, { queued: 1 }];

    const records = this.#each<RecordChange>(
      "json_build_object('table', table_name, 'id', id, 'value', value)",
      "from hawser.records where agent = $1 and value <> 'null' order by version",
    );
    for await (const record of records) yield [{ records: [record] }, { records: 1 }];

    const seen = this.#each<Change["once"]>(
      "json_build_object('id', id, 'at', at)",
      "from hawser.seen where agent = $1 order by at",
    );
    for await (const once of seen) yield [{ once }, { seen: 1 }];
  }

  /** A transcript's entries go together, since a change costs far more than an entry. A long one comes in pieces. */
  async *#transcripts(): AsyncIterable<{ name: string; append: Entry[] }> {
    const lines = this.#each<[name: string, line: string | null]>(
      "json_build_array(name, entry)",
      "from hawser.transcripts left join hawser.entries on transcript = id where agent = $1 order by id, place",
    );
    let piece: { name: string; append: Entry[] } | undefined;
    let characters = 0;
    for await (const [name, line] of lines) {
      if (piece?.name !== name || characters > PIECE_CHARACTERS) {
        if (piece) yield piece;
        piece = { name, append: [] };
        characters = 0;
      }
      const entry = parseEntry(line ?? "");
      if (entry) piece.append.push(entry);
      characters += line?.length ?? 0;
    }
    if (piece) yield piece;
  }

  async hasSeen(id: string): Promise<boolean> {
    const { rowCount } = await this.client.query(
      "select from hawser.seen where ref = hawser.ref($1, $2::jsonb #>> '{}')",
      [this.agentId, encode(id)],
    );
    return rowCount === 1;
  }

  /** Whether a row, a queue or a record has changed since the snapshot began. Nothing may be read after this. */
  async isOutdated(): Promise<boolean> {
    const fingerprint = async (): Promise<string> => {
      const { rows } = await this.client.query<{ sum: string }>(
        `select sum(hashtextextended(line, 0)) from (
           select sessions::text from hawser.sessions where agent = $1
           union all select queue::text from hawser.queue where agent = $1
           union all select records::text from hawser.records where agent = $1 and value <> 'null') lines (line)`,
        [this.agentId],
      );
      return rows[0]!.sum;
    };
    const before = await fingerprint();
    await this.client.query("commit");
    return before !== (await fingerprint());
  }

  /** Not through `Store.files`, which syncs each file by itself. */
  async copyFiles(to: Folder): Promise<void> {
    if (this.version < FIRST_SCHEMA_WITH_FILES) return;
    const parts = this.#each<[owner: string, id: string, part: number, base64: string]>(
      "json_build_array(owner, id, part, encode(bytes, 'base64'))",
      // A file lacks parts while it is being stored, or if its transcript was erased meanwhile.
      `from hawser.files file where agent = $1 and parts = (
         select count(*) from hawser.files where owner_ref = file.owner_ref and id = file.id)
       order by owner_ref, id, part`,
    );
    to.disk.makeFolder(to.files);
    for await (const [owner, id, part, base64] of parts) {
      const folder = join(to.files, plainName(owner, "a transcript"));
      if (part === 0) to.disk.makeFolder(folder);
      const bytes = Buffer.from(base64, "base64");
      to.use(join(folder, plainName(id, "a file")), "write", (file) => file.write(file.size(), bytes));
    }
    await syncAll(to);
  }

  /** The JSON that `column` gives for each row, through a cursor, since a table may not fit in memory. */
  async *#each<Value>(column: string, from: string): AsyncIterable<Value> {
    await this.client.query(`declare backup cursor for select (${column})::text as json ${from}`, [this.agentId]);
    for (let atOnce = 1; ;) {
      const { rows } = await this.client.query<{ json: string }>(`fetch ${atOnce} from backup`);
      for (const { json } of rows) yield decode<Value>(json);
      if (rows.length < atOnce) break;
      // A row may hold a few bytes or megabytes, so the size of these decides how many come next.
      const characters = rows.reduce((sum, { json }) => sum + json.length, 0);
      atOnce = Math.min(atOnce * 2, MOST_ROWS_AT_ONCE, Math.ceil((atOnce * CHARACTERS_AT_ONCE) / characters));
    }
    await this.client.query("close backup");
  }
}
