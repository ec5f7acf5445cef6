import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Entry } from "../../src/sessions/transcript.ts";
import type { Store } from "../../src/store/port.ts";

export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), "hawser-store-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** A host whose timers fire only when told to. */
export function testHost() {
  const timers = new Map<() => void, number>();
  const logged: string[] = [];
  const log = (message: string) => void logged.push(message);
  return {
    logged,
    timers,
    log: { info: log, warn: log, error: log },
    laneChanged() {},
    recordsChanged() {},
    clock: {
      now: () => Date.UTC(2026, 4, 1),
      after(ms: number, action: () => void) {
        timers.set(action, ms);
        return () => void timers.delete(action);
      },
    },
    /** A second fires the flush alone; more, the checkpoint too. */
    fire(upToMs = Infinity) {
      for (const [action, ms] of new Map(timers)) if (ms <= upToMs && timers.delete(action)) action();
    },
  };
}

export async function all<Item>(items: AsyncIterable<Item>) {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

export function said(id: string, content = id): Entry {
  return { type: "message", id, timestamp: "2026-05-01T00:00:00.000Z", message: { role: "user", content } };
}

export async function rowsOf(store: Store) {
  return Object.fromEntries((await all(store.rows())).flat());
}

/** All that a store shows, in a form that does not depend on the order of its listings. */
export async function dump(store: Store) {
  const table = async (names: string[], read: (name: string) => unknown) =>
    Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)])));
  return {
    rows: await rowsOf(store),
    archives: await table(await store.archivedKeys(), (key) => store.archives(key)),
    transcripts: await table(await store.transcripts(), (name) => all(store.entries(name, "oldest-first"))),
    queues: await table(await store.lanes(), (lane) => store.queue(lane)),
    records: await table(store.recordTables(), (name) => Object.fromEntries(store.records(name))),
    seen: Object.fromEntries((await store.seen()).map(({ id, at }) => [id, at])),
  };
}
