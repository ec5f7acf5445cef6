import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { copyDatabase } from "../../src/backup/from-postgres.ts";
import { copyStore, UNFINISHED } from "../../src/store/copy.ts";
import { Folder } from "../../src/store/files/folder.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { FakeDisk } from "../store/fake-disk.ts";
import { dump, idsIn, opened as openedFolder, SESSIONS, STATE, testHost, turn } from "../store/support.ts";
import { newHome } from "../support/cli.ts";
import { filesIn, tempDir } from "../support/temp.ts";
import { oldDatabase, oldFolder } from "../upgrade/support.ts";
import { newDatabase, opened, serverUrl, sql } from "./support.ts";

describe.skipIf(!serverUrl)("store copy", () => {
  test("leaves a folder of 0.1.0 as it is, so that 0.1.0 can still open it", async () => {
    const [url, stateDir] = [await newDatabase(), oldFolder()];
    const before = filesIn(stateDir);
    await newHome({}).json("store", "copy", "--to", url, "--state-dir", stateDir);
    expect(filesIn(stateDir)).toEqual(before);
    const source = await openedFolder({ stateDir, readOnly: true });
    expect({ ...(await dump(await opened(postgresStore({ url })))), seen: 0 }).toEqual({
      ...(await dump(source)),
      seen: 0,
    });
  });

  test("leaves a database of 0.1.0 as it is, as do the commands that only read", async () => {
    const url = await oldDatabase();
    const home = newHome({ store: { url } });
    const schemas = () => sql(url, "select nspname, (select max(version) from hawser.migrations) from pg_namespace");
    const before = await schemas();
    const { from, to, ...counts } = await home.json("store", "copy", "--from", url);
    for (const command of ["status", "sessions"])
      expect(await home.run(command)).toMatchObject({ code: 1, stderr: expect.stringContaining("does not upgrade") });
    expect(await schemas()).toEqual(before);
    const [source, copy] = [await opened(postgresStore({ url })), await openedFolder({ stateDir: home.stateDir })];
    expect([from, to]).toEqual([source.location, copy.location]);
    expect(await dump(copy)).toEqual(await dump(source));
    expect(counts).toEqual(await copyStore(source, await opened(memoryStore())));
  });

  test("refuses a target of 0.1.0 without upgrading it", async () => {
    const [url, home] = [await oldDatabase(), newHome({})];
    const source = await openedFolder({ stateDir: home.stateDir });
    await source.commit(turn("a", "1"));
    await source.close();
    const result = await home.run("store", "copy", "--to", url);
    expect(await sql(url, "select max(version) from hawser.migrations")).toEqual([{ max: 1 }]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("does not upgrade") });
  });

  test("fails if the database changes meanwhile, and can then be made again", async () => {
    const [url, target] = [await newDatabase(), { stateDir: tempDir() }];
    const [source, to] = [await opened(postgresStore({ url })), await openedFolder(target)];
    await source.commit({ ...turn("a", "1"), once: { id: "nul\0", at: Date.now() } });
    await source.files!.put("a.jsonl", "video", new Uint8Array(600_000).fill(7));
    const claim = to.claim.bind(to);
    vi.spyOn(to, "claim").mockImplementationOnce((name) => source.commit(turn("a", "2")).then(() => claim(name)));
    await expect(copyDatabase(url, "main", to, new Folder(target))).rejects.toThrow("changed while");
    await copyDatabase(url, "main", to, new Folder(target));
    expect(await dump(to)).toEqual(await dump(source));
    expect((await to.files!.get("a.jsonl", "video"))?.length).toBe(600_000);
  });

  test("half a copy is not taken for a whole one, by a copy or a backup", async () => {
    const url = await newDatabase();
    const half = await opened(postgresStore({ url }));
    await half.commit({ ...turn("a", "1"), records: [{ ...UNFINISHED, value: "/elsewhere" }] });
    const home = newHome({ store: { url } });
    for (const command of [
      ["store", "copy", "--from", url],
      ["backup", join(home.dir, "backup")],
    ])
      expect(await home.run(...command)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("has not finished"),
      });
  });

  test("refuses a source that holds nothing, as a mistyped one does", async () => {
    const [url, home] = [await newDatabase(), newHome({})];
    const mistyped = join(home.dir, "mistyped");
    for (const way of ["--to", "--from"]) {
      expect(existsSync(mistyped)).toBe(false);
      const { code, stderr } = await home.run("store", "copy", way, url, "--state-dir", mistyped);
      expect([code, stderr]).toEqual([1, expect.stringContaining("holds no state")]);
    }
  });
});

test("a folder that is being copied keeps gateways out, and shows edits made by hand after a kill", async () => {
  const [disk, path] = [new FakeDisk(), `${SESSIONS}/a.jsonl`];
  const store = await openedFolder({ disk });
  for (const id of ["1", "2"]) await store.commit(turn("a", id));
  await store.purge!();
  await store.commit(turn("a", "3"));
  const killed = disk.afterKill();
  killed.put(path, killed.get(path).toString().replace('"content":"1"', '"content":"[removed]"'));

  const source = await openedFolder({ disk: killed, readOnly: "locked" });
  expect(await idsIn(source, "a.jsonl")).toEqual(["1", "2", "3"]);
  const gateway = fileStore({ stateDir: STATE, disk: killed });
  await expect(gateway.open(testHost())).rejects.toMatchObject({ code: "state-locked" });
  await source.close();
  await gateway.open(testHost());
});
