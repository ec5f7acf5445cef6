import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { removeOrphanFiles } from "../../src/store/orphan-files.ts";
import type { Store } from "../../src/store/port.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { FakeDisk } from "./fake-disk.ts";
import { opened, testHost, turn } from "./support.ts";
import { seeded } from "./workload.ts";

const picture = Buffer.from("the bytes of a picture");
const ARCHIVE = "a-topic-42.jsonl.reset.2026-05-01T00-00-00.000Z";

async function filesOf(store: Store, name: string) {
  const ids = await store.files!.ids(name);
  return Promise.all(ids.map(async (id) => Buffer.from((await store.files!.get(name, id))!)));
}

test.each([1, 2, 3])(
  "after a crash at any step, a transcript has its files and an erased one has none (seed %i)",
  async (seed) => {
    const [disk, random] = [new FakeDisk(), seeded(seed)];
    const store = await opened({ disk });
    const crashes: FakeDisk[] = [];
    disk.before = () => void crashes.push(disk.afterPowerLoss(random), disk.afterKill());
    await store.files!.put("a-topic-42.jsonl", "p", picture);
    await store.commit(turn("a-topic-42", "1"));
    await store.commit({ transcripts: [{ name: "a-topic-42.jsonl", renameTo: ARCHIVE }] });
    await store.commit({ transcripts: [{ name: ARCHIVE, renameTo: "a.jsonl" }] });
    await store.commit({ transcripts: [{ name: "a.jsonl", erase: true }] });
    const holdsPicture = (each: FakeDisk) => each.paths().some((path) => each.get(path).includes(picture));
    expect(holdsPicture(disk)).toBe(false);
    await store.close();

    const stages = new Set();
    for (const crash of crashes) {
      const next = await opened({ disk: crash });
      const [name] = await next.transcripts();
      const hasBegun = (await next.row("a-topic-42")) !== undefined;
      if (name) expect(await filesOf(next, name)).toEqual([picture]);
      else if (hasBegun) expect(holdsPicture(crash)).toBe(false);
      stages.add(name ?? hasBegun);
    }
    expect(stages).toEqual(new Set([false, "a-topic-42.jsonl", ARCHIVE, "a.jsonl", true]));
  },
);

test("no name leads out of the folder of files", async () => {
  const store = await opened({ disk: new FakeDisk() });
  for (const [name, id] of [
    ["../sessions", "x"],
    ["a.jsonl", "../../sessions/sessions.json"],
  ] as const) {
    await expect(store.files!.put(name, id, picture)).rejects.toMatchObject({ code: "bad-input" });
    expect(await store.files!.get(name, id)).toBeUndefined();
  }
});

test.each([
  ["memory", async () => memoryStore()],
  ["files", async () => fileStore({ stateDir: "/state", disk: new FakeDisk() })],
])("on %s, files whose transcript never begins go after a day", async (_, makeStore) => {
  const [store, clock] = [await makeStore(), new FakeClock()];
  await store.open(testHost());
  for (const name of ["late", "never"]) await store.files!.put(`${name}.jsonl`, "p", picture);
  const ownersAfter = async (ms: number) => {
    await clock.advance(ms);
    await removeOrphanFiles({ store, clock });
    return store.files!.owners();
  };
  expect([await ownersAfter(0), await ownersAfter(DAY - 1)].flat()).toHaveLength(4);
  await store.commit(turn("late", "1"));
  expect([await ownersAfter(1), await ownersAfter(DAY), store.recordTables()]).toEqual([
    ["late.jsonl"],
    ["late.jsonl"],
    [],
  ]);
});
