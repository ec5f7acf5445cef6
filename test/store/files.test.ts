import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { transcriptName } from "../../src/sessions/transcript.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { tempDir } from "../support/temp.ts";
import { dump, idsIn, openClawFolder, opened, rowsOf, said, testHost, turn } from "./support.ts";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const tree = (folder: string) => readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
const contentsOf = (folder: string) =>
  tree(folder).map((path) => [path, statSync(join(folder, path)).isFile() && read(folder, path)]);

describe("a folder from OpenClaw", () => {
  test("is left byte for byte as it was until something changes", async () => {
    const { stateDir, sessions } = openClawFolder();
    const before = contentsOf(sessions);
    const store = await opened({ stateDir });
    expect(store.location).toBe(join(sessions, "sessions.json"));
    expect(await store.transcripts()).toHaveLength(3);
    await store.commit({ once: { id: "m", at: 1 } });
    await store.close();
    expect(contentsOf(sessions)).toEqual(before);
  });

  test("continues after a move, keeping unknown fields and entries", async () => {
    const { stateDir, sessions } = openClawFolder();
    const rows = JSON.parse(read(sessions, "sessions.json"));
    const [dm, topic] = [read(sessions, "dm.jsonl"), read(sessions, "forum-topic-42.jsonl")];
    const store = await opened({ stateDir });
    for (const [key, row] of Object.entries<any>(await rowsOf(store))) {
      const transcripts = [{ name: transcriptName(row), append: [said("new")] }];
      await store.commit({ sessions: [{ key, patch: { updatedAt: 5 } }], transcripts });
      rows[key].updatedAt = 5;
    }
    expect(await idsIn(store, "forum-topic-42.jsonl")).toEqual(["forum", "b1", "new"]);
    await store.close();

    const line = `${JSON.stringify(said("new"))}\n`;
    expect(JSON.parse(read(sessions, "sessions.json"))).toEqual(rows);
    expect(read(sessions, "dm.jsonl")).toBe(dm + line);
    expect(read(sessions, "forum-topic-42.jsonl")).toBe(`${topic}\n${line}`);
  });

  test("a transcript with no final newline can be renamed and then continued", async () => {
    const store = await opened(openClawFolder());
    await store.commit({ transcripts: [{ name: "forum-topic-42.jsonl", renameTo: "forum.jsonl" }] });
    await store.commit(turn("forum", "new"));
    await store.close();
    expect(await idsIn(store, "forum.jsonl")).toEqual(["forum", "b1", "new"]);
  });

  test("reads the same with a byte-order mark and CRLF", async () => {
    const { stateDir, sessions } = openClawFolder();
    const clean = await dump(await opened({ stateDir, readOnly: true }));
    for (const name of tree(sessions)) {
      writeFileSync(join(sessions, name), `\ufeff${read(sessions, name).replaceAll("\n", "\r\n")}`);
    }
    expect(await dump(await opened({ stateDir, readOnly: true }))).toEqual(clean);
  });

  test.each(["", "\0\0\0\0", '{"agent:main:main": {"sess', "[]", "null", '{"k": 1}', undefined])(
    "with %j for sessions.json is refused and not overwritten",
    async (text) => {
      const { stateDir, sessions } = openClawFolder();
      if (text === undefined) rmSync(join(sessions, "sessions.json"));
      else writeFileSync(join(sessions, "sessions.json"), text);
      const before = contentsOf(sessions);
      for (const readOnly of [false, true, false]) {
        const store = fileStore({ stateDir, readOnly });
        await expect(store.open(testHost())).rejects.toMatchObject({
          code: "state-damaged",
          message: expect.stringContaining("hawser sessions repair"),
        });
        await store.close();
      }
      expect(contentsOf(sessions)).toEqual(before);
    },
  );
});

describe("the state folder", () => {
  test.skipIf(process.platform === "win32")("is private, and ignores itself if the store made it", async () => {
    const parent = tempDir();
    const stateDir = join(parent, "state");
    const store = await opened({ stateDir });
    await store.commit(turn("a", "1"));
    await store.close();
    expect(tree(parent).map((path) => `${(statSync(join(parent, path)).mode & 0o777).toString(8)} ${path}`)).toEqual([
      "700 state",
      "600 state/.gitignore",
      "700 state/agents",
      "700 state/agents/main",
      "700 state/agents/main/hawser",
      "600 state/agents/main/hawser/journal-000000000002.log",
      "600 state/agents/main/hawser/snapshot.log",
      "700 state/agents/main/sessions",
      "600 state/agents/main/sessions/a.jsonl",
      "600 state/agents/main/sessions/sessions.json",
    ]);
    expect(read(stateDir, ".gitignore")).toBe("*\n");
    await (await opened({ stateDir: parent })).close();
    expect(existsSync(join(parent, ".gitignore"))).toBe(false);
  });

  test("has one writer at a time", async () => {
    const stateDir = tempDir();
    const first = await opened({ stateDir });
    await expect(opened({ stateDir })).rejects.toMatchObject({ code: "state-locked" });
    await first.close();
    await (await opened({ stateDir })).close();
  });

  test("a reader sees the journal, and writes nothing", async () => {
    const stateDir = tempDir();
    expect(await rowsOf(await opened({ stateDir: join(stateDir, "none"), readOnly: true }))).toEqual({});
    expect(tree(stateDir)).toEqual([]);

    const writer = await opened({ stateDir });
    await writer.commit(turn("a", "1"));
    const before = contentsOf(stateDir);
    const reader = await opened({ stateDir, readOnly: true });
    expect(await dump(reader)).toEqual(await dump(writer));
    await expect(reader.commit(turn("a", "2"))).rejects.toThrow("reading only");
    await reader.close();
    expect(contentsOf(stateDir)).toEqual(before);
    await writer.close();
  });

  test.each([
    "../x.jsonl",
    "/x.jsonl",
    "..\\x",
    "..",
    "",
    "sessions.json",
    "Sessions.JSON.tmp",
    "a\0",
    "é".repeat(128),
  ])("no transcript can be named %j, and the commits beside it go through", async (name) => {
    const { stateDir, sessions } = openClawFolder();
    writeFileSync(join(sessions, "../x.jsonl"), `${JSON.stringify(said("outside"))}\n`);
    const store = await opened({ stateDir });
    const outcomes = [
      turn("a", "1"),
      { transcripts: [...turn("a", "refused").transcripts!, { name, append: [said("1")] }] },
      { transcripts: [{ name: "a.jsonl", renameTo: name }] },
      {
        transcripts: [
          { name, renameTo: "b.jsonl" },
          { name, erase: true as const },
        ],
      },
      turn("a", "2"),
    ].map((change) => store.commit(change).catch((error) => error.code));
    expect(await Promise.all(outcomes)).toEqual(["committed", "bad-input", "bad-input", "committed", "committed"]);
    expect([await idsIn(store, name), await idsIn(store, "b.jsonl")]).toEqual([[], []]);
    await store.close();
    expect(read(sessions, "a.jsonl")).toBe(`${JSON.stringify(said("1"))}\n${JSON.stringify(said("2"))}\n`);
    expect(read(sessions, "../x.jsonl")).toContain("outside");
  });

  test("an agent's id cannot lead out of it", () => {
    expect(() => fileStore({ stateDir: tempDir(), agentId: "../other" })).toThrow("plain file name");
  });
});

describe("while running", () => {
  test("transcripts catch up after a second, and sessions.json at a checkpoint", async () => {
    const [{ stateDir, sessions }, host] = [openClawFolder(), testHost()];
    const store = await opened({ stateDir }, host);
    expect(host.timers.size).toBe(0);
    await store.commit(turn("a", "1"));
    expect([...host.timers.values()]).toEqual([1000, 2000]);
    host.fire(1000);
    await vi.waitFor(() => expect(read(sessions, "a.jsonl")).toContain('"id":"1"'));
    expect(JSON.parse(read(store.location)).a).toBeUndefined();
    host.fire();
    await vi.waitFor(
      () => expect(JSON.parse(read(store.location)).a).toEqual(turn("a", "1").sessions![0]!.patch),
      20_000,
    );
    await store.close();
    expect(host.timers.size).toBe(0);
  });

  test("a large journal is trimmed without waiting for the timer", async () => {
    const stateDir = tempDir();
    const store = await opened({ stateDir });
    const change = { enqueue: [{ lane: "l", id: "i", body: "x".repeat(5_000_000) }] };
    for (let count = 0; count < 14; count++) await store.commit(change);
    await vi.waitFor(() => expect(tree(stateDir).join()).not.toContain("journal-000000000001"), 20_000);
    await store.close();
  });

  test("a transcript deleted by hand does not spoil later entries", async () => {
    const { stateDir, sessions } = openClawFolder();
    const store = await opened({ stateDir });
    await store.commit(turn("dm", "new"));
    rmSync(join(sessions, "dm.jsonl"));
    await store.close();
    expect(await idsIn(store, "dm.jsonl")).toEqual(["new"]);
  });
});
