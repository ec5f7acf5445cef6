import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { archiveName } from "../../src/sessions/transcript.ts";
import { fileStore } from "../../src/store/files/index.ts";
import type { Store } from "../../src/store/port.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { newDatabase, serverUrl, sql } from "../postgres/support.ts";
import { dump, idsIn, opened, rowsOf, said, testHost } from "../store/support.ts";
import { oldDatabase, oldFolder } from "../upgrade/support.ts";
import { homeWithBot, newHome } from "../support/cli.ts";

const bytesOf = (id: string) => Buffer.from(`picture ${id}`);

/** Every third turn empties the list of earlier sessions. */
const listAfter = (turn: number) =>
  turn % 3 === 2 ? [] : [{ sessionId: "s", transcript: "s.jsonl", startedAt: 0, endedAt: turn, settings: {} }];

/** One person's turns. Each changes every kind of state in one commit, so a backup shows all of a turn or none. */
async function takeTurn(store: Store, key: string, turn: number) {
  const [session, id] = [`${key}-${Math.floor(turn / 4)}`, String(turn)];
  const ended = `${key}-${turn / 4 - 1}.jsonl`;
  const rollsOver = turn > 0 && turn % 4 === 0;
  await store.files!.put(`${session}.jsonl`, id, bytesOf(id));
  await store.commit({
    once: { id: `${key} ${id}`, at: Date.now() },
    sessions: [{ key, patch: { sessionId: session, updatedAt: 1, lastEntryId: id }, archives: listAfter(turn) }],
    transcripts: [
      ...(rollsOver && turn % 8 === 0 ? [{ name: ended, erase: true as const }] : []),
      ...(rollsOver && turn % 8 !== 0 ? [{ name: ended, renameTo: archiveName(ended, "reset", 0) }] : []),
      { name: `${session}.jsonl`, append: [said(id, "nul \0, half \ud800, \ufdd0 and 你好")] },
    ],
    enqueue: [{ lane: key, id: "latest", body: { turn } }],
    records: [{ table: `table of ${key}`, id: "latest", value: turn }],
  });
}

async function expectWholeTurns(backup: Store, atLeast: Record<string, number>) {
  const [rows, seen] = [await rowsOf(backup), new Set((await backup.seen()).map(({ id }) => id))];
  const expectedNames: string[] = [];
  for (const [key, fewest] of Object.entries(atLeast)) {
    const last = Number(rows[key]!.lastEntryId);
    expect(last).toBeGreaterThanOrEqual(fewest);
    expect(backup.records(`table of ${key}`).get("latest")).toBe(last);
    expect(await backup.archives(key)).toEqual(listAfter(last));
    expect((await backup.queue(key))[0]!.body).toEqual({ turn: last });
    expect([seen.has(`${key} ${last}`), seen.has(`${key} ${last + 1}`)]).toEqual([true, false]);
    for (let first = 0; first <= last; first += 4) {
      const [live, isLive] = [`${key}-${first / 4}.jsonl`, first + 4 > last];
      if (!isLive && first % 8 !== 0) {
        expect(await backup.files!.ids(live)).toEqual([]);
        continue;
      }
      const name = isLive ? live : archiveName(live, "reset", 0);
      const ids = [0, 1, 2, 3].filter((n) => first + n <= last).map((n) => String(first + n));
      expect(await idsIn(backup, name)).toEqual(ids);
      for (const id of ids) expect(await backup.files!.get(name, id)).toEqual(bytesOf(id));
      expectedNames.push(name);
    }
  }
  expect((await backup.transcripts()).sort()).toEqual(expectedNames.sort());
}

describe.for(["files", "PostgreSQL"])("a backup from %s", (kind) => {
  const it = test.runIf(kind === "files" || serverUrl);
  const storeKeys = async () => (kind === "files" ? {} : { store: { url: await newDatabase() } });

  async function homeWithStore() {
    const config = await storeKeys();
    const home = newHome(config);
    const store = config.store ? postgresStore(config.store) : fileStore({ stateDir: home.stateDir });
    await store.open(testHost());
    onTestFinished(() => store.close());
    return { home, store };
  }

  it("equals a store at rest, and brings the config and the workspace", async () => {
    const { home, store } = await homeWithStore();
    for (let turn = 0; turn < 11; turn++) await takeTurn(store, "ana", turn);
    const archive = { sessionId: "a", transcript: "a.jsonl", startedAt: 1, endedAt: 2, settings: {} };
    await store.commit({
      sessions: [{ key: "odd \0 key", archives: [archive] }],
      records: [{ table: "table of ana", id: "removed", value: 1 }],
    });
    await store.commit({ records: [{ table: "table of ana", id: "removed", value: null }] });
    await store.purge?.();
    await takeTurn(store, "bea", 0);
    const large = Buffer.alloc(1_300_000, "large");
    await store.files!.put("not-begun.jsonl", "large", large);
    mkdirSync(join(home.stateDir, "workspace"));
    writeFileSync(join(home.stateDir, "workspace/SOUL.md"), "Be kind.");

    const path = join(home.dir, "backups/monday");
    expect(await home.json("backup", path)).toEqual({
      path,
      agents: ["main"],
      alsoCopied: ["hawser.json5", "workspace"],
    });
    expect(readdirSync(path).sort()).toEqual(["agents", "hawser.json5", "workspace"]);
    expect(statSync(path).mode & 0o077).toBe(0);
    expect(readFileSync(join(path, "workspace/SOUL.md"), "utf8")).toBe("Be kind.");
    const backup = await opened({ stateDir: path });
    expect(await dump(backup)).toEqual(await dump(store));
    expect(large.equals((await backup.files!.get("not-begun.jsonl", "large"))!)).toBe(true);
    await backup.close();
  });

  it("that 0.1.0 wrote is whole, and upgrades nothing", async () => {
    const url = kind === "files" ? undefined : await oldDatabase();
    const home = newHome({ store: { url } });
    const stateDir = url ? home.stateDir : oldFolder();
    const { path } = await home.json("backup", join(home.dir, "backup"), "--state-dir", stateDir);
    if (url) expect(await sql(url, "select version from hawser.migrations")).toEqual([{ version: 1 }]);
    const source = url ? postgresStore({ url }) : fileStore({ stateDir });
    await source.open(testHost());
    onTestFinished(() => source.close());
    const copied = await dump(await opened({ stateDir: path, readOnly: true }));
    expect(Object.keys(copied.queues).length).toBeGreaterThan(0);
    expect(copied).toEqual(await dump(source));
  });

  it("shows one moment, through resets, erasures and checkpoints", async () => {
    const { home, store } = await homeWithStore();
    const done: Record<string, number> = {};
    const load = { isOn: true };
    const keys = Array.from({ length: 8 }, (_, index) => `user${index}`);
    for (const key of keys) await takeTurn(store, key, (done[key] = 0));
    const people = keys.map(async (key) => {
      for (; load.isOn && done[key]! < 400; done[key]!++) {
        await takeTurn(store, key, done[key]! + 1);
        if (key === "user0") await store.purge?.();
      }
    });
    const taken = [];
    for (const name of ["a", "b", "c"])
      taken.push({ atLeast: { ...done }, ...(await home.json("backup", join(home.dir, name))) });
    load.isOn = false;
    await Promise.all(people);
    for (const { path, atLeast } of taken)
      await expectWholeTurns(await opened({ stateDir: path, readOnly: true }), atLeast);
    expect(taken[2].atLeast.user1).toBeGreaterThan(0);
  });

  it("of a busy gateway starts, and continues every answered conversation", async () => {
    const home = await homeWithBot(undefined, await storeKeys());
    const gateway = await home.start();
    const answered = new Map([1, 2, 3].map((user) => [user, [] as string[]]));
    const load = { isOn: true };
    const talk = async (user: number, tags: string[]) => {
      const tag = `m${user}x${tags.length}z`;
      await home.turn(user, tag);
      tags.push(tag);
    };
    for (const [user, tags] of answered) await talk(user, tags);
    const people = [...answered].map(async ([user, tags]) => {
      while (load.isOn) await talk(user, tags);
    });
    const path = join(home.dir, "backup");
    await home.json("backup", join(home.dir, "first"));
    const before = structuredClone(answered);
    await home.json("backup", path);
    load.isOn = false;
    await Promise.all(people);
    await gateway.stop();

    home.configure({ ...home.config, store: {} });
    home.env.HAWSER_STATE_DIR = path;
    await home.start();
    for (const [user, tags] of before) {
      await home.turn(user, `m${user}after`);
      const { stdout } = await home.run("sessions", "export", `telegram:direct:${user}`);
      for (const tag of [...tags, `m${user}after`]) expect(stdout).toContain(`re: ${tag}`);
    }
  });
});

test("a backup overwrites nothing, and never passes for one of a folder with no state", async () => {
  const home = newHome({});
  const refusal = async (path: string) => (await home.run("backup", path)).stderr;
  expect(await refusal(join(home.dir, "new"))).toContain("holds no state");
  home.seed({ main: {} });
  const before = home.snapshot();
  expect(await refusal(home.dir)).toContain("is not empty");
  expect(await refusal(home.configPath)).toContain("is a file");
  expect(await refusal(join(home.sessionsDir, "copy"))).toContain("is being copied");
  expect(home.snapshot()).toEqual(before);

  writeFileSync(join(home.sessionsDir, "sessions.json"), "{ broken");
  expect(await refusal(join(home.dir, "new"))).toContain("sessions repair");
  expect(readdirSync(join(home.dir, "new"))).toEqual([]);
});

test("only its owner can read a backup, also in a folder that anyone may open", async () => {
  const home = newHome({});
  home.seed({ main: {} });
  chmodSync(home.configPath, 0o644);
  const path = join(home.dir, "volume");
  for (const folder of [path, join(home.stateDir, "workspace")]) mkdirSync(folder, { mode: 0o755 });
  await home.json("backup", path);
  const modes = readdirSync(path).map((name) => [name, statSync(join(path, name)).mode & 0o777]);
  expect(Object.fromEntries(modes)).toEqual({ agents: 0o700, "hawser.json5": 0o600, workspace: 0o700 });
});
