import { join } from "node:path";
import { Client } from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { backUpDatabase } from "../../src/backup/from-postgres.ts";
import { Folder } from "../../src/store/files/folder.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { newDatabase, opened as openedDatabase, serverUrl, sql } from "../postgres/support.ts";
import { idsIn, opened, said, turn } from "../store/support.ts";
import { newHome } from "../support/cli.ts";
import { range } from "../support/lists.ts";
import { tempDir } from "../support/temp.ts";

describe.skipIf(!serverUrl)("a backup from PostgreSQL", () => {
  test("leaves out a damaged entry, and what is left of an erased file", async () => {
    const url = await newDatabase();
    const store = await openedDatabase(postgresStore({ url }));
    await store.commit({ transcripts: [{ name: "a.jsonl", append: [said("kept"), said("damaged")] }] });
    await store.files!.put("erased.jsonl", "video", new Uint8Array(600_000));
    await sql(url, "update hawser.entries set entry = '{' where entry ~ 'damaged'");
    await sql(url, "delete from hawser.files where part = 0");
    const home = newHome({ store: { url } });
    const { path } = await home.json("backup", join(home.dir, "backup"));
    const backup = await opened({ stateDir: path, readOnly: true });
    expect([await idsIn(backup, "a.jsonl"), await backup.files!.owners()]).toEqual([["kept"], []]);
  });

  test("reads long entries a few at a time", async () => {
    const url = await newDatabase();
    const store = await openedDatabase(postgresStore({ url }));
    const ids = range(40).map(String);
    for (const id of ids)
      await store.commit({ transcripts: [{ name: "a.jsonl", append: [said(id, "x".repeat(1e6))] }] });
    const query = vi.spyOn(Client.prototype, "query");
    onTestFinished(() => query.mockRestore());
    const target = { stateDir: tempDir() };
    const backup = await opened(target);
    await backUpDatabase(url, "main", backup, new Folder(target));
    expect(await idsIn(backup, "a.jsonl")).toEqual(ids);
    await backup.close();
    expect(Math.max(...query.mock.settledResults.map(({ value }: any) => value?.rowCount ?? 0))).toBeLessThan(10);
  });

  test("commits a transcript at a time, not an entry", async () => {
    const url = await newDatabase();
    const [ids, names] = [range(100).map(String), ["a.jsonl", "b.jsonl"]];
    const transcripts = names.map((name) => ({ name, append: ids.map((id) => said(id)) }));
    await (await openedDatabase(postgresStore({ url }))).commit({ transcripts });
    const target = { stateDir: tempDir() };
    const backup = await opened(target);
    const commit = vi.spyOn(backup, "commit");
    await backUpDatabase(url, "main", backup, new Folder(target));
    for (const name of names) expect(await idsIn(backup, name)).toEqual(ids);
    expect(commit.mock.calls.filter(([change]) => change.transcripts)).toHaveLength(2);
    await backup.close();
  });

  test("fails if the database holds nothing of the config's agent", async () => {
    const url = await newDatabase();
    await (await openedDatabase(postgresStore({ url, agentId: "shop" }))).commit(turn("a", "1"));
    const home = newHome({ store: { url } });
    const { code, stderr } = await home.run("backup", join(home.dir, "backup"));
    expect([code, stderr]).toEqual([1, expect.stringContaining('holds nothing of the agent "main"')]);
  });
});
