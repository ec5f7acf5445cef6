import { durationMs } from "../config/duration.ts";
import { parseArchiveName } from "../sessions/transcript.ts";
import type { TranscriptChange } from "../store/port.ts";
import { inboxLane } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { inBatches, type Pace } from "./batches.ts";

/** The names of the archives that are past their retention. */
export async function expiredArchives({
  config,
  store,
  clock,
}: Needs<"config" | "store" | "clock">): Promise<string[]> {
  const { pruneAfter, resetArchiveRetention = pruneAfter } = config.session.maintenance;
  if (resetArchiveRetention === false) return [];
  const keptSince = clock.now() - durationMs(resetArchiveRetention);
  const expired: string[] = [];
  await inBatches(await store.transcripts(), (name) => {
    if ((parseArchiveName(name)?.at ?? Infinity) < keptSince) expired.push(name);
  });
  return expired;
}

/** Also takes them off the lists that `/resume` offers. Returns how many were erased. */
export async function eraseArchives({ store }: Needs<"store">, names: string[], pace: Pace): Promise<number> {
  if (names.length === 0) return 0;
  const expired = new Set(names);
  const unlisted = new Set(names);
  let erased = 0;

  const trimList = async (key: string): Promise<void> => {
    // The row is read first: whatever changes the list after that changes the row too, and the commit conflicts.
    const row = await store.row(key);
    const listed = await store.archives(key);
    const going = listed.map(({ transcript }) => transcript).filter((name) => expired.has(name));
    if (going.length === 0) return;
    for (const name of going) unlisted.delete(name);
    const expect = row ? { sessionId: row.sessionId, updatedAt: row.updatedAt } : null;
    const outcome = await store.commit({
      atMost: [{ lane: inboxLane(key), items: 0 }],
      sessions: [{ key, expect, archives: listed.filter(({ transcript }) => !expired.has(transcript)) }],
      transcripts: going.map(erasure),
    });
    if (outcome === "committed") erased += going.length;
  };
  const erase = async (name: string): Promise<void> => {
    await store.commit({ transcripts: [erasure(name)] });
    erased++;
  };
  const byErased: Pace = { ...pace, onProgress: () => pace.onProgress?.(erased) };
  await inBatches(await store.archivedKeys(), trimList, byErased);
  await inBatches([...unlisted], erase, byErased);
  return erased;
}

export function erasure(name: string): TranscriptChange {
  return { name, erase: true };
}
