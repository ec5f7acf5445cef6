import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { archiveName, headerEntry } from "../../src/sessions/transcript.ts";
import { repairFileStore } from "../../src/store/files/repair.ts";
import type { Change } from "../../src/store/port.ts";
import { FakeDisk } from "./fake-disk.ts";
import { mangling } from "./mangle.ts";
import { dump, idsIn, openClawFolder, opened, OWN, rowsOf, said, SESSIONS, STATE, testHost } from "./support.ts";
import { seeded } from "./workload.ts";

const ROWS = `${SESSIONS}/sessions.json`;
const NOW = Date.UTC(2026, 4, 1);
const key = (name: string) => `agent:main:direct:${name}`;

function begin(name: string, sessionId = name, at = NOW): Change {
  return {
    sessions: [{ key: key(name), patch: { sessionId, updatedAt: at, label: name } }],
    transcripts: [{ name: `${sessionId}.jsonl`, append: [headerEntry(sessionId, key(name), at), said("hello")] }],
  };
}

function move(sessionId: string, from: string, to: string, at = NOW + 1000): Change {
  const timestamp = new Date(at).toISOString();
  const mark = { type: "custom", customType: "hawser.moved", id: "moved", timestamp, sessionKey: key(to) };
  return {
    sessions: [
      { key: key(from), remove: true, archives: [] },
      { key: key(to), patch: { sessionId, updatedAt: at } },
    ],
    transcripts: [{ name: `${sessionId}.jsonl`, append: [mark] }],
  };
}

/** `saved` reach a checkpoint. `journalled` follow, one batch each, and then the process is killed. */
async function diskAfter(saved: Change[], journalled: Change[] = []) {
  const disk = new FakeDisk();
  const store = await opened({ disk });
  for (const change of saved) await store.commit(change);
  await store.close();
  await store.open(testHost());
  for (const change of journalled) await store.commit(change);
  return disk.afterKill();
}

function edit(disk: FakeDisk, path: string, change: (text: string) => string) {
  disk.put(path, change(disk.get(path).toString()));
}

async function repaired(disk: FakeDisk) {
  const report = await repairFileStore({ stateDir: STATE, disk }, testHost());
  const store = await opened({ disk: disk.afterPowerLoss(seeded(1)) });
  const owners = Object.entries<any>(await rowsOf(store)).map(([name, row]) => [name.split(":")[3], row.sessionId]);
  return { report, store, owners: Object.fromEntries(owners) };
}

test("a sound or absent store is left alone", async () => {
  const disk = await diskAfter([begin("a")], [begin("b")]);
  disk.bytesWritten = 0;
  expect((await repaired(disk)).report).toMatchObject({ damage: [], sessions: 2 });
  expect(await repairFileStore({ stateDir: "/other", disk }, testHost())).toMatchObject({ damage: [], sessions: 0 });
  expect([disk.bytesWritten, disk.size("/other")]).toEqual([0, undefined]);
});

test("is refused while a gateway runs", async () => {
  const disk = new FakeDisk();
  await opened({ disk });
  await expect(repaired(disk)).rejects.toMatchObject({ code: "state-locked" });
});

test("rebuilds a missing sessions.json from the transcripts and the journal", async () => {
  const later = { sessions: [{ key: key("a"), patch: { modelOverride: "m" } }] };
  const disk = await diskAfter(
    [begin("a"), begin("b")],
    [later, begin("c"), { sessions: [{ key: key("b"), remove: true }] }],
  );
  disk.remove(ROWS);
  const { report, store, owners } = await repaired(disk);
  expect(owners).toEqual({ a: "a", c: "c" });
  expect(report).toMatchObject({ sessions: 2, rebuilt: [key("a")], unplaced: ["b.jsonl"], warnings: [] });
  expect(await store.row(key("a"))).toEqual({
    sessionId: "a",
    updatedAt: NOW,
    sessionStartedAt: NOW,
    lastInteractionAt: NOW,
    lastEntryId: "hello",
    modelOverride: "m",
  });
});

test("keeps the damaged file, and the rows that are whole in it", async () => {
  const { stateDir, sessions } = openClawFolder();
  const whole = readFileSync(join(sessions, "sessions.json"), "utf8");
  const cut = whole.slice(0, whole.indexOf("subject"));
  const kept = [];
  for (const text of [cut, `${cut}again`]) {
    writeFileSync(join(sessions, "sessions.json"), text);
    const report = await repairFileStore({ stateDir }, testHost());
    // OpenClaw's headers name no key.
    expect(report.unplaced).toEqual(["forum-topic-42.jsonl"]);
    kept.push(report.damage[0]!.keptAs!);
  }
  expect(kept.map((path) => readFileSync(path, "utf8"))).toEqual([cut, `${cut}again`]);
  const store = await opened({ stateDir, readOnly: true });
  expect(Object.entries(await rowsOf(store))).toEqual(Object.entries(JSON.parse(whole)).slice(0, 1));
  expect(await store.transcripts()).toHaveLength(3);
});

test("a moved session goes to its new key, not to the one in its header", async () => {
  const disk = await diskAfter([begin("a"), move("a", "a", "linked"), begin("a", "afresh", NOW + 2000)]);
  disk.put(ROWS, "");
  expect((await repaired(disk)).owners).toEqual({ linked: "a", a: "afresh" });
});

test("nobody gets a transcript whose mark of a move may be the damaged line", async () => {
  const disk = await diskAfter([begin("a"), move("a", "a", "linked")]);
  disk.put(ROWS, "");
  edit(disk, `${SESSIONS}/a.jsonl`, (text) => text.replace('"customType"', "\0"));
  expect(await repaired(disk)).toMatchObject({ report: { sessions: 0, unplaced: ["a.jsonl"] } });
});

test("nobody gets a transcript that may have followed its key's move unmarked", async () => {
  const resumed = { sessions: [{ key: key("linked"), patch: { sessionId: "earlier" } }] };
  const archived = { transcripts: [{ name: "a.jsonl", renameTo: archiveName("a.jsonl", "reset", NOW) }] };
  const disk = await diskAfter([begin("a", "earlier"), begin("a"), move("a", "a", "linked"), archived, resumed]);
  disk.put(ROWS, "");
  expect(await repaired(disk)).toMatchObject({ report: { sessions: 0, unplaced: ["earlier.jsonl"] } });
});

test("a salvaged row is dropped if its transcript names another key", async () => {
  const disk = await diskAfter([begin("a"), begin("b")]);
  edit(disk, ROWS, (text) => text.replace(key("a"), key("z")).slice(0, -2));
  expect((await repaired(disk)).owners).toEqual({ b: "b" });
});

test("of several transcripts for a key the newest continues, under its own file name", async () => {
  const topic = { transcripts: [{ name: "new.jsonl", renameTo: "new-topic-42.jsonl" }] };
  const disk = await diskAfter([begin("a", "new", NOW + 5), begin("a", "old"), topic]);
  disk.put(ROWS, "");
  const { report, store } = await repaired(disk);
  expect(await store.row(key("a"))).toMatchObject({ sessionId: "new", sessionFile: "new-topic-42.jsonl" });
  expect(report.unplaced).toEqual(["old.jsonl"]);
});

test("after a lost snapshot, earlier sessions are listed again and the operator is warned", async () => {
  const [reset, deleted] = [archiveName("one.jsonl", "reset", NOW + 1), archiveName("two.jsonl", "deleted", NOW + 1)];
  const transcripts = [
    { name: "one.jsonl", renameTo: reset },
    { name: "two.jsonl", renameTo: deleted },
  ];
  const disk = await diskAfter([begin("a", "one"), begin("a", "two"), begin("a"), { transcripts }], [begin("b")]);
  disk.put(`${OWN}/snapshot.log`, "junk");
  const { report, store, owners } = await repaired(disk);
  expect(owners).toEqual({ a: "a", b: "b" });
  expect(await store.archives(key("a"))).toEqual([
    { sessionId: "one", transcript: reset, startedAt: NOW, endedAt: NOW + 1, preview: "hello", settings: {} },
  ]);
  expect(report.warnings).toEqual([expect.stringContaining("pairings")]);
  expect(disk.get(report.damage[0]!.keptAs!).toString()).toBe("junk");
});

test("a damaged batch in the journal is passed over, and those after it are kept", async () => {
  const say = (id: string) => ({ transcripts: [{ name: "a.jsonl", append: [said(id)] }] });
  const disk = await diskAfter([begin("a")], [say("first"), say("spoiled"), say("last")]);
  edit(disk, `${OWN}/journal-000000000002.log`, (text) => text.replace("spoiled", "sp0iled"));
  await expect(opened({ disk })).rejects.toThrow("(3 to 3)");
  expect(await idsIn((await repaired(disk)).store, "a.jsonl")).toEqual(["a", "hello", "first", "last"]);
});

test("a repair cut short by a power loss can be run again", async () => {
  const disk = await diskAfter([begin("a"), begin("b")], [move("a", "a", "linked"), begin("c")]);
  edit(disk, ROWS, (text) => text.slice(0, -9));
  const [random, cuts] = [seeded(1), [] as FakeDisk[]];
  disk.before = () => cuts.push(disk.afterPowerLoss(random), disk.afterPowerLoss(random));
  const expected = await dump((await repaired(disk)).store);
  for (const cut of cuts) expect(await dump((await repaired(cut)).store)).toEqual(expected);
  expect(Object.keys(expected.rows)).toHaveLength(3);
});

test("however the files are mangled, the store opens afterwards and no key gets another's transcript", async () => {
  const saved = [...["a", "b", "c", "d"].map((name) => begin(name)), move("a", "a", "linked")];
  const original = await diskAfter(saved, [begin("e"), begin("a", "afresh", NOW + 2000), begin("f")]);
  const truth = { linked: "a", a: "afresh", b: "b", c: "c", d: "d", e: "e", f: "f" };
  const paths = fc.subarray([ROWS, `${OWN}/snapshot.log`, `${OWN}/journal-000000000006.log`], { minLength: 1 });
  const property = fc.asyncProperty(paths, mangling, async (chosen, mangle) => {
    const disk = original.afterKill();
    // The last byte makes sure that sessions.json no longer parses.
    for (const path of chosen) disk.put(path, Buffer.concat([mangle(disk.get(path)), Buffer.from("x")]));
    const { owners } = await repaired(disk);
    const real = Object.entries<string>(owners).filter(([, sessionId]) => Object.values(truth).includes(sessionId));
    expect(truth).toMatchObject(Object.fromEntries(real));
    expect(real.length).toBeGreaterThanOrEqual(3);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
