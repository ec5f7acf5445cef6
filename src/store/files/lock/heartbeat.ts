// A sign of life for file systems where a socket will not do: a file that its holder keeps rewriting.
import { readFileSync, writeFileSync } from "node:fs";
import { type Clock, pause, SECOND } from "../../../base/clock.ts";
import { hasCode } from "../../../base/errors.ts";

const BEAT_MS = SECOND;
const MISSED_BEATS_WHEN_DEAD = 15;
/** For this long after a beat, nobody can have taken the holder for dead. */
const SURELY_HELD_MS = 3 * BEAT_MS;

export interface Heartbeat {
  stop: () => void;
  /** Throws unless the file is still there, which it is not once another process has taken this one for dead. */
  confirm: () => void;
}

/** Makes the file at `draft`, and keeps it changing once it has moved to `path`. */
export function startBeating(draft: string, path: string, clock: Clock): Heartbeat {
  let beats = 0;
  let beatAt = clock.now();
  writeFileSync(draft, String(beats), { mode: 0o600 });

  function beat(): void {
    const now = clock.now();
    try {
      writeFileSync(path, String(++beats), { flag: "r+" });
    } catch (cause) {
      if (!hasCode(cause, "ENOENT", "ESTALE")) throw cause;
      throw new Error("the lock was taken over while this process stood still. Restart it", { cause });
    }
    beatAt = now;
  }

  function keepBeating(): void {
    cancel = clock.after(BEAT_MS, keepBeating, true);
    try {
      beat();
    } catch {
      // `confirm` reports it, and the next beat tries again.
    }
  }

  let cancel = clock.after(BEAT_MS, keepBeating, true);
  return {
    stop: () => cancel(),
    confirm() {
      if (Math.abs(clock.now() - beatAt) > SURELY_HELD_MS) beat();
    },
  };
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
