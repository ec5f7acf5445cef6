import { deepStrictEqual as same, ok } from "node:assert";
import { expect, test } from "vitest";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import type { Change, Store } from "../../src/store/port.ts";
import { errno, FakeDisk, type Random } from "./fake-disk.ts";
import { dump, opened, testHost } from "./support.ts";
import { randomChanges, seeded, statesAlong, turns } from "./workload.ts";

const SEEDS = Array.from({ length: Number(process.env.STORE_SEEDS ?? 6) }, (_, seed) => seed + 1);
const stateDir = "/state";

/** Commits in overlapping bursts, while flushes and checkpoints go on. */
async function play(
  store: Store,
  host: ReturnType<typeof testHost>,
  random: Random,
  commits: (() => Promise<unknown>)[],
) {
  const under = [];
  for (const commit of commits) {
    under.push(commit());
    if (random() < 0.6) await turns(Math.floor(random() * 6));
    if (random() < 0.4) host.fire(random() < 0.5 ? 1000 : Infinity);
  }
  await Promise.all(under);
  const shown = await dump(store);
  await store.close();
  return shown;
}

async function readOnly(disk: FakeDisk) {
  const reader = fileStore({ stateDir, disk, readOnly: true });
  await reader.open(testHost());
  return dump(reader);
}

/** Opens and closes the store, which must leave the files whole and tidy. Returns what it showed. */
async function recover(disk: FakeDisk, random: Random) {
  const host = testHost();
  const store = fileStore({ stateDir, disk });
  await store.open(host);
  const shown = await dump(store);
  await store.close();
  same([host.logged, disk.openFiles], [[], 0]);
  same(
    disk.paths().filter((path) => path.startsWith("/state/agents") && path.endsWith(".tmp")),
    [],
  );

  const settled = disk.afterPowerLoss(random);
  same(JSON.parse(settled.get(store.location).toString()), shown.rows);
  for (const [name, entries] of Object.entries<unknown[]>(shown.transcripts)) {
    const text = settled.get(`/state/agents/main/sessions/${name}`).toString();
    same(text, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  }
  same(await readOnly(settled), shown);
  return shown;
}

test.each(SEEDS.filter((seed) => seed % 3 === 1))(
  "a power cut or a kill at any step keeps every acknowledged commit (seed %i)",
  async (seed) => {
    const random = seeded(seed);
    const changes = randomChanges(random, 50);
    const states = await statesAlong(changes);
    const [disk, host] = [new FakeDisk(), testHost()];
    const crashes: { disk: FakeDisk; acknowledged: number }[] = [];
    let acknowledged = 0;
    disk.before = () => {
      crashes.push({ disk: disk.afterPowerLoss(random), acknowledged });
      if (random() < 0.3) crashes.push({ disk: disk.afterKill(), acknowledged });
    };
    const store = fileStore({ stateDir, disk });
    await store.open(host);
    const commits = changes.map((change) => () => store.commit(change).then(() => acknowledged++));
    expect(await play(store, host, random, commits)).toEqual(states.at(-1));

    for (const crash of crashes) {
      const seenOffline = await readOnly(crash.disk);
      const survived = Object.keys(seenOffline.seen).length;
      ok(survived >= crash.acknowledged, "an acknowledged commit was lost");
      same(seenOffline, states[survived]);

      // The power may fail again at any step of the recovery.
      const again: FakeDisk[] = [];
      crash.disk.before = () => void again.push(crash.disk.afterPowerLoss(random));
      same(await recover(crash.disk, random), states[survived]);
      for (const twice of again) {
        const shown = await (random() < 0.1 ? recover(twice, random) : readOnly(twice));
        const count = Object.keys(shown.seen).length;
        ok(count >= crash.acknowledged, "an acknowledged commit was lost in recovery");
        same(shown, states[count]);
      }
    }
    expect(crashes.length).toBeGreaterThan(100);
  },
);

test.each(SEEDS)("work goes on after crash upon crash (seed %i)", async (seed) => {
  const random = seeded(seed);
  const changes = randomChanges(random, 150);
  const states = await statesAlong(changes);
  let [disk, acknowledged] = [new FakeDisk(), 0];
  while (acknowledged < changes.length) {
    const [live, host] = [disk, testHost()];
    const store = fileStore({ stateDir, disk: live });
    await store.open(host);
    const shown = await dump(store);
    let done = Object.keys(shown.seen).length;
    ok(done >= acknowledged, "a commit that was acknowledged or seen was lost");
    same(shown, states[done]);

    let steps = Math.floor(random() * 40);
    const crash = () =>
      ([disk, acknowledged] = [random() < 0.5 ? live.afterKill() : live.afterPowerLoss(random), done]);
    live.before = () => steps-- === 0 && crash();
    const commits = changes.slice(done, done + 12).map((change) => () => store.commit(change).then(() => done++));
    await play(store, host, random, commits);
    if (steps >= 0) crash();
  }
  expect(await recover(disk, random)).toEqual(states.at(-1));
});

test.each(SEEDS)("whichever call to the disk fails, exactly the acknowledged commits stay (seed %i)", async (seed) => {
  let rejections = 0;
  for (let failAt = 0, reached = true; reached; failAt++) {
    const random = seeded(seed);
    const [disk, host] = [new FakeDisk(), testHost()];
    const store = fileStore({ stateDir, disk });
    await store.open(host);
    let step = 0;
    disk.before = () => {
      if (step++ === failAt) throw errno("EIO");
    };
    const stored: Change[] = [];
    const commits = randomChanges(random, 25).map((change) => async () => {
      const outcome = await store.commit(change).catch((error) => error.code);
      if (outcome === "committed") stored.push(change);
      else {
        same(outcome, "store-failed");
        rejections++;
      }
    });
    const shown = await play(store, host, random, commits);
    reached = step > failAt;
    disk.before = () => {};
    same(shown, (await statesAlong(stored)).at(-1));
    same([disk.openFiles, disk.paths().filter((path) => path.endsWith(".tmp"))], [0, []]);
    same(await recover(disk.afterPowerLoss(random), random), shown);
  }
  expect(rejections).toBeGreaterThan(0);
});

test.each(SEEDS)("commits that share a batch end as they would one by one (seed %i)", async (seed) => {
  const random = seeded(seed);
  const changes = randomChanges(random, 600, { guards: true });
  const [model, store, host] = [memoryStore(), fileStore({ stateDir, disk: new FakeDisk() }), testHost()];
  await Promise.all([model.open(host), store.open(host)]);
  const outcomes = new Set();
  const commits = changes.map((change) => async () => {
    const [expected, outcome] = await Promise.all([model.commit(change), store.commit(change)]);
    same(outcome, expected);
    outcomes.add(outcome);
  });
  expect(await play(store, host, random, commits)).toEqual(await dump(model));
  expect(outcomes).toEqual(new Set(["committed", "duplicate", "full", "conflict"]));
});

test.each(SEEDS)("reads are right at every moment of flushes and checkpoints (seed %i)", async (seed) => {
  const random = seeded(seed);
  const changes = randomChanges(random, 300);
  const [states, host] = [await statesAlong(changes), testHost()];
  const store = fileStore({ stateDir, disk: new FakeDisk() });
  await store.open(host);
  for (const [index, change] of changes.entries()) {
    await store.commit(change);
    if (random() < 0.5) host.fire(random() < 0.5 ? 1000 : Infinity);
    same(await dump(store), states[index + 1]);
  }
  await store.close();
});

test("a line that a kill tore does not come back beside one that a power cut tears", async () => {
  const first = new FakeDisk();
  const killed = await opened({ disk: first });
  let disk!: FakeDisk;
  first.before = () => (disk ??= first.afterKill());
  await killed.commit({ records: [{ table: "t", id: "long", value: "x".repeat(500) }] });

  const store = await opened({ disk });
  const [random, cuts] = [seeded(1), [] as FakeDisk[]];
  disk.before = () => cuts.push(...Array.from({ length: 100 }, () => disk.afterPowerLoss(random)));
  await store.commit({ records: [{ table: "t", id: "short", value: 1 }] });
  for (const cut of cuts) expect([{}, { t: { short: 1 } }]).toContainEqual((await readOnly(cut)).records);
});
