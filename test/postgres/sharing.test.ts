import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { SEEN_FOR_MS } from "../../src/store/port.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { all, range } from "../support/lists.ts";
import { eventually } from "../support/waiting.ts";
import { entry, entryIds, newDatabase, opened, ownServer, serverUrl, sql } from "./support.ts";

async function gateways(url = serverUrl) {
  const agentId = randomUUID();
  const open = () => opened(postgresStore({ url, agentId }));
  return Promise.all([open(), open(), open()]);
}

const committed = (outcomes: string[]) => outcomes.filter((outcome) => outcome === "committed").length;

describe.skipIf(!serverUrl)("gateways on one database", () => {
  test("a claim has one holder, and passes on with the holder's commits in view", async () => {
    const stores = await gateways();
    const work = async (store: (typeof stores)[0]) => {
      for (let done = 0; done < 40;) {
        const claim = await store.claim("in:a");
        if (!claim) continue;
        const updatedAt = ((await store.row("a"))?.updatedAt ?? 0) + 1;
        await Promise.all([
          store.commit({ sessions: [{ key: "a", patch: { sessionId: "s", updatedAt } }] }, claim),
          claim.release(),
        ]);
        done++;
      }
    };
    await Promise.all(stores.map(work));
    expect(await stores[0].row("a")).toEqual({ sessionId: "s", updatedAt: 120 });
  });

  test("each guard lets exactly one of several racing gateways through", async () => {
    const stores = await gateways();
    const races = range(50).flatMap((n) => [
      () => ({ once: { id: `m${n}`, at: Date.now() } }),
      () => ({ atMost: [{ lane: `l${n}`, items: 0 }], enqueue: [{ lane: `l${n}`, id: randomUUID(), body: 1 }] }),
      () => ({ sessions: [{ key: `k${n}`, expect: null, patch: { sessionId: "s", updatedAt: 1 } }] }),
      () => ({ records: [{ table: "t", id: `r${n}`, expect: null, value: 1 }] }),
    ]);
    // Opposite orders would deadlock a store that locked each thing as it came to it.
    const [first, second, third] = await Promise.all([
      Promise.all(races.map((race) => stores[0].commit(race()))),
      Promise.all(races.toReversed().map((race) => stores[1].commit(race()))),
      Promise.all(races.map((race) => stores[2].commit(race()))),
    ]);
    second.reverse();
    expect(races.map((_, n) => committed([first[n]!, second[n]!, third[n]!]))).toEqual(races.map(() => 1));
  });

  test.each([
    ["an ordinary", "in:a"],
    ["an odd", "in:\0\ud800\ufdd0\\u0000'"],
    [
      "a very long",
      `in:${range(400)
        .map(() => randomUUID())
        .join()}`,
    ],
  ])("the holder of %s lane hears of another gateway's item", async (_, lane) => {
    const [holder, other] = await gateways();
    await holder.claim(lane);
    await other.commit({ enqueue: [{ lane, id: "stop", body: {} }] });
    await eventually(() => expect(holder.told.lanes).toContain(lane));
  });

  test("the sweep finds lanes that have items and no holder", async () => {
    const [holder, other] = await gateways();
    for (const lane of ["in:held", "in:left"]) {
      const claim = (await holder.claim(lane))!;
      await holder.commit({ enqueue: [{ lane, id: "1", body: {} }] }, claim);
      if (lane === "in:left") await claim.release();
    }
    await eventually(() => expect(other.told.lanes).toContain("in:left"));
    expect(other.told.lanes).not.toContain("in:held");
  });

  test("records reach other gateways, and are never older than a queue", async () => {
    const [writer, reader, idle] = await gateways();
    const writing = (async () => {
      for (const n of range(200)) {
        await writer.commit({ records: [{ table: "links", id: "ann", value: n }] });
        await writer.commit({ enqueue: [{ lane: "in:a", id: "m", body: n }] });
      }
    })();
    for (let n = -1; n < 199;) {
      n = ((await reader.queue("in:a"))[0]?.body ?? -1) as number;
      expect(reader.records("links").get("ann") ?? -1).toBeGreaterThanOrEqual(n);
    }
    await writing;
    await writer.commit({ records: [{ table: "links", id: "ann", value: null }] });
    await eventually(() => expect(idle.recordTables()).toEqual([]));
    expect(idle.told.tables).toContain("links");
  });

  test("agents share nothing", async () => {
    const [[ours], [theirs]] = await Promise.all([gateways(), gateways()]);
    const change = {
      once: { id: "m", at: Date.now() },
      sessions: [{ key: "k", expect: null, patch: { sessionId: "s", updatedAt: 1 } }],
      transcripts: [{ name: "t", append: [entry("1")] }],
      enqueue: [{ lane: "in:k", id: "m", body: 1 }],
      records: [{ table: "t", id: "r", expect: null, value: 1 }],
    };
    await ours.commit(change, await ours.claim("in:k"));
    const lists = [all(theirs.rows()), theirs.transcripts(), theirs.lanes(), theirs.seen(), theirs.recordTables()];
    expect(await Promise.all(lists.map(async (list) => list))).toEqual([[], [], [], [], []]);
    expect(await theirs.claim("in:k")).toBeDefined();
    expect(await theirs.commit(change)).toBe("committed");
    expect(await entryIds(ours, "t")).toEqual(["1"]);
  });

  test("any text survives anywhere", async () => {
    const [store, other] = await gateways();
    const unit = fc.constantFrom("\0", "\ud800", "\udc00", "\ufdd0", "\\", "u0000", "fdd0", '"', "'", "%s", "é", "😀");
    const texts = new Set(fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 7, numRuns: 150 }));
    for (const text of texts) {
      const value = { [text]: text };
      const outcome = await store.commit({
        once: { id: text, at: Date.now() },
        sessions: [{ key: text, expect: null, patch: { sessionId: `s${text}`, updatedAt: 1, ...value } }],
        transcripts: [{ name: text, append: [entry(text)] }],
        enqueue: [{ lane: text, id: text, body: value }],
        records: [{ table: text, id: text, expect: null, value }],
      });
      expect(outcome).toBe("committed");
      expect(await other.queue(text)).toEqual([{ lane: text, id: text, body: value }]);
      expect(other.records(text).get(text)).toEqual(value);
      expect(await other.row(text)).toEqual({ sessionId: `s${text}`, updatedAt: 1, ...value });
      expect(await all(other.entries(text, "newest-first"))).toEqual([entry(text)]);
    }
    expect(new Set(await other.transcripts())).toEqual(texts);
    expect(new Set((await other.seen()).map(({ id }) => id))).toEqual(texts);
  });

  test("a change that the database refuses fails alone", async () => {
    const url = await newDatabase();
    const [store, other] = await gateways(url);
    await sql(url, "alter table hawser.entries add check (entry not like '%poison%')");
    const append = (id: string) => store.commit({ transcripts: [{ name: "t", append: [entry(id)] }] });

    const claiming = store.claim("in:a");
    const results = await Promise.allSettled([append("1"), append("poison"), append("2")]);
    expect(results).toMatchObject([
      { value: "committed" },
      { reason: { code: "store-failed" } },
      { value: "committed" },
    ]);
    expect(await entryIds(store, "t")).toEqual(["1", "2"]);
    await (await claiming)!.release();
    expect(await other.claim("in:a")).toBeDefined();
  });

  test("a long transcript is read in pages, through a rename", async () => {
    const [store] = await gateways();
    const entries = range(1500).map((n) => entry(String(n), "x".repeat(n < 30 ? 100_000 : 1)));
    await store.commit({ transcripts: [{ name: "t", append: entries }] });
    const ids = [];
    for await (const { id } of store.entries("t", "oldest-first")) {
      if (ids.push(id) === 1) await store.commit({ transcripts: [{ name: "t", renameTo: "old" }] });
    }
    expect(ids).toEqual(range(1500).map(String));
    expect((await all(store.entries("old", "newest-first"))).map(({ id }) => id)).toEqual(ids.toReversed());
  });

  test("expired ids leave the database", async () => {
    const agentId = randomUUID();
    const clock = { ...systemClock, now: () => SEEN_FOR_MS + 10 };
    const store = await opened(postgresStore({ url: serverUrl, agentId }), clock);
    await store.commit({ once: { id: "old", at: 5 } });
    await store.commit({ once: { id: "new", at: 15 } });
    await store.close();
    await store.open(store.host);
    await eventually(async () =>
      expect(await sql(serverUrl, "select id from hawser.seen where agent = $1", [agentId])).toEqual([{ id: "new" }]),
    );
  });

  test.each([
    ["a bot whose platform is down", "out:telegram:default:bot:", "out:discord:default:bot:1"],
    ["a room flooded with threads", "in:agent:main:slack:channel:c1:thread:", "in:agent:main:slack:direct:u1"],
  ])("%s leaves claims for others", async (_, prefix, other) => {
    const store = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    expect(await Promise.all(range(2000).map((n) => store.claim(prefix + n)))).toContain(undefined);
    expect(await store.claim(other)).toBeDefined();
  });

  test("ten thousand busy lanes do not fill the lock table, or crowd out other claims", async () => {
    const [store] = await gateways((await ownServer()).url);
    const lanes = range(10_000).map((n) => `in:${n}`);
    await store.commit({ enqueue: [{ lane: "in:9999", id: "m", body: 1 }] });
    await eventually(() => expect(store.told.lanes).toContain("in:9999"));

    const claims = (await Promise.all(lanes.map((lane) => store.claim(lane)))).filter((claim) => claim !== undefined);
    expect(claims.length).toBe(Math.ceil((64 * 100) / 4 / 3));
    expect(await store.claim("out:1")).toBeDefined();
    expect(await store.claim("listen:telegram")).toBeDefined();
    await claims[0]!.release();
    expect(await store.claim("in:9999")).toBeDefined();
  });
});
