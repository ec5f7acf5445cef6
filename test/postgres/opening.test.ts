import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { faultyNetwork, newDatabase, opened, serverUrl, sql } from "./support.ts";

test.each([
  ["postgres://ann:hunter2@db.example:5432/bot", "postgres://ann@db.example:5432/bot"],
  ["postgresql://db.example/bot?user=ann&password=hunter2", "postgresql://db.example/bot"],
  ["postgres://ann:hunter2%40@[::1]/bot?sslmode=require", "postgres://ann@[::1]/bot"],
  ["postgres://ann:1@hunter2@db/bot", "postgres://ann@db/bot"],
  ["postgres://ann:hunter2@/bot?host=/run/postgresql", "postgres://ann@/bot"],
])("the location of %s has no password", (url, location) => {
  expect(postgresStore({ url }).location).toBe(location);
});

test.each(["mysql://ann:hunter2@db/bot", ...["/", "?", "#"].map((mark) => `postgres://ann:1${mark}hunter2@db/bot`)])(
  "%s is refused without being repeated",
  (url) => {
    expect(() => postgresStore({ url })).toThrow(/must look like postgres:/);
    expect(() => postgresStore({ url })).not.toThrow(/hunter2/);
  },
);

describe.skipIf(!serverUrl)("opening", () => {
  const failure = (url: string) => opened(postgresStore({ url })).catch((error) => error);
  const changed = (url: string, parts: Partial<URL>) => Object.assign(new URL(url), parts).href;

  test("a wrong address gives its cause and never the password", async () => {
    const network = await faultyNetwork(serverUrl);
    network.setDown(true);
    for (const [url, cause] of [
      [changed(serverUrl, { password: "hunter2" }), /password authentication failed/],
      [changed(serverUrl, { pathname: "/missing" }), /database "missing" does not exist/],
      [network.url, /terminated|ECONNRESET/],
    ] as const) {
      const error = await failure(url);
      expect(error).toMatchObject({ name: "HawserError", code: "store-failed", message: expect.stringMatching(cause) });
      expect(inspect(error)).not.toContain(new URL(url).password);
    }
  });

  test("gateways that start at once on a new database migrate it once", async () => {
    const url = await newDatabase();
    await Promise.all(Array.from({ length: 6 }, () => opened(postgresStore({ url }))));
    expect(await sql(url, "select version from hawser.migrations")).toEqual([{ version: 1 }, { version: 2 }]);
  });

  test("a newer schema is refused", async () => {
    const url = await newDatabase();
    await opened(postgresStore({ url }));
    await sql(url, "insert into hawser.migrations values (99)");
    expect((await failure(url)).message).toMatch(/version 99, from a newer Hawser.*Upgrade/);
  });

  test("a database that cannot hold every script, or cannot be written, is refused", async () => {
    expect((await failure(await newDatabase("template template0 encoding 'LATIN1'"))).message).toMatch(/LATIN1.*UTF8/);
    const url = await newDatabase();
    await sql(url, `alter database ${new URL(url).pathname.slice(1)} set default_transaction_read_only = on`);
    expect((await failure(url)).message).toMatch(/read-only/);
  });

  test("a closed store says so, and opens again", async () => {
    const store = await opened(postgresStore({ url: await newDatabase() }));
    const claim = (await store.claim("in:a"))!;
    const underWay = store.commit({ records: [{ table: "t", id: "a", value: 1 }] });
    await store.close();
    expect(await underWay).toBe("committed");
    await expect(store.row("a")).rejects.toMatchObject({ code: "closed" });

    await store.open(store.host);
    expect(store.records("t").get("a")).toBe(1);
    expect(await store.commit({}, claim)).toBe("claim-lost");
    expect(await store.claim("in:a")).toBeDefined();
  });
});
