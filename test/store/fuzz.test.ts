import fc from "fast-check";
import { expect, test } from "vitest";
import { fileLines } from "../../src/store/files/lines.ts";
import { all } from "../support/lists.ts";
import { FakeDisk } from "./fake-disk.ts";
import { mangling } from "./mangle.ts";
import { dump, opened, OWN, said, SESSIONS } from "./support.ts";
import { randomChanges, seeded, statesAlong } from "./workload.ts";

const runs = { seed: 1, numRuns: 400 };

test("lines are the same in both directions, whatever the chunk size", () => {
  const text = fc.string({ unit: fc.constantFrom("\n", "\r", "a", "é", "😀", "\0"), maxLength: 60, size: "max" });
  const property = fc.property(text, fc.integer({ min: 1, max: 40 }), (content, chunkBytes) => {
    const bytes = Buffer.from(`${content}beyond the size\n`);
    const file = { read: (at: number, length: number) => bytes.subarray(at, at + length) };
    const expected = content.split("\n").filter(Boolean);
    const size = Buffer.byteLength(content);
    expect(Array.from(fileLines(file, size, "oldest-first", chunkBytes), String)).toEqual(expected);
    expect(Array.from(fileLines(file, size, "newest-first", chunkBytes), String)).toEqual(expected.reverse());
  });
  fc.assert(property, runs);
});

test("a transcript's entries are read from among any junk, and it can be continued", async () => {
  const entry = fc.string({ unit: "binary" }).map((text) => said("e", text));
  const junk = fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.constantFrom("null", "[]", "7", "{}", '{"type":1}', '{"type":"mess', "").map((text) => Buffer.from(text)),
  );
  const property = fc.asyncProperty(fc.array(fc.oneof(entry, junk)), fc.boolean(), async (lines, ended) => {
    const disk = new FakeDisk();
    const bytes = Buffer.concat(
      lines.flatMap((line) => [Buffer.isBuffer(line) ? line : Buffer.from(JSON.stringify(line)), Buffer.from("\n")]),
    );
    disk.put(`${SESSIONS}/sessions.json`, "{}");
    disk.put(`${SESSIONS}/a.jsonl`, ended ? bytes : bytes.subarray(0, -1));
    const store = await opened({ disk });
    await store.commit({ transcripts: [{ name: "a.jsonl", append: [said("new")] }] });
    const expected = [...lines.filter((line) => !Buffer.isBuffer(line)), said("new")];
    expect(await all(store.entries("a.jsonl", "newest-first"))).toEqual(expected.toReversed());
    await store.close();
    expect(await all(store.entries("a.jsonl", "oldest-first"))).toEqual(expected);
  });
  await fc.assert(property, runs);
});

async function written() {
  const [disk, changes] = [new FakeDisk(), randomChanges(seeded(1), 12)];
  const store = await opened({ disk });
  for (const change of changes) await store.commit(change);
  return { disk, store, states: await statesAlong(changes) };
}

function openedWith(original: FakeDisk, path: string, bytes: Buffer) {
  const disk = original.afterKill();
  disk.put(path, bytes);
  return opened({ disk, readOnly: true }).then(dump, (error) => error.code);
}

test("a mangled journal loses only what could be a torn write, or else stops the start", async () => {
  const { disk, states } = await written();
  const path = `${OWN}/journal-000000000001.log`;
  const lines = disk.get(path).toString().split("\n").slice(0, 12);
  const outcomes = new Set();
  const property = fc.asyncProperty(mangling, async (mangle) => {
    const bytes = mangle(disk.get(path));
    const left = new Set(bytes.toString().split("\n"));
    const intact = lines.map((line) => left.has(line));
    const count = intact.lastIndexOf(true) + 1;
    const pieces = bytes
      .toString("latin1")
      .split("\n")
      .filter((piece) => /[^\0]/.test(piece));
    const lastIntact = pieces.findLastIndex((piece) => lines.includes(Buffer.from(piece, "latin1").toString()));
    const gap = intact.slice(0, count).includes(false) || pieces.length - lastIntact > 2;
    expect(await openedWith(disk, path, bytes)).toEqual(gap ? "state-damaged" : states[count]);
    outcomes.add(gap);
  });
  await fc.assert(property, runs);
  expect(outcomes.size).toBe(2);
});

test("a mangled snapshot is never taken for a smaller one", async () => {
  const { disk, store, states } = await written();
  await store.close();
  const path = `${OWN}/snapshot.log`;
  const property = fc.asyncProperty(mangling, async (mangle) => {
    expect(["state-damaged", states.at(-1)]).toContainEqual(await openedWith(disk, path, mangle(disk.get(path))));
  });
  await fc.assert(property, runs);
});
