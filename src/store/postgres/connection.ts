import { setMaxListeners } from "node:events";
import type { Client, Notification } from "pg";
import { SECOND, systemClock } from "../../base/clock.ts";
import { within } from "../../base/deadline.ts";
import { notInstalled } from "../../base/optional-import.ts";
import type { Outcome } from "../port.ts";
import { migrate } from "./migrate.ts";
import { refuseSharedSession } from "./pooler.ts";
import type { RecordWrite } from "./record-mirror.ts";
import { ROUTINES_SCHEMA } from "./sql/routines.ts";
import { decode } from "./wire.ts";

// These race the server's own timers, so they run on the system's clock, not the host's.
/** The server ends a session that says nothing for this long, which frees the locks of a frozen or cut-off gateway. */
const IDLE_MS = 3 * SECOND;
/** A gateway that gets no answer for this long takes it that this has happened. */
const SILENCE_MS = 4 * SECOND;
/** A large batch gets more time, or the gateway would take its own work for a silence, and end every turn. */
const CHARACTERS_PER_MS = 2000;
/** Setting up may include a migration, or a wait for another gateway's. */
const SET_UP_MS = 30 * SECOND;

const OLDEST_SERVER = 14;

const SETTINGS = `
set idle_session_timeout = ${IDLE_MS};
set tcp_user_timeout = ${IDLE_MS}; -- for a server stuck writing to a gateway that does not read
set default_transaction_isolation = 'read committed';
select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';
-- Plans are made once, perhaps on empty tables, and must stay right when those are large.
set plan_cache_mode = force_generic_plan;
set enable_seqscan = off;
set enable_bitmapscan = off;
set jit = off;
`;

/** Who connects where. `gatewayId` stays the same across reconnects. */
export interface Login {
  url: string;
  agentId: string;
  gatewayId: string;
  /** Refuses an older schema, since an upgrade cannot be undone. */
  keepsOldSchema?: boolean;
}

export interface LastStoredBatch {
  batch: number;
  outcomes: Outcome[];
}

interface Results {
  results: unknown[];
  records: RecordWrite[];
  moreRecords: boolean;
}

/** `refused`: the database raised an error, and nothing in the batch happened. */
export type BatchResult = Results | { refused: string; sqlState: string };

/** One database session. It holds a gateway's locks and carries its commits, so the two can only end together. */
export class Connection {
  readonly #client: Client;
  readonly #login: Login;
  readonly #ended = new AbortController();

  private constructor(client: Client, login: Login) {
    this.#client = client;
    this.#login = login;
    setMaxListeners(0, this.signal);
    client.on("error", (error) => this.#drop(error));
  }

  /** `onNotice` gets the notifications of other gateways. */
  static async open(login: Login, onNotice: (notice: string) => void): Promise<Connection> {
    const { Client } = await import("pg").catch(notInstalled("pg"));
    const newClient = (): Client =>
      new Client({
        connectionString: login.url,
        connectionTimeoutMillis: SILENCE_MS,
        fallback_application_name: "hawser",
      });
    const client = newClient();
    const connection = new Connection(client, login);
    await connection.#within(SET_UP_MS, async () => {
      await client.connect();
      await refuseSharedSession(client, newClient);
      await connection.#prepare();
      await connection.#listen(onNotice);
    });
    return connection;
  }

  /** Aborts, with the cause, when the session is over. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /**
   * Runs encoded requests, and brings all the records written after version `knownRecords`.
   * If this rejects the session is over, and only `lastStoredBatch` tells whether the requests happened.
   */
  async run(batch: number, requests: string[], knownRecords: number): Promise<BatchResult> {
    const answer = await this.#callRun(batch, requests, knownRecords);
    if ("refused" in answer) return answer;
    for (let page = answer; page.moreRecords;) {
      const [version] = page.records.at(-1)!;
      // A batch with no requests has nothing that the database could refuse.
      page = (await this.#callRun(0, [], version)) as Results;
      for (const record of page.records) answer.records.push(record);
    }
    return answer;
  }

  /** The last batch with commits that this gateway's earlier sessions stored. */
  lastStoredBatch(): Promise<LastStoredBatch | undefined> {
    return this.#within(SILENCE_MS, async () => {
      const { rows } = await this.#client.query<LastStoredBatch>(
        "select batch::float8, outcomes from hawser.receipts where gateway = $1",
        [this.#login.gatewayId],
      );
      return rows[0];
    });
  }

  async close(): Promise<void> {
    await this.#within(SILENCE_MS, () => this.#client.end());
    this.#drop(new Error("the store was closed"));
  }

  #callRun(batch: number, requests: string[], knownRecords: number): Promise<BatchResult> {
    const { agentId, gatewayId } = this.#login;
    const json = `[${requests.join(",")}]`;
    return this.#within(SILENCE_MS + Math.floor(json.length / CHARACTERS_PER_MS), async () => {
      const { rows } = await this.#client.query<{ answer: string }>({
        name: "run",
        text: `call ${ROUTINES_SCHEMA}.run($1, $2, $3, $4, $5, null)`,
        values: [agentId, gatewayId, batch, knownRecords, json],
      });
      return decode<BatchResult>(rows[0]!.answer);
    });
  }

  async #prepare(): Promise<void> {
    const { rows } = await this.#client.query<{ version: number; encoding: string; readOnly: boolean }>(
      `select current_setting('server_version_num')::integer / 10000 as version,
              current_setting('server_encoding') as encoding,
              current_setting('transaction_read_only')::boolean as "readOnly"`,
    );
    const { version, encoding, readOnly } = rows[0]!;
    if (version < OLDEST_SERVER) throw new Error(`it is version ${version}; Hawser needs ${OLDEST_SERVER} or later`);
    if (encoding !== "UTF8") throw new Error(`the database's encoding is ${encoding}; create one with UTF8`);
    if (readOnly) throw new Error("it is read-only; use the primary server");
    await this.#client.query(SETTINGS);
    await migrate(this.#client, this.#login.keepsOldSchema);
  }

  async #listen(onNotice: (notice: string) => void): Promise<void> {
    // Our previous session holds this lock for as long as it could still commit, so its last batch is final once we have it.
    const { rows } = await this.#client.query<{ alone: boolean; pid: number; channel: string }>(
      `select pg_try_advisory_lock(hashtext('hawser.gateways'), hashtext($1)) as alone,
              pg_backend_pid() as pid, ${ROUTINES_SCHEMA}.channel($2) as channel`,
      [this.#login.gatewayId, this.#login.agentId],
    );
    const { alone, pid, channel } = rows[0]!;
    if (!alone) throw new Error("this gateway's previous session has not ended yet");
    this.#client.on("notification", ({ processId, payload }: Notification) => {
      if (processId !== pid && payload) onNotice(decode(JSON.stringify(payload)));
    });
    await this.#client.query(`listen ${channel}`);
  }

  /** Any failure, or no answer in time, ends the session. */
  async #within<Result>(ms: number, work: () => Promise<Result>): Promise<Result> {
    try {
      return await within(systemClock, ms, work(), () => {
        throw new Error(`no answer in ${Math.round(ms / SECOND)} s`);
      });
    } catch (error) {
      this.#drop(error);
      throw this.signal.reason;
    }
  }

  #drop(cause: unknown): void {
    this.#client.connection.stream.destroy();
    // Node reports a host with several addresses as an error with no message of its own.
    this.#ended.abort(cause instanceof AggregateError ? cause.errors[0] : cause);
  }
}
