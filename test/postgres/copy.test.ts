import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { assertNoUnfinishedCopy, copyStore } from "../../src/store/copy.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import type { Change, Store } from "../../src/store/port.ts";
import { Connection } from "../../src/store/postgres/connection.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { all, range } from "../support/lists.ts";
import { tempDir } from "../support/temp.ts";
import { entry, opened, serverUrl } from "./support.ts";

function files() {
  const stateDir = tempDir();
  return opened(fileStore({ stateDir, agentId: "main" }));
}

const archive = { sessionId: "old", transcript: "old.jsonl", startedAt: 1, endedAt: 2, settings: {}, later: [null] };
const ONE_OF_EACH: Change[] = [
  {
    sessions: [{ key: "agent:main:main", patch: { sessionId: "s", updatedAt: 1.5, later: { a: [null, "\0\ud800"] } } }],
  },
  { sessions: [{ key: "agent:main:gone", archives: [archive, archive] }] },
  { transcripts: [{ name: "old.jsonl", append: [{ ...entry("1"), type: "custom", later: { z: 1, a: null } }] }] },
  { enqueue: ["z", "a", "m"].map((id) => ({ lane: "in:agent:main:main", id, body: { id } })) },
  { records: [{ table: "links", id: "ann", value: ["telegram:1", "discord:2"] }] },
  { once: { id: "telegram:10", at: Date.now() } },
] as Change[];

async function filled(store: Store) {
  const long = range(30).map((n) => entry(String(n), "x".repeat(100_000)));
  const changes = [
    ...ONE_OF_EACH,
    { transcripts: [{ name: "s.jsonl", append: long }] },
    { sessions: range(1200).map((n) => ({ key: `k${n}`, patch: { sessionId: `s${n}`, updatedAt: n } })) },
  ];
  await Promise.all(changes.map((change) => store.commit(change)));
  await store.files!.put("s.jsonl", "picture", Buffer.alloc(700_000, "picture"));
  return store;
}

async function everything(store: Store) {
  const each = async (names: string[], read: (name: string) => unknown) =>
    new Map(await Promise.all(names.map(async (name) => [name, await read(name)] as const)));
  return {
    rows: Object.fromEntries((await all(store.rows())).flat()),
    archives: await each(await store.archivedKeys(), (key) => store.archives(key)),
    // As text, since even the order of an entry's fields should survive.
    transcripts: await each(await store.transcripts(), async (name) =>
      JSON.stringify(await all(store.entries(name, "oldest-first"))),
    ),
    files: await each(await store.transcripts(), async (name) =>
      each(await store.files!.ids(name), async (id) =>
        Buffer.from((await store.files!.get(name, id))!).toString("hex"),
      ),
    ),
    queues: await each(await store.lanes(), (lane) => store.queue(lane)),
    records: await each(store.recordTables(), (table) => store.records(table)),
    seen: await store.seen(),
  };
}

describe("copying a store", () => {
  test.skipIf(!serverUrl)("files to PostgreSQL and back loses nothing", async () => {
    const [source, back] = [await filled(await files()), await files()];
    const database = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    const onProgress = vi.fn();
    const counts = { sessions: 1201, archives: 2, transcripts: 2, entries: 31, queued: 3, records: 1, seen: 1 };
    expect(await copyStore(source, database, onProgress)).toEqual(counts);
    expect(onProgress.mock.calls.length).toBeGreaterThan(5);
    expect(await copyStore(database, back)).toEqual(counts);
    await back.close();
    await back.open(back.host);
    expect(await everything(back)).toEqual(await everything(source));
  });

  test.skipIf(!serverUrl)("from PostgreSQL, it takes far fewer round trips than there are transcripts", async () => {
    const database = await opened(postgresStore({ url: serverUrl, agentId: randomUUID() }));
    const transcripts = range(300).map((n) => ({ name: `${n}.jsonl`, append: [entry("1", `Note ${n}`)] }));
    await database.commit({ transcripts });
    const [target, roundTrips] = [await opened(memoryStore()), vi.spyOn(Connection.prototype, "run")];
    onTestFinished(() => roundTrips.mockRestore());
    expect(await copyStore(database, target)).toMatchObject({ transcripts: 300, entries: 300 });
    expect(roundTrips.mock.calls.length).toBeLessThan(60);
    expect(await everything(target)).toEqual(await everything(database));
  });

  test.each(ONE_OF_EACH)("a target that holds anything is refused, and left alone (%#)", async (change) => {
    const target = await opened(memoryStore());
    await target.commit(change);
    const before = await everything(target);
    await expect(copyStore(await filled(await files()), target)).rejects.toThrow(/is not empty/);
    expect(await everything(target)).toEqual(before);
  });

  test("an interrupted copy is known for one, and can be made again", async () => {
    const [source, other, target] = [await filled(await files()), await files(), await files()];
    const interrupt = ({ entries }: { entries: number }) => {
      if (entries > 5) throw new Error("interrupted");
    };
    await expect(copyStore(source, target, interrupt)).rejects.toThrow("interrupted");
    await target.close();
    await target.open(target.host);

    expect(() => assertNoUnfinishedCopy(target)).toThrow(/has not finished/);
    await expect(copyStore(target, other)).rejects.toThrow(/has not finished/);
    await other.commit({ records: [{ table: "t", id: "r", value: 1 }] });
    await expect(copyStore(other, target)).rejects.toThrow(/is not empty/);

    await source.commit({ sessions: [{ key: "k1", remove: true }] });
    await copyStore(source, target);
    expect(await everything(target)).toEqual(await everything(source));
  });

  test("an interrupted copy that has since taken messages is not erased", async () => {
    const [source, target] = [await filled(await files()), await opened(memoryStore())];
    await expect(copyStore(source, target, () => expect.fail("interrupted"))).rejects.toThrow("interrupted");
    await target.commit({ once: { id: "telegram:11", at: Date.now() } });
    await expect(copyStore(source, target)).rejects.toThrow(/is not empty/);
  });

  test("a source that changes meanwhile fails the copy", async () => {
    const [source, target] = [await filled(await files()), await opened(memoryStore())];
    const copying = copyStore(
      source,
      target,
      () => void source.commit({ sessions: [{ key: "k1", patch: { label: "x" } }] }),
    );
    await expect(copying).rejects.toThrow(/changed while it was being copied/);
    expect(() => assertNoUnfinishedCopy(target)).toThrow(/has not finished/);
  });
});
