// One connection carries all of a gateway's claims, so no single request may be large or slow enough to end it.
import { randomUUID } from "node:crypto";
import { Client } from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { spellingOf } from "../../src/search/spellings.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { all, range } from "../support/lists.ts";
import { entry, entryIds, newDatabase, opened, serverUrl, sql } from "./support.ts";

/** Gives the length of the longest answer from now on. */
function watchAnswers() {
  const query = vi.spyOn(Client.prototype, "query");
  onTestFinished(() => query.mockRestore());
  return () =>
    Math.max(...query.mock.settledResults.map(({ value }) => (value as any)?.rows?.[0]?.answer?.length ?? 0));
}

describe.skipIf(!serverUrl)("a PostgreSQL store", () => {
  const state = { notes: "x".repeat(60_000) };

  test("reads records in answers of a bounded size, at the start and ahead of a queue", async () => {
    const agentId = randomUUID();
    const open = () => opened(postgresStore({ url: serverUrl, agentId }));
    const [writer, running] = [await open(), await open()];
    const longestAnswer = watchAnswers();
    await writer.commit({
      records: range(150).map((id) => ({ table: "t", id: `${id}`, value: state })),
      enqueue: [{ lane: "in:a", id: "1", body: 1 }],
    });
    expect(writer.records("t").size).toBe(150);
    expect(await running.queue("in:a")).toHaveLength(1);
    expect(running.records("t").size).toBe(150);
    expect((await open()).records("t")).toEqual(writer.records("t"));
    expect(longestAnswer()).toBeLessThan(2_000_000);
  });

  test("lists rows in answers of a bounded size", async () => {
    const store = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    const keys = range(150).map(String);
    await store.commit({ sessions: keys.map((key) => ({ key, patch: { sessionId: key, updatedAt: 1, state } })) });
    const longestAnswer = watchAnswers();
    expect((await all(store.rows())).flatMap((rows) => rows.map(([key]) => key)).sort()).toEqual(keys.sort());
    expect(longestAnswer()).toBeLessThan(2_000_000);
  });

  test("keeps its claims through a change with very many parts", async () => {
    const store = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    const claim = await store.claim("c");
    const value = "v".repeat(300);
    const records = range(20_000).map((id) => ({ table: "t", id: `${id}`, value, expect: null }));
    expect(await store.commit({ records }, claim)).toBe("committed");
    expect([claim!.signal.aborted, store.records("t").size, store.told.log]).toEqual([false, 20_000, []]);
  });

  test("keeps its claims through a large change that takes long to store", async () => {
    const url = await newDatabase();
    const store = await opened(postgresStore({ url }));
    await sql(
      url,
      `create function slowly() returns trigger language plpgsql as $$ begin perform pg_sleep(4.2); return new; end $$;
       create trigger slowly before insert on hawser.entries execute function slowly()`,
    );
    const claim = await store.claim("c");
    await store.commit({ transcripts: [{ name: "t", append: [entry("long", "x".repeat(10_000_000))] }] }, claim);
    expect([claim!.signal.aborted, store.told.log]).toEqual([false, []]);
  });

  test("keeps its claims through a slow search, by ruling nothing more out", async () => {
    const url = await newDatabase();
    const store = await opened(postgresStore({ url }));
    const names = ["a", "b"];
    await store.commit({
      transcripts: names.map((name) => ({ name, append: range(500).map((id) => entry(`${id}`)) })),
    });
    // A view that takes 10 ms for each entry stands in for gigabytes of text.
    await sql(
      url,
      `alter table hawser.entries rename to stored;
       create function slowly(entry text) returns text language sql stable as $$ select entry from pg_sleep(0.01) $$;
       create view hawser.entries as select transcript, place, slowly(entry) as entry from hawser.stored`,
    );
    const claim = await store.claim("c");
    expect(await store.sift!(names, [spellingOf("zeppelin")])).toEqual(names);
    expect([claim!.signal.aborted, store.told.log]).toEqual([false, []]);
  });

  test("skips an entry that was damaged by hand, as files do", async () => {
    const url = await newDatabase();
    const store = await opened(postgresStore({ url }));
    await store.commit({ transcripts: [{ name: "t", append: range(5).map((id) => entry(`e${id}`)) }] });
    for (const [id, damaged] of Object.entries({ e1: "", e2: '{"type":"mess', e3: "null" }))
      await sql(url, "update hawser.entries set entry = $2 where strpos(entry, $1) > 0", [id, damaged]);
    expect(await entryIds(store, "t")).toEqual(["e0", "e4"]);
    expect(store.told.log).toEqual([]);
  });

  test("lists the owner of what is left of a file, so that maintenance can remove it", async () => {
    const store = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    const putting = store.files!.put("a.jsonl", "video", new Uint8Array(1_200_000));
    await store.commit({ transcripts: [{ name: "a.jsonl", erase: true }] });
    await putting;
    expect([await store.files!.ids("a.jsonl"), await store.files!.owners()]).toEqual([[], ["a.jsonl"]]);
  });
});
