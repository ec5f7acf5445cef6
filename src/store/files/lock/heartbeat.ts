// A sign of life for file systems where a socket will not do: a file that its holder keeps rewriting.
import { readFileSync, writeFileSync } from "node:fs";
import { type Clock, pause, SECOND } from "../../../base/clock.ts";
import { hasCode } from "../../../base/errors.ts";

const BEAT_MS = SECOND;
const MISSED_BEATS_WHEN_DEAD = 15;

/** Makes the file at `draft`, and keeps it changing once it has moved to `path`. Returns what stops that. */
export function startBeating(draft: string, path: string, clock: Clock): () => void {
  let beats = 0;
  writeFileSync(draft, String(beats), { mode: 0o600 });
  const beat = (): void => {
    cancel = clock.after(BEAT_MS, beat, true);
    try {
      writeFileSync(path, String(++beats), { flag: "r+" });
    } catch {
      // The store reports a disk that fails, and the next beat tries again.
    }
  };
  let cancel = clock.after(BEAT_MS, beat, true);
  return () => cancel();
}

/** It watches for a change, since two machines' clocks may differ. */
export async function isBeating(path: string, clock: Clock): Promise<boolean> {
  try {
    const first = readFileSync(path, "utf8");
    for (let missed = 0; missed < MISSED_BEATS_WHEN_DEAD; missed++) {
      await pause(clock, BEAT_MS);
      if (readFileSync(path, "utf8") !== first) return true;
    }
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ESTALE")) throw error;
  }
  return false;
}
