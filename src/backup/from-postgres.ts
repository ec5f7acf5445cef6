// Reads one agent's tables in a single snapshot. It writes nothing, so it works on a replica and before an upgrade.
import type { Client } from "pg";
import { SECOND } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { notInstalled } from "../base/optional-import.ts";
import type { Archive, Row } from "../sessions/row.ts";
import type { Entry } from "../sessions/transcript.ts";
import { fillStore, type Piece } from "../store/copy.ts";
import type { Change, QueueItem, RecordChange, Store } from "../store/port.ts";
import { publicAddress } from "../store/postgres/address.ts";
import { MIGRATIONS } from "../store/postgres/sql/tables.ts";
import { decode } from "../store/postgres/wire.ts";

const CONNECT_MS = 10 * SECOND;
const ROWS_AT_ONCE = 500;
const FIRST_SCHEMA_WITH_FILES = 2;

export async function backUpDatabase(url: string, agentId: string, to: Store): Promise<void> {
  const location = publicAddress(url);
  const { Client } = await import("pg").catch(notInstalled("pg"));
  const client = new Client({ connectionString: url, connectionTimeoutMillis: CONNECT_MS });
  // The next query fails too, and reports it.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query("begin isolation level repeatable read, read only");
    const snapshot = new Snapshot(client, agentId);
    const version = await snapshot.schemaVersion();
    const finish = version >= FIRST_SCHEMA_WITH_FILES ? () => snapshot.copyFiles(to) : undefined;
    await fillStore({ location, pieces: () => snapshot.pieces(), finish }, to);
  } catch (cause) {
    if (cause instanceof HawserError) throw cause;
    const message = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new HawserError("store-failed", `Could not read ${location}: ${message}`, { cause });
  } finally {
    await client.end();
  }
}

class Snapshot {
  constructor(
    private readonly client: Client,
    private readonly agentId: string,
  ) {}

  async schemaVersion(): Promise<number> {
    const { rowCount } = await this.client.query("select where to_regclass('hawser.migrations') is not null");
    if (!rowCount) throw new Error("no gateway has used this database");
    const { rows } = await this.client.query<{ version: number }>(
      "select max(version) as version from hawser.migrations",
    );
    const { version } = rows[0]!;
    if (version > MIGRATIONS.length) throw new Error(`its schema is version ${version}, from a newer Hawser`);
    return version;
  }

  async *pieces(): AsyncIterable<Piece> {
    for await (const change of this.#changes()) yield [change, {}];
  }

  async copyFiles(to: Store): Promise<void> {
    const whole = "from hawser.files where agent = $1 group by owner_ref, owner, id having count(*) = max(parts)";
    const files = this.#each<[string, string, string]>("json_build_array(encode(owner_ref, 'hex'), owner, id)", whole);
    for await (const [ownerRef, owner, id] of files) {
      const { rows } = await this.client.query<{ bytes: Buffer }>(
        "select bytes from hawser.files where owner_ref = decode($1, 'hex') and id = $2 order by part",
        [ownerRef, id],
      );
      await to.files!.put(owner, id, Buffer.concat(rows.map(({ bytes }) => bytes)));
    }
  }

  async *#changes(): AsyncIterable<Change> {
    const rows = this.#each<[string, Row]>("json_build_array(key, fields)", "from hawser.sessions where agent = $1");
    for await (const [key, patch] of rows) yield { sessions: [{ key, patch }] };

    const lists = this.#each<[string, Archive[]]>(
      "json_build_array(key, list)",
      "from hawser.archives where agent = $1",
    );
    for await (const [key, archives] of lists) yield { sessions: [{ key, archives }] };

    const entries = this.#each<[string, ...Entry[]]>(
      "'[' || concat_ws(',', to_json(name), entry) || ']'",
      "from hawser.transcripts left join hawser.entries on transcript = id where agent = $1 order by id, place",
    );
    for await (const [name, ...append] of entries) yield { transcripts: [{ name, append }] };

    const items = this.#each<QueueItem>(
      `format('{"lane":%s,"id":%s,"body":%s}', to_json(lane), to_json(id), body)`,
      "from hawser.queue where agent = $1 order by place",
    );
    for await (const item of items) yield { enqueue: [item] };

    const records = this.#each<RecordChange>(
      "json_build_object('table', table_name, 'id', id, 'value', value)",
      "from hawser.records where agent = $1 and value <> 'null' order by version",
    );
    for await (const record of records) yield { records: [record] };

    const seen = this.#each<Change["once"]>(
      "json_build_object('id', id, 'at', at)",
      "from hawser.seen where agent = $1 order by at",
    );
    for await (const once of seen) yield { once };
  }

  /** The JSON that `column` gives for each row, through a cursor, since a table may not fit in memory. */
  async *#each<Value>(column: string, from: string): AsyncIterable<Value> {
    await this.client.query(`declare backup cursor for select (${column})::text as json ${from}`, [this.agentId]);
    for (let count = ROWS_AT_ONCE; count === ROWS_AT_ONCE;) {
      const { rows } = await this.client.query<{ json: string }>(`fetch ${ROWS_AT_ONCE} from backup`);
      for (const { json } of rows) yield decode<Value>(json);
      count = rows.length;
    }
    await this.client.query("close backup");
  }
}
