import type { Client } from "pg";
import { BATCH_ROUTINES } from "./sql/batch.ts";
import { COMMIT_ROUTINES } from "./sql/commit.ts";
import { READ_ROUTINES } from "./sql/read.ts";
import { TABLES } from "./sql/tables.ts";

const VERSIONS = `
create schema if not exists hawser;
create table hawser.migrations (version integer primary key, applied_at timestamptz not null default now());
`;

/** Version n is the first n of these. A released one never changes: add another. */
const MIGRATIONS = [VERSIONS + TABLES + COMMIT_ROUTINES + READ_ROUTINES + BATCH_ROUTINES];

const LOCK = "hashtext('hawser.migrations'), 0";

/** Brings the schema up to date. After a failure the caller must end the connection, which frees the lock. */
export async function migrate(client: Client): Promise<void> {
  await client.query(`select pg_advisory_lock(${LOCK})`);
  const found = await schemaVersion(client);
  if (found > MIGRATIONS.length) {
    throw new Error(
      `its schema is version ${found}, from a newer Hawser, and this one knows up to ${MIGRATIONS.length}. Upgrade Hawser`,
    );
  }
  for (let version = found + 1; version <= MIGRATIONS.length; version++) {
    // Statements sent together are one transaction.
    await client.query(`${MIGRATIONS[version - 1]}; insert into hawser.migrations values (${version})`);
  }
  await client.query(`select pg_advisory_unlock(${LOCK})`);
}

async function schemaVersion(client: Client): Promise<number> {
  const table = await client.query("select where to_regclass('hawser.migrations') is not null");
  if (!table.rowCount) return 0;
  const { rows } = await client.query<{ version: number }>("select max(version) as version from hawser.migrations");
  return rows[0]!.version;
}
