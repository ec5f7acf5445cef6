import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { archiveName } from "../../src/sessions/transcript.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import type { Store, TranscriptChange } from "../../src/store/port.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { serverUrl } from "../postgres/support.ts";
import { range } from "../support/lists.ts";
import { FakeDisk } from "./fake-disk.ts";
import { dump, said, STATE, testHost } from "./support.ts";
import { randomChanges, seeded } from "./workload.ts";

/** The transcripts that have files. As in a gateway, one is not moved again until its last move is stored. */
const LIVE = ["p.jsonl", "q.jsonl"];
const NAMES = [...LIVE, ...LIVE.map((name) => archiveName(name, "reset", 0))];

/** Makes random changes, several at a time, with files and restarts between them. Returns all that the store showed. */
async function play(store: Store, seed: number) {
  const random = seeded(seed);
  const anyName = () => NAMES[Math.floor(random() * NAMES.length)]!;
  const anyEdit = (): TranscriptChange =>
    [
      { name: anyName(), append: [said("e")] },
      { name: anyName(), renameTo: anyName() },
      { name: anyName(), erase: true as const },
    ][Math.floor(random() * 3)]!;
  const changes = randomChanges(random, 80, { guards: true });
  const host = testHost();
  host.clock.now = () => 0;
  await store.open(host);
  onTestFinished(() => store.close());
  const shown = [];
  while (changes.length > 0) {
    await store.files!.put(anyName(), `file${changes.length}`, Uint8Array.of(1));
    const together = [...changes.splice(0, 4), { transcripts: [anyEdit()] }];
    const outcomes = await Promise.all(together.map((change) => store.commit(change)));
    if (random() < 0.2) await store.close().then(() => store.open(host));
    const owners = (await store.files!.owners()).sort();
    const files = await Promise.all(owners.map(async (owner) => [owner, ...(await store.files!.ids(owner)).sort()]));
    shown.push({ outcomes, files, ...(await dump(store)) });
  }
  return shown;
}

describe.for<[string, () => Store]>([
  ["files", () => fileStore({ stateDir: STATE, disk: new FakeDisk() })],
  ["PostgreSQL", () => postgresStore({ url: serverUrl, agentId: randomUUID() })],
])("on %s", ([kind, makeStore]) => {
  test.runIf(kind === "files" || serverUrl).for(range(4))("random changes end as in memory, seed %i", async (seed) => {
    expect(await play(makeStore(), seed)).toEqual(await play(memoryStore(), seed));
  });
});
