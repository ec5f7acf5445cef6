import { crc32 } from "node:zlib";
import { expect, test, vi } from "vitest";
import { type Lane, Lanes } from "../../src/store/lanes.ts";
import { errno, FakeDisk } from "./fake-disk.ts";
import { dump, idsIn, opened, OWN, rowsOf, SESSIONS, testHost, turn } from "./support.ts";
import { seeded, turns } from "./workload.ts";

async function running() {
  const [disk, host] = [new FakeDisk(), testHost()];
  const store = await opened({ disk }, host);
  await store.commit(turn("a", "1"));
  const fail = (code: string, when: (call: string, path: string) => boolean) => {
    disk.before = (call, path) => {
      if (when(call, path)) throw errno(code);
    };
  };
  const checkpoint = async () => {
    host.fire();
    await turns(60);
  };
  return { disk, host, store, fail, checkpoint, mend: () => fail("", () => false) };
}

const temporaryFiles = (disk: FakeDisk) => disk.paths().filter((path) => path.endsWith(".tmp"));
const rowsOnDisk = (disk: FakeDisk) => JSON.parse(disk.get(`${SESSIONS}/sessions.json`).toString());

test("on a full disk commits are rejected, and work resumes once there is room", async () => {
  const { disk, host, store, fail, checkpoint, mend } = await running();
  const before = await dump(store);
  fail("ENOSPC", (call) => call === "write" || call === "create");
  for (let round = 0; round < 3; round++) {
    await expect(store.commit({ ...turn("a", "lost"), once: { id: "m", at: 1 } })).rejects.toMatchObject({
      code: "store-failed",
      message: expect.stringContaining("ENOSPC"),
    });
    await checkpoint();
  }
  expect(await dump(store)).toEqual(before);
  expect(await dump(await opened({ disk: disk.afterPowerLoss(seeded(1)) }))).toEqual(before);
  expect(host.logged).toEqual([expect.stringContaining("transcript"), expect.stringContaining("checkpoint")]);

  mend();
  expect(await store.commit({ ...turn("a", "2"), once: { id: "m", at: 1 } })).toBe("committed");
  await store.close();
  expect(await idsIn(await opened({ disk }), "a.jsonl")).toEqual(["1", "2"]);
  expect(temporaryFiles(disk)).toEqual([]);
});

test("a failing disk shows as the store's fault, which clears with no further commit", async () => {
  const { disk, store, fail, checkpoint, mend } = await running();
  expect(store.fault).toBeUndefined();
  fail("ENOSPC", (call) => call === "write");
  await expect(store.commit(turn("a", "lost"))).rejects.toThrow("ENOSPC");
  await checkpoint();
  expect(store.fault).toContain("ENOSPC");
  mend();
  await checkpoint();
  expect(store.fault).toBeUndefined();
  await store.commit(turn("a", "2"));
  expect(await idsIn(await opened({ disk: disk.afterKill() }), "a.jsonl")).toEqual(["1", "2"]);

  vi.spyOn(disk, "isFull").mockReturnValueOnce(true);
  expect([store.fault, store.fault]).toEqual([expect.stringContaining("the disk is full"), undefined]);
});

test("damage to more than the journal's last line is not taken for a torn write", async () => {
  const { disk, store } = await running();
  for (const id of ["2", "3"]) await store.commit(turn("a", id));
  const [killed, path] = [disk.afterKill(), `${OWN}/journal-000000000001.log`];
  killed.put(
    path,
    killed
      .get(path)
      .toString()
      .replaceAll(/"batch":[23]/g, '"batch":9'),
  );
  await expect(opened({ disk: killed })).rejects.toThrow(/last 2 lines are unreadable/);
});

test("a lane does not wait for a change that can never be stored", async () => {
  const { host, store } = await running();
  const lanes = new Lanes(store, host.clock, host.log);
  const failure = new Promise((resolve) => {
    const work = (lane: Lane) => lane.commit({ records: [{ table: "t", id: "r", value: 1n }] }).then(resolve, resolve);
    lanes.add({ serves: () => true, work });
  });
  lanes.wake("lane");
  expect(await failure).toMatchObject({ code: "bad-input", message: expect.stringContaining("BigInt") });
  expect(store.fault).toBeUndefined();
});

test("a refused rename delays the checkpoint and nothing else", async () => {
  const { disk, host, store, fail, checkpoint, mend } = await running();
  await checkpoint();
  fail("EPERM", (call) => call === "rename");
  await store.commit({ transcripts: [{ name: "a.jsonl", renameTo: "b.jsonl" }] });
  await checkpoint();
  await store.commit(turn("b", "2"));
  await checkpoint();
  expect(await idsIn(store, "b.jsonl")).toEqual(["1", "2"]);
  expect(host.logged.join()).toContain("EPERM");
  expect([Object.keys(rowsOnDisk(disk)), temporaryFiles(disk)]).toEqual([["a"], []]);

  await store.close();
  await store.open(host);
  mend();
  await checkpoint();
  expect(Object.keys(rowsOnDisk(disk))).toEqual(["a", "b"]);
  expect(disk.paths().filter((path) => /jsonl|journal/.test(path))).toEqual([
    `${OWN}/journal-000000000004.log`,
    `${SESSIONS}/b.jsonl`,
  ]);
  expect(await idsIn(store, "b.jsonl")).toEqual(["1", "2"]);
});

test("one transcript that cannot be written holds back neither the others nor sessions.json", async () => {
  const { disk, store, fail } = await running();
  fail("EACCES", (_, path) => path.endsWith("a.jsonl"));
  await store.commit(turn("b", "2"));
  await store.close();
  expect(Object.keys(rowsOnDisk(disk))).toEqual(["a", "b"]);
  expect(disk.get(`${SESSIONS}/b.jsonl`).toString()).toContain('"id":"2"');
  expect(await idsIn(await opened({ disk }), "a.jsonl")).toEqual(["1"]);
});

test("a batch that could not be taken back at once is taken back before the next", async () => {
  const { disk, store, fail, mend } = await running();
  fail("EIO", (call) => call === "sync" || call === "truncate");
  await expect(store.commit(turn("b", "lost"))).rejects.toThrow("EIO");
  mend();
  await store.commit({});
  expect(Object.keys(await rowsOf(await opened({ disk: disk.afterKill() })))).toEqual(["a"]);
});

test("a change that is not JSON fails alone", async () => {
  const { store } = await running();
  const changes = [
    turn("a", "2"),
    { ...turn("a", "bad"), enqueue: [{ lane: "l", id: "i", body: 1n }] },
    turn("a", "3"),
  ];
  const results = await Promise.allSettled(changes.map((change) => store.commit(change)));
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  await store.close();
  expect(await idsIn(store, "a.jsonl")).toEqual(["1", "2", "3"]);
});

test("a host that throws on hearing of records does not stop commits", async () => {
  const { host, store } = await running();
  vi.spyOn(host, "recordsChanged").mockImplementation(() => {
    throw new Error("host fault");
  });
  expect(await store.commit({ records: [{ table: "t", id: "r", value: 1 }] })).toBe("committed");
  expect(await store.commit(turn("a", "2"))).toBe("committed");
  expect(host.logged).toEqual([expect.stringContaining("host fault")]);
});

test("a reader that a checkpoint overtakes reads again", async () => {
  const { disk, store, checkpoint } = await running();
  const list = disk.list.bind(disk);
  vi.spyOn(disk, "list")
    .mockImplementationOnce(list)
    .mockImplementationOnce(async (folder) => {
      const stale = await list(folder);
      await checkpoint();
      await store.commit(turn("a", "2"));
      return stale;
    });
  expect(await idsIn(await opened({ disk, readOnly: true }), "a.jsonl")).toEqual(["1", "2"]);
});

test.each(["snapshot.log", "journal-000000000002.log"])("%s in a newer format is refused, and kept", async (name) => {
  const { disk, store } = await running();
  await store.close();
  const body = ' {"version":4}';
  const line = `${crc32(body).toString(16).padStart(8, "0")}${body}\n`;
  disk.put(`${OWN}/${name}`, line);
  await expect(opened({ disk })).rejects.toThrow(/newer Hawser \(format 4/);
  expect(disk.get(`${OWN}/${name}`).toString()).toBe(line);
});

test.each([`${OWN}/snapshot.log`, `${SESSIONS}/sessions.json`])("the loss of %s is noticed", async (path) => {
  const { disk, store } = await running();
  await store.commit({ transcripts: [{ name: "a.jsonl", erase: true }] });
  await store.close();
  disk.remove(path);
  await expect(opened({ disk })).rejects.toMatchObject({
    code: "state-damaged",
    message: expect.stringContaining(path),
  });
});

test("entries written to a renamed transcript during its slow sync stay readable", async () => {
  const { disk, store, checkpoint } = await running();
  await store.commit(turn("other", "1"));
  await store.commit({ transcripts: [{ name: "a.jsonl", renameTo: "b.jsonl" }] });
  const held = new Map<string, () => void>();
  const open = disk.open.bind(disk);
  vi.spyOn(disk, "open").mockImplementation((path, purpose) => {
    const file = open(path, purpose);
    const sync = () => new Promise<void>((resume) => held.set(path, resume)).then(() => file.sync());
    return path.endsWith(".jsonl") ? { ...file, sync } : file;
  });
  await checkpoint();
  await store.commit(turn("b", "2"));
  for (const name of ["other.jsonl", "b.jsonl"]) {
    held.get(`${SESSIONS}/${name}`)!();
    await turns(5);
  }
  expect(await idsIn(store, "b.jsonl")).toEqual(["1", "2"]);
});
