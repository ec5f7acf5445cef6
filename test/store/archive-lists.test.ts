import fc from "fast-check";
import { expect, test } from "vitest";
import { archiveName, headerEntry } from "../../src/sessions/transcript.ts";
import { repairFileStore } from "../../src/store/files/repair.ts";
import type { Change } from "../../src/store/port.ts";
import { FakeDisk } from "./fake-disk.ts";
import { mangling } from "./mangle.ts";
import { dump, opened, OWN, said, STATE, testHost, turn } from "./support.ts";
import { seeded } from "./workload.ts";

const NOW = Date.UTC(2026, 4, 1);

const archive = (sessionId: string) => ({
  sessionId,
  transcript: archiveName(`${sessionId}.jsonl`, "reset", NOW),
  startedAt: NOW,
  endedAt: NOW,
  preview: `words of ${sessionId}`,
  settings: {},
});

/** A row, and one earlier session with its transcript. */
function person(key: string): Change {
  const earlier = archive(`${key}-old`);
  const append = [headerEntry(earlier.sessionId, key, NOW), said("1", earlier.preview)];
  return {
    sessions: [{ key, patch: { sessionId: key, updatedAt: 1 }, archives: [earlier] }],
    transcripts: [{ name: earlier.transcript, append }],
  };
}

async function diskAfter(...changes: Change[]) {
  const disk = new FakeDisk();
  const store = await opened({ disk });
  for (const change of changes) await store.commit(change);
  await store.close();
  return disk;
}

const listsWith = (disk: FakeDisk, text: string) =>
  disk.paths().filter((path) => path.startsWith(`${OWN}/earlier/`) && disk.get(path).includes(text));
const repair = (disk: FakeDisk) => repairFileStore({ stateDir: STATE, disk }, testHost());

test("a start, a turn and its checkpoint move the same bytes, however long the lists are", async () => {
  async function bytesWith(length: number) {
    const archives = Array.from({ length }, (_, index) => archive(`s${index}`));
    const disk = await diskAfter({ sessions: Array.from({ length: 30 }, (_, n) => ({ key: `k${n}`, archives })) });
    disk.bytesRead = disk.bytesWritten = 0;
    const store = await opened({ disk });
    await store.commit(turn("k0", "1"));
    await store.commit({ sessions: [{ key: "k1", archives: [archive("new")] }] });
    await store.close();
    return [disk.bytesRead, disk.bytesWritten];
  }
  expect(await bytesWith(500)).toEqual(await bytesWith(1));
});

test("a list that changes while a checkpoint writes it is written again by the next", async () => {
  const disk = await diskAfter();
  const store = await opened({ disk });
  await store.commit(person("a"));
  const replace = disk.replace.bind(disk);
  disk.replace = async (from, to) => {
    if (to.includes("earlier")) await store.commit({ sessions: [{ key: "a", archives: [archive("newer")] }] });
    return replace(from, to);
  };
  await store.purge!();
  disk.replace = replace;
  expect([listsWith(disk, "a-old").length, await store.archives("a")]).toEqual([1, [archive("newer")]]);
  await store.close();
  expect(await (await opened({ disk })).archives("a")).toEqual([archive("newer")]);
});

test("a purge leaves nothing of a removed list, whenever an earlier checkpoint was cut short", async () => {
  const [disk, random, cuts] = [await diskAfter(), seeded(1), [] as FakeDisk[]];
  const first = await opened({ disk });
  await first.commit({ sessions: [{ key: "a", archives: [archive("secret")] }] });
  disk.before = () => cuts.push(disk.afterKill(), disk.afterPowerLoss(random));
  await first.close();
  expect(cuts.some((cut) => listsWith(cut, "secret").some((path) => path.endsWith(".tmp")))).toBe(true);
  for (const cut of cuts) {
    const store = await opened({ disk: cut });
    await store.commit({ sessions: [{ key: "a", archives: [] }] });
    await store.purge!();
    const after = cut.afterPowerLoss(random);
    expect(after.paths().filter((path) => after.get(path).includes("secret"))).toEqual([]);
  }
});

test("a reader without the lock does not take a list that was removed under it for damage", async () => {
  const disk = await diskAfter(person("a"));
  const [reader, writer] = [await opened({ disk, readOnly: true }), await opened({ disk })];
  await writer.commit({ sessions: [{ key: "a", archives: [] }] });
  await writer.purge!();
  expect(await reader.archives("a")).toEqual([]);
});

test("a mangled list is never taken for another one, and a repair rebuilds it alone", async () => {
  const original = await diskAfter(person("a"), person("b"));
  const whole = await dump(await opened({ disk: original, readOnly: true }));
  const [path] = listsWith(original, "a-old") as [string];
  const spoilers = fc.oneof(
    mangling.map((mangle) => (disk: FakeDisk) => disk.put(path, mangle(disk.get(path)))),
    fc.constant((disk: FakeDisk) => disk.remove(path)),
    fc.constant((disk: FakeDisk) => disk.put(path, disk.get(listsWith(disk, "b-old")[0]!))),
  );
  let refusals = 0;
  const property = fc.asyncProperty(spoilers, async (spoil) => {
    const disk = original.afterKill();
    spoil(disk);
    const store = await opened({ disk, readOnly: "locked" });
    const found = await store.archives("a").catch((error) => error.code);
    expect(["state-damaged", whole.archives.a]).toContainEqual(found);
    expect(await store.archives("b")).toEqual(whole.archives.b);
    await store.close();
    const { damage, warnings } = await repair(disk);
    expect([damage.map((each) => each.path), warnings]).toEqual([found === "state-damaged" ? [path] : [], []]);
    expect(await dump(await opened({ disk }))).toEqual(whole);
    refusals += damage.length;
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
  expect(refusals).toBeGreaterThan(50);
});

test("after a lost snapshot a repair keeps the sound lists as they are, and can be cut short", async () => {
  const named = [{ ...archive("b-old"), label: "A title that no transcript holds" }];
  const disk = await diskAfter(person("a"), person("b"), { sessions: [{ key: "b", archives: named }] });
  const whole = await dump(await opened({ disk, readOnly: true }));
  for (const path of [`${OWN}/snapshot.log`, ...listsWith(disk, "a-old")]) disk.put(path, "junk");
  const [random, cuts] = [seeded(1), [] as FakeDisk[]];
  disk.before = () => cuts.push(disk.afterKill(), disk.afterPowerLoss(random));
  await repair(disk);
  for (const cut of [...cuts, disk.afterPowerLoss(random)]) {
    await repair(cut);
    expect(await dump(await opened({ disk: cut }))).toEqual(whole);
  }
});

test("a damaged list is kept and repaired, wherever the power fails while a new one replaces it", async () => {
  const disk = await diskAfter(person("a"));
  disk.put(listsWith(disk, "a-old")[0]!, "what is left");
  const store = await opened({ disk });
  const [random, cuts] = [seeded(1), [] as FakeDisk[]];
  disk.before = () => cuts.push(disk.afterKill(), disk.afterPowerLoss(random));
  expect(await Promise.all([store.archives("a"), store.archives("a")])).toEqual([[], []]);
  await store.commit({ sessions: [{ key: "a", archives: [archive("newer")] }] });
  await store.close();
  for (const cut of [...cuts, disk.afterPowerLoss(random)]) {
    const { damage } = await repair(cut);
    expect(damage.map(({ keptAs }) => cut.get(keptAs!).toString())).toEqual(["what is left"]);
    expect(await (await opened({ disk: cut })).archives("a")).toContainEqual(archive("a-old"));
  }
});

test("a repair reports a session of a lost list that does not say whose it is", async () => {
  const imported = archive("imported");
  const header = { ...headerEntry("imported", "a", NOW), sessionKey: undefined };
  const disk = await diskAfter(person("a"), {
    sessions: [{ key: "a", archives: [archive("a-old"), imported] }],
    transcripts: [{ name: imported.transcript, append: [header, said("1")] }],
  });
  disk.remove(listsWith(disk, "a-old")[0]!);
  expect((await repair(disk)).unplaced).toEqual([imported.transcript]);
});
