import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { ROUTINES_SCHEMA } from "../../src/store/postgres/sql/routines.ts";
import { PostgresStore } from "../../src/store/postgres/store.ts";
import { eventually } from "../support/waiting.ts";
import { entry, entryIds, faultyNetwork, opened, ownServer, serverUrl, sql } from "./support.ts";

/** One gateway behind a network that can fail, and one beside the database. */
async function pair(patienceMs?: number) {
  const agentId = randomUUID();
  const network = await faultyNetwork(serverUrl);
  const store = await opened(new PostgresStore(network.url, agentId, patienceMs));
  return { agentId, network, store, other: await opened(new PostgresStore(serverUrl, agentId)) };
}

const append = (id: string) => ({ transcripts: [{ name: "t", append: [entry(id)] }] });

describe.skipIf(!serverUrl)("a lost connection", () => {
  test("ends every claim, and what was missed is caught up with", async () => {
    const { agentId, network, store, other } = await pair();
    await store.commit({ records: [{ table: "links", id: "ann", value: 1 }] });
    const claim = (await store.claim("in:a"))!;
    network.setDown(true);
    network.cut();
    await eventually(() => expect(claim.signal.aborted).toBe(true));
    expect(await store.commit(append("stale"), claim)).toBe("claim-lost");
    expect(await store.claim("in:b")).toBeUndefined();

    const waiting = Promise.all([store.commit(append("1")), store.commit(append("2")), entryIds(store, "t")]);
    await other.commit({
      enqueue: [{ lane: "in:c", id: "m", body: 1 }],
      records: [{ table: "links", id: "ann", value: null }],
    });
    await sql(serverUrl, "delete from hawser.records where agent = $1", [agentId]); // As an hour later.
    store.told.tables.length = 0;
    network.setDown(false);

    expect(await waiting).toEqual(["committed", "committed", ["1", "2"]]);
    expect(store.records("links").size).toBe(0);
    expect(store.told.tables).toEqual(["links"]);
    await eventually(() => expect(store.told.lanes).toContain("in:c"));
    expect(store.told.log.join()).toMatch(/Lost the connection.*Reconnected/);
    expect(store.told.log.join()).not.toContain(new URL(serverUrl).password);
  });

  test("an old claim neither commits under, nor releases, a new one of the same name", async () => {
    const { network, store, other } = await pair();
    const old = (await store.claim("in:a"))!;
    network.cut();
    await eventually(async () => expect(await store.claim("in:a")).toBeDefined());
    expect(await store.commit(append("stale"), old)).toBe("claim-lost");
    await old.release();
    expect([await store.claim("in:a"), await other.claim("in:a")]).toEqual([undefined, undefined]);
  });

  test("commits whose answer was lost report what happened, and happen once", async () => {
    const { network, store } = await pair();
    const claim = await store.claim("in:a");
    const once = { id: "m", at: Date.now() };
    network.lose("answers");
    const outcomes = Promise.all([
      store.commit({ once, ...append("1") }),
      store.row("a"),
      store.commit({ once, ...append("again") }),
      store.commit(append("2"), claim),
    ]);
    await network.lost("committed");
    network.cut();
    expect(await outcomes).toEqual(["committed", undefined, "duplicate", "committed"]);
    expect(await entryIds(store, "t")).toEqual(["1", "2"]);
  });

  test("commits that never arrived are sent again, unless they needed a claim", async () => {
    const { network, store } = await pair();
    const claim = await store.claim("in:a");
    await store.commit(append("1"));
    network.lose("requests");
    const outcomes = Promise.all([store.commit(append("stale"), claim), store.commit(append("2"))]);
    await network.lost("stale");
    network.cut();
    expect(await outcomes).toEqual(["claim-lost", "committed"]);
    expect(await entryIds(store, "t")).toEqual(["1", "2"]);
  });

  test("a commit still waiting inside the database is not sent a second time", async () => {
    const { agentId, store } = await pair();
    const waits = "select from pg_locks where objid = hashtext($1)::oid and granted = $2";
    const blocker = sql(serverUrl, `select ${ROUTINES_SCHEMA}.lock_writes($1), pg_sleep(60)`, [agentId]).catch(
      () => {},
    );
    await eventually(async () => expect(await sql(serverUrl, waits, [agentId, true])).toHaveLength(1));
    const outcome = store.commit(append("1"));
    await eventually(() => expect(store.told.log.join()).toContain("previous session has not ended"));
    await sql(serverUrl, waits.replace("select", "select pg_cancel_backend(pid)"), [agentId, true]);
    await blocker;
    expect(await outcome).toBe("committed");
    expect(await entryIds(store, "t")).toEqual(["1"]);
  });

  test("a gateway cut off in silence loses its claims, and notices", async () => {
    const { network, store, other } = await pair();
    const claim = (await store.claim("in:a"))!;
    network.lose("requests", "answers");
    const outcome = store.commit(append("stale"), claim);
    await eventually(async () => expect(await other.claim("in:a")).toBeDefined());
    expect(await outcome).toBe("claim-lost");
    expect(claim.signal.aborted).toBe(true);
    expect(await entryIds(store, "t")).toEqual([]);
  });

  test("calls give up in the end, and say whether a change may have been stored", async () => {
    const { network, store } = await pair(100);
    network.lose("answers");
    const inDoubt = store.commit(append("1")).catch((error) => error.message);
    await network.lost("committed");
    network.setDown(true);
    network.cut();
    await expect(store.commit(append("2"))).rejects.toThrow(/cannot be reached/);
    expect(await inDoubt).toMatch(/may have stored/);
    await store.close();
  });

  test("every commit made through a crash of the server is stored once, in order", async () => {
    const server = await ownServer();
    const store = await opened(new PostgresStore(server.url, "main"));
    const ids: string[] = [];
    let restarted = false;
    const writing = Array.from({ length: 20 }, async () => {
      while (!restarted) {
        ids.push(randomUUID());
        expect(await store.commit(append(ids.at(-1)!))).toBe("committed");
      }
    });
    await eventually(() => expect(ids.length).toBeGreaterThan(100));
    await server.control("restart", "-m", "immediate");
    restarted = true;
    await Promise.all(writing);
    expect(await entryIds(store, "t")).toEqual(ids);
  });
});
