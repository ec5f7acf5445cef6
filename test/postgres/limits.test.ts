import { randomUUID } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { Connection } from "../../src/store/postgres/connection.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { range } from "../support/lists.ts";
import { eventually } from "../support/waiting.ts";
import { entry, entryIds, faultyNetwork, newDatabase, opened, serverUrl, sql } from "./support.ts";

describe.skipIf(!serverUrl)("a PostgreSQL store", () => {
  test("has a fault while the database is away, which clears with no call", async () => {
    const network = await faultyNetwork(serverUrl);
    const store = await opened(postgresStore({ url: network.url, agentId: randomUUID() }));
    expect(store.fault).toBeUndefined();
    network.setDown(true);
    network.cut();
    await eventually(() => expect(store.fault).toContain("cannot be reached"));
    network.setDown(false);
    await eventually(() => expect(store.fault).toBeUndefined());
  });

  test("has a fault while the database refuses commits, which clears with no call and stores nothing", async () => {
    const url = await newDatabase();
    const store = await opened(postgresStore({ url }));
    // A trigger stands in for a full disk. It counts the tries in a sequence, which no rollback undoes.
    await sql(
      url,
      `create sequence tries;
       create function no_room() returns trigger language plpgsql as
         $$ begin perform nextval('tries'); raise disk_full using message = 'No space left'; end $$;
       create trigger no_room before insert on hawser.entries execute function no_room()`,
    );
    await expect(store.commit({ transcripts: [{ name: "t", append: [entry("lost")] }] })).rejects.toThrow("No space");
    await eventually(async () => expect(await sql(url, "select from tries where last_value > 1")).toHaveLength(1));
    expect(store.fault).toContain("No space left");
    await sql(url, "drop trigger no_room on hawser.entries");
    await eventually(() => expect(store.fault).toBeUndefined());
    expect(await entryIds(store, "t")).toEqual([]);
  });

  test("tells no gateway about a lane of steps", async () => {
    const agentId = randomUUID();
    const [writer, other] = await Promise.all(range(2).map(() => opened(postgresStore({ url: serverUrl, agentId }))));
    await writer!.commit({ enqueue: ["steps:1", "in:a"].map((lane) => ({ lane, id: "1", body: 1 })) });
    // The writer hears of its own lanes only from its search for unclaimed work.
    for (const { told } of [writer!, other!])
      await eventually(() => expect(new Set(told.lanes)).toEqual(new Set(["in:a"])));
    expect(await other!.lanes()).toEqual(["steps:1", "in:a"]);
  });

  test("reads long queues whole, in answers of a bounded size", async () => {
    const store = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    const items = range(12).map((id) => ({ lane: "out:a", id: `${id}`, body: `${id}`.padEnd(600_000) }));
    await store.commit({ enqueue: items });
    const run = vi.spyOn(Connection.prototype, "run");
    for (const queue of await Promise.all(range(8).map(() => store.queue("out:a")))) expect(queue).toEqual(items);
    const longest = Math.max(...run.mock.settledResults.map(({ value }) => JSON.stringify(value ?? "").length));
    run.mockRestore();
    expect(longest).toBeLessThan(6_000_000);
  });

  test("goes on when its host throws on hearing of records", async () => {
    const store = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    store.host.recordsChanged = () => expect.fail("host fault");
    for (const value of [1, 2])
      expect(await store.commit({ records: [{ table: "t", id: "r", value }] })).toBe("committed");
    expect(store.told.log[0]).toContain("host fault");
  });
});
