import type { Client } from "pg";
import { pause, SECOND, systemClock } from "../../base/clock.ts";
import { CREATE_ROUTINES, ROUTINES_PREFIX, ROUTINES_SCHEMA } from "./sql/routines.ts";
import { MIGRATIONS } from "./sql/tables.ts";

const LOCK = "hashtext('hawser.migrations'), 0";

/** Long enough for the server to end the session of a gateway that has died or frozen. */
const OLDER_GATEWAYS_WAIT_MS = 4 * SECOND;
const POLL_MS = 200;

/** Brings the tables and routines up to date. After a failure the caller must end the connection, to free the lock. */
export async function migrate(client: Client, keepsOldSchema = false): Promise<void> {
  await client.query(`select pg_advisory_lock(${LOCK})`);
  const found = await schemaVersion(client);
  if (found > MIGRATIONS.length) {
    throw new Error(
      `its schema is version ${found}, from a newer Hawser, and this one knows up to ${MIGRATIONS.length}. Upgrade Hawser`,
    );
  }
  if (found < MIGRATIONS.length) {
    if (keepsOldSchema && found > 0) {
      throw new Error(
        `its schema is version ${found}, and this command does not upgrade it. ` +
          "Make a backup with `hawser backup`, then start a gateway on it",
      );
    }
    await refuseBesideOlderGateways(client, found);
    const steps = MIGRATIONS.map((sql, index) => `${sql}; insert into hawser.migrations values (${index + 1});`);
    // Statements sent together are one transaction. Routines left from earlier tables must not outlive them.
    const drops = (await routineSchemas(client)).map(({ name }) => `drop schema ${name} cascade;`);
    await client.query([...drops, ...steps.slice(found)].join(""));
  }
  await installRoutines(client);
  await client.query(`select pg_advisory_unlock(${LOCK})`);
}

export async function schemaVersion(client: Client): Promise<number> {
  const table = await client.query("select where to_regclass('hawser.migrations') is not null");
  if (!table.rowCount) return 0;
  const { rows } = await client.query<{ version: number }>("select max(version) as version from hawser.migrations");
  return rows[0]!.version;
}

/** A migration would cut those gateways off in the middle of their turns, even if it came from a `hawser status`. */
async function refuseBesideOlderGateways(client: Client, version: number): Promise<void> {
  for (let waitedMs = 0; ; waitedMs += POLL_MS) {
    const { rowCount } = await client.query(
      `select from pg_locks where locktype = 'advisory' and objsubid = 2 and classid = hashtext('hawser.gateways')::oid
         and database = (select oid from pg_database where datname = current_database())`,
    );
    if (!rowCount) return;
    if (waitedMs >= OLDER_GATEWAYS_WAIT_MS) {
      throw new Error(
        `an older Hawser is still connected to it, and its schema must go from version ${version} to ` +
          `${MIGRATIONS.length}. Stop every older gateway on this database, then start again`,
      );
    }
    await pause(systemClock, POLL_MS);
  }
}

/** Each session holds a shared lock on the routines that it uses. Those that nobody holds are dropped. */
async function installRoutines(client: Client): Promise<void> {
  await client.query("select pg_advisory_lock_shared(hashtext('hawser.routines'), hashtext($1))", [ROUTINES_SCHEMA]);
  const schemas = await routineSchemas(client);
  if (!schemas.some(({ name }) => name === ROUTINES_SCHEMA)) await client.query(CREATE_ROUTINES);
  for (const { name, isOurs } of schemas) {
    if (name === ROUTINES_SCHEMA || !isOurs) continue;
    const unused = await client.query(
      "select where pg_try_advisory_xact_lock(hashtext('hawser.routines'), hashtext($1))",
      [name],
    );
    if (unused.rowCount) await client.query(`drop schema ${name} cascade`);
  }
}

async function routineSchemas(client: Client): Promise<{ name: string; isOurs: boolean }[]> {
  const { rows } = await client.query<{ name: string; isOurs: boolean }>(
    `select nspname as name, pg_has_role(nspowner, 'usage') as "isOurs" from pg_namespace where nspname ~ $1`,
    [`^${ROUTINES_PREFIX}[0-9a-f]{12}$`],
  );
  return rows;
}
