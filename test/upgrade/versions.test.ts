import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { fileStore } from "../../src/store/files/index.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { ROUTINES_PREFIX, ROUTINES_SCHEMA } from "../../src/store/postgres/sql/routines.ts";
import { newDatabase, opened, serverUrl, sql } from "../postgres/support.ts";
import { eventually } from "../support/waiting.ts";
import { oldDatabase, oldFolder } from "./support.ts";

test("opening a folder of format 1 marks it as 3, and only reading it does not", async () => {
  const stateDir = oldFolder();
  const own = join(stateDir, "agents/main/hawser");
  // 0f75c79 refuses a folder in which any line has another version than 1.
  const formats = () => {
    const text = readdirSync(own, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => readFileSync(join(own, name), "utf8"))
      .join("\n");
    return new Set(Array.from(text.matchAll(/^\w{8} \{"version":(\d+)/gm), ([, version]) => Number(version)));
  };
  await opened(fileStore({ stateDir, readOnly: true }));
  expect(formats()).toEqual(new Set([1]));
  const store = await opened(fileStore({ stateDir }));
  expect(formats()).toEqual(new Set([1, 3]));
  await store.close();
  expect(formats()).toEqual(new Set([3]));
});

async function session(url: string) {
  const client = new Client(url);
  await client.connect();
  client.on("error", () => {});
  onTestFinished(() => client.end());
  return client;
}

/** A stand-in for a gateway of 0f75c79. It makes that version's calls, to that version's routines from the dump. */
async function oldGateway(url: string) {
  const client = await session(url);
  const change = { enqueue: [{ lane: "in:old", id: "1", body: "1" }] };
  return {
    announce: () => client.query("select pg_try_advisory_lock(hashtext('hawser.gateways'), hashtext('old'))"),
    run: async (request: object = { do: "commit", change }) =>
      (await client.query("call hawser.run('main', 'old', 1, 0, $1, null)", [JSON.stringify([request])])).rows[0]
        .answer,
    stop: () => client.end(),
  };
}

describe.skipIf(!serverUrl)("two versions on one database", () => {
  const version = async (url: string) => (await sql(url, "select max(version) from hawser.migrations"))[0].max;

  test("a new gateway does not start beside an old one, which works on, and starts once that has stopped", async () => {
    const url = await oldDatabase();
    const old = await oldGateway(url);
    await old.announce();
    await expect(opened(postgresStore({ url }))).rejects.toThrow(/older Hawser is still connected.*Stop every older/);
    expect([await version(url), await old.run()]).toEqual([1, expect.stringContaining("committed")]);
    await old.stop();
    expect(await (await opened(postgresStore({ url }))).queue("in:old")).toHaveLength(1);
    // 0f75c79 reads this number whenever it connects, and refuses any above 1.
    expect(await version(url)).toBe(2);
  });

  test("an old gateway that was connecting during the migration can neither read nor write", async () => {
    const url = await oldDatabase();
    const old = await oldGateway(url);
    await old.run({ do: "lanes" });
    const store = await opened(postgresStore({ url }));
    await old.announce();
    await expect(old.run()).rejects.toThrow(/hawser.run.* does not exist/);
    await expect(old.run({ do: "lanes" })).rejects.toThrow(/hawser.run.* does not exist/);
    expect(await store.queue("in:old")).toEqual([]);
  });

  test("another build's routines stay while it is connected and go afterwards, with no migration", async () => {
    const url = await newDatabase();
    await (await opened(postgresStore({ url }))).close();
    const theirs = `${ROUTINES_PREFIX}0123456789ab`;
    const other = await session(url);
    await other.query(`alter schema ${ROUTINES_SCHEMA} rename to ${theirs}`);
    await other.query("select pg_advisory_lock_shared(hashtext('hawser.routines'), hashtext($1))", [theirs]);
    const schemasAfterStart = async () => {
      const store = await opened(postgresStore({ url }));
      expect(await store.commit({ records: [{ table: "t", id: "r", value: 1 }] })).toBe("committed");
      const rows = await sql(url, "select nspname from pg_namespace where starts_with(nspname, $1)", [ROUTINES_PREFIX]);
      return new Set(rows.map(({ nspname }) => nspname));
    };
    expect(await schemasAfterStart()).toEqual(new Set([theirs, ROUTINES_SCHEMA]));
    await other.end();
    await eventually(async () => expect(await schemasAfterStart()).toEqual(new Set([ROUTINES_SCHEMA])));
    expect(await version(url)).toBe(2);
  });
});
