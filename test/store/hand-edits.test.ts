import { describe, expect, test } from "vitest";
import { backUpFolder } from "../../src/backup/from-files.ts";
import { Folder } from "../../src/store/files/folder.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { lastPrompt, startChat } from "../support/dialogue.ts";
import { newDatabase, serverUrl, sql } from "../postgres/support.ts";
import { FakeDisk } from "./fake-disk.ts";
import { idsIn, opened, said, SESSIONS, STATE, testHost } from "./support.ts";
import { turns } from "./workload.ts";

const KEY = "agent:main:telegram:direct:alice";
const ROWS = `${SESSIONS}/sessions.json`;

const chatOn = (disk: FakeDisk) => startChat({}, { store: fileStore({ stateDir: STATE, disk }) });

/** Alice's row is in sessions.json, and her second turn only in the journal. */
async function killed() {
  const disk = new FakeDisk();
  const chat = await chatOn(disk);
  await chat.bob.on("telegram").says("bob's words");
  await chat.alice.on("telegram").says("first");
  await chat.restart();
  await chat.alice.on("telegram").says("second");
  return disk.afterKill();
}

async function edited(fields: object) {
  const disk = await killed();
  const rows = JSON.parse(disk.get(ROWS).toString());
  disk.put(ROWS, JSON.stringify({ ...rows, [KEY]: { ...rows[KEY], ...fields } }));
  return disk;
}

describe("sessions.json edited after a kill", () => {
  test("a row whose line is deleted starts afresh, and the others go on", async () => {
    const disk = await killed();
    // It is the last row, so a comma is left before the closing brace.
    disk.put(
      ROWS,
      disk
        .get(ROWS)
        .toString()
        .replace(/.*alice.*\n/, ""),
    );
    expect(await (await opened({ disk, readOnly: true })).row(KEY)).toBeUndefined();
    const chat = await chatOn(disk);
    expect(await chat.alice.on("telegram").says("third")).toBe("re: third");
    expect(lastPrompt(chat)).not.toMatch(/first|second/);
    expect(chat.logs).toContainEqual(expect.stringMatching(/alice.*fresh session/));
    await chat.bob.on("telegram").says("more");
    expect(lastPrompt(chat)).toContain("bob's words");
  });

  test.each([undefined, null, "", 7, "../x", ".", "x".repeat(240)])(
    "a sessionId of %j starts afresh, for good",
    async (sessionId) => {
      const disk = await edited({ sessionId, cliSessionIds: { cli: "old" } });
      const chat = await chatOn(disk);
      expect(await chat.alice.on("telegram").says("third")).toBe("re: third");
      const again = await chatOn(disk.afterKill());
      await again.alice.on("telegram").says("fourth");
      expect(lastPrompt(again)).toContain("third");
      expect(lastPrompt(again)).not.toMatch(/first|second/);
      expect((await again.store.row(KEY))!.cliSessionIds).toBeUndefined();
    },
  );

  test.each([
    { sessionFile: "" },
    { sessionFile: 1 },
    { sessionFile: "sessions.json" },
    { systemEvents: "x" },
    { unanswered: [1] },
    { modelOverride: {} },
    { approvals: 7 },
    { stateId: [] },
  ])("with %j the session goes on", async (fields) => {
    const chat = await chatOn(await edited(fields));
    expect(await chat.alice.on("telegram").says("third")).toBe("re: third");
    expect(lastPrompt(chat)).toMatch(/first[^]*second/);
    expect(chat.logs).toContainEqual(expect.stringContaining(Object.keys(fields)[0]!));
  });
});

test.each<[string, (text: string) => string, string[]]>([
  ["a line is deleted", (text) => text.replace(/.*"two".*\n/, ""), ["one", "three", "four"]],
  ["a line is added", (text) => `${JSON.stringify(said("zero"))}\n${text}`, ["zero", "one", "two", "three", "four"]],
  [
    "a line is added at the end",
    (text) => `${text}${JSON.stringify(said("last"))}\n`,
    ["one", "two", "three", "last", "four"],
  ],
  ["a word is blanked", (text) => text.replace('"content":"one"', '"content":""'), ["one", "two", "three", "four"]],
  ["its lines end in CRLF", (text) => text.replaceAll("\n", "\r\n"), ["one", "two", "three", "four"]],
])("a transcript in which %s after a kill keeps the edit and the journal's entries", async (_, edit, ids) => {
  const [disk, host, path] = [new FakeDisk(), testHost(), `${SESSIONS}/a.jsonl`];
  const store = await opened({ disk }, host);
  const append = (...added: string[]) =>
    store.commit({ transcripts: [{ name: "a.jsonl", append: added.map((id) => said(id)) }] });
  await append("one", "two");
  await store.close();
  await store.open(host);
  await append("three");
  host.fire(1000);
  await turns(5);
  await append("four");
  const after = disk.afterKill();
  after.put(path, edit(after.get(path).toString()));
  const backup = { stateDir: "/backup", disk: after };
  await backUpFolder(new Folder({ stateDir: STATE, disk: after }), new Folder(backup));
  expect(await idsIn(await opened(backup), "a.jsonl")).toEqual(ids);
  expect(await idsIn(await opened({ disk: after, readOnly: true }), "a.jsonl")).toEqual(ids);
  await (await opened({ disk: after })).close();
  expect(await idsIn(await opened({ disk: after }), "a.jsonl")).toEqual(ids);
});

test.skipIf(!serverUrl).each([
  ["fields - 'sessionId'", false],
  [`fields || '{"sessionId": null, "updatedAt": null}'`, false],
  [`fields || '{"lastEntryId": null, "systemEvents": 1}' #- '{updatedAt}'`, true],
  [`fields || '{"stateId": null, "approvals": 7}'`, true],
])("on PostgreSQL, a row set to %s is answered", async (fields, remembers) => {
  const url = await newDatabase();
  const chat = await startChat({}, { store: postgresStore({ url }) });
  await chat.alice.on("telegram").says("first");
  await sql(url, `update hawser.sessions set fields = ${fields}`);
  expect(await chat.alice.on("telegram").says("second")).toBe("re: second");
  expect(lastPrompt(chat).includes("first")).toBe(remembers);
});
