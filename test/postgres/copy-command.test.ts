import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fileStore } from "../../src/store/files/index.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { FakeDisk } from "../store/fake-disk.ts";
import { dump, idsIn, opened as openedFolder, SESSIONS, STATE, testHost, turn } from "../store/support.ts";
import { newHome } from "../support/cli.ts";
import { oldFolder } from "../upgrade/support.ts";
import { newDatabase, opened, serverUrl } from "./support.ts";

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "utf8")]);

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
