import { appendFileSync, mkdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { encodeFrame } from "../../src/store/files/frames.ts";
import { repairFileStore } from "../../src/store/files/repair.ts";
import { tempDir } from "../support/temp.ts";
import { FakeDisk } from "./fake-disk.ts";
import { opened, OWN, said, STATE, testHost } from "./support.ts";

const MIB = 1024 * 1024;

test("the snapshot and the journal are read in pieces, by a start and by a repair", async () => {
  const live = new FakeDisk();
  const store = await opened({ disk: live });
  const enqueue = (id: string) => store.commit({ enqueue: [{ lane: "l", id, body: "é".repeat(MIB) }] });
  await enqueue("in the snapshot");
  await store.purge!();
  await enqueue("in the journal");

  const disk = live.afterKill();
  const open = disk.open.bind(disk);
  let longestRead = 0;
  vi.spyOn(disk, "open").mockImplementation((path, purpose) => {
    const file = open(path, purpose);
    return { ...file, read: (at, length) => ((longestRead = Math.max(longestRead, length)), file.read(at, length)) };
  });
  const damaged = disk.get(`${OWN}/snapshot.log`).subarray(0, -5);
  disk.put(`${OWN}/snapshot.log`, damaged);
  const { damage } = await repairFileStore({ stateDir: STATE, disk }, testHost());
  expect(disk.get(damage[0]!.keptAs!).equals(damaged)).toBe(true);
  expect(await (await opened({ disk })).queue("l")).toEqual(await store.queue("l"));
  expect(longestRead).toBe(MIB);
});

// These write several GB to the real disk and need as much memory, so they run only on request.
describe.runIf(process.env.STORE_LARGE)("past Node's limits", { timeout: 600_000 }, () => {
  const text = "x".repeat(20 * MIB);
  function folder() {
    const stateDir = tempDir();
    const path = (rest: string) => join(stateDir, "agents/main", rest);
    for (const name of ["hawser", "sessions"]) mkdirSync(path(name), { recursive: true });
    writeFileSync(path("sessions/sessions.json"), "{}");
    return { stateDir, path };
  }

  test("a snapshot over 2 GiB opens, and can be repaired", async () => {
    const { stateDir, path } = folder();
    const snapshot = path("hawser/snapshot.log");
    for (let id = 0; id < 104; id++) {
      appendFileSync(
        snapshot,
        encodeFrame(1, JSON.stringify([{ enqueue: [{ lane: "l", id: `${id % 8}`, body: text }] }])),
      );
    }
    appendFileSync(snapshot, encodeFrame(1, "[]", 104));
    expect(statSync(snapshot).size).toBeGreaterThan(2 ** 31);
    expect(await (await opened({ stateDir, readOnly: true })).queue("l")).toHaveLength(8);
    truncateSync(snapshot, statSync(snapshot).size - 5);
    const { damage } = await repairFileStore({ stateDir }, testHost());
    expect(statSync(damage[0]!.keptAs!).size).toBeGreaterThan(2 ** 31);
    expect(await (await opened({ stateDir, readOnly: true })).queue("l")).toHaveLength(8);
  });

  test("a journal over 2 GiB opens, with more for one transcript than a string can hold", async () => {
    const { stateDir, path } = folder();
    const line = `${JSON.stringify(said("e", text))}\n`;
    for (let batch = 1; batch <= 104; batch++) {
      const change =
        batch <= 30
          ? { transcripts: [{ name: "a.jsonl", at: (batch - 1) * line.length, text: line }] }
          : { enqueue: [{ lane: "l", id: "i", body: text }] };
      appendFileSync(path("hawser/journal-000000000001.log"), encodeFrame(batch, JSON.stringify([change])));
    }
    await (await opened({ stateDir })).close();
    expect(statSync(path("sessions/a.jsonl")).size).toBe(30 * line.length);
  });

  test("a sessions.json that no string can hold opens, and a change that no line can hold is refused", async () => {
    const store = await opened(folder());
    const keys = Array.from({ length: 27 }, (_, index) => `agent:main:${index}`);
    for (const key of keys)
      await store.commit({ sessions: [{ key, patch: { sessionId: "s", updatedAt: 1, label: text } }] });
    const tooLarge = store.commit({ records: [{ table: "t", id: "r", value: "語".repeat(180 * MIB) }] });
    await expect(tooLarge).rejects.toMatchObject({ code: "bad-input" });
    await store.close();
    await store.open(testHost());
    for (const key of keys) expect((await store.row(key))!.label).toHaveLength(text.length);
    await store.close();
  });
});
