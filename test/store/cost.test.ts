import { expect, onTestFinished, test, vi } from "vitest";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeDisk } from "./fake-disk.ts";
import { opened, said, SESSIONS, testHost, turn } from "./support.ts";
import { turns } from "./workload.ts";

function diskWith(sessions: number, entries: number) {
  const disk = new FakeDisk();
  const rows = Array.from({ length: sessions }, (_, index) => [`k${index}`, { sessionId: `k${index}`, updatedAt: 1 }]);
  disk.put(`${SESSIONS}/sessions.json`, JSON.stringify(Object.fromEntries(rows)));
  disk.put(`${SESSIONS}/k0.jsonl`, `${JSON.stringify(said("old"))}\n`.repeat(entries));
  return disk;
}

async function bytesForTurns(disk: FakeDisk) {
  const host = testHost();
  const store = await opened({ disk }, host);
  disk.bytesRead = disk.bytesWritten = 0;
  for (let count = 0; count < 20; count++) await store.commit(turn("k0", "new"));
  await store.commit({ transcripts: [{ name: "k0.jsonl", renameTo: "k0.jsonl.reset.1" }] });
  host.fire(1000);
  await turns(5);
  expect(disk.paths()).toContain(`${SESSIONS}/k0.jsonl.reset.1`);
  return disk.bytesRead + disk.bytesWritten;
}

test("the bytes that a commit moves do not grow with the sessions or the transcript", async () => {
  const [small, large] = [await bytesForTurns(diskWith(1, 1)), await bytesForTurns(diskWith(20_000, 20_000))];
  // Offsets have more digits.
  expect(large).toBeLessThan(small * 1.1);
});

test("the newest entries come without reading the rest", async () => {
  const disk = diskWith(1, 50_000);
  const store = await opened({ disk });
  disk.bytesRead = 0;
  let count = 0;
  for await (const _ of store.entries("k0.jsonl", "newest-first")) if (++count === 100) break;
  expect([count, disk.bytesRead]).toEqual([100, 64 * 1024]);
});

test("concurrent commits share their syncs", async () => {
  const disk = new FakeDisk();
  const store = await opened({ disk });
  let syncs = 0;
  disk.before = (call) => (syncs += Number(call === "sync"));
  const atMost = [{ lane: "l", items: 500 }];
  await Promise.all(
    Array.from({ length: 500 }, (_, id) => store.commit({ atMost, enqueue: [{ lane: "l", id: `${id}`, body: 1 }] })),
  );
  expect(syncs).toBeLessThanOrEqual(2);
});

test("commits go on during a checkpoint, which saves the moment at which it began", async () => {
  const [disk, host] = [diskWith(50_000, 1), testHost()];
  const store = await opened({ disk }, host);
  await store.commit(turn("k49999", "before"));
  host.fire();
  while (!disk.paths().includes(`${SESSIONS}/sessions.json.tmp`)) await turns(1);
  await store.commit(turn("k49999", "during"));
  expect(disk.paths()).toContain(`${SESSIONS}/sessions.json.tmp`);
  while (disk.paths().includes(`${SESSIONS}/sessions.json.tmp`)) await turns(1);
  expect(JSON.parse(disk.get(store.location).toString()).k49999.lastEntryId).toBe("before");
});

test.for([
  { sessions: 1, text: 10, isPutOff: false },
  { sessions: 6000, text: 10, isPutOff: true },
  { sessions: 6000, text: 100_000, isPutOff: false },
])("only a large store with few changes puts its checkpoint off, to ten minutes: %o", async (each) => {
  const [disk, host] = [diskWith(each.sessions, 1), testHost()];
  // A checkpoint that seemed slow would lengthen the wait too.
  const stopwatch = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => stopwatch.mockRestore());
  const store = await opened({ disk }, host);
  await store.commit(turn("k0", "first"));
  await store.purge!();
  await store.commit({ ...turn("k0", "second"), enqueue: [{ lane: "l", id: "1", body: "x".repeat(each.text) }] });
  host.fire(1000);
  let waited = 0;
  for (; host.timers.size > 0; host.fire()) waited += Math.max(...host.timers.values());
  while (!disk.get(store.location).includes("second")) await turns(1);
  expect(waited).toBe(each.isPutOff ? 600_000 : 2000);
});

test("the identities remembered are bounded, and include the last 50,000 of each source", async () => {
  const store = memoryStore();
  await store.open(testHost());
  await store.commit({ once: { id: "hook:key", at: 1 } });
  for (let id = 0; id <= 150_000; id++) void store.commit({ once: { id: `${id}`, at: 1 } });
  expect((await store.seen()).length).toBeLessThanOrEqual(100_000);
  expect(await store.commit({ once: { id: "100001", at: 2 } })).toBe("duplicate");
  expect(await store.commit({ once: { id: "hook:key", at: 2 } })).toBe("duplicate");
});
