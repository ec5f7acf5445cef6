import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Entry } from "../../src/sessions/transcript.ts";
import { fileStore, type FileStoreOptions } from "../../src/store/files/index.ts";
import type { Change, Store } from "../../src/store/port.ts";
import { all } from "../support/lists.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { tempDir } from "../support/temp.ts";

/** A host whose timers fire only when told to. */
export function testHost() {
  const timers = new Map<() => void, number>();
  const logged: string[] = [];
  return {
    logged,
    timers,
    log: recordingLogger(logged),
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

export const STATE = "/state";
export const SESSIONS = "/state/agents/main/sessions";
export const OWN = "/state/agents/main/hawser";

export async function opened(options: Partial<FileStoreOptions>, host = testHost()) {
  const store = fileStore({ stateDir: STATE, ...options });
  await store.open(host);
  return store;
}

export function openClawFolder() {
  const stateDir = tempDir();
  cpSync(new URL("../fixtures/openclaw-state", import.meta.url), stateDir, { recursive: true });
  return { stateDir, sessions: join(stateDir, "agents/main/sessions") };
}

export function turn(key: string, id: string): Change {
  return {
    sessions: [{ key, patch: { sessionId: key, updatedAt: 1, lastEntryId: id } }],
    transcripts: [{ name: `${key}.jsonl`, append: [said(id)] }],
  };
}

export async function idsIn(store: Store, transcript: string) {
  return (await all(store.entries(transcript, "oldest-first"))).map(({ id }) => id);
}
