// Node cannot lock a file on Linux, so there the lock is a folder that holds one sign of life from its holder.
import { randomBytes } from "node:crypto";
import { type Dirent, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Clock, systemClock } from "../../../base/clock.ts";
import { hasCode } from "../../../base/errors.ts";
import { isBeating, startBeating } from "./heartbeat.ts";
import { isListening, startListening } from "./socket.ts";

export interface Unlock {
  (): void;
  /** Throws if the lock is no longer held. Only a lock that a living process can lose has it. */
  confirm?: () => void;
}

/**
 * The folder is prepared under another name and renamed into place, which the system allows only while no folder
 * with something in it is there. Each sign has a name of its own, so removing a dead one never removes a live one.
 */
export async function lockByFolder(folder: string, clock: Clock = systemClock): Promise<Unlock | undefined> {
  while (await removeDeadHolder(folder, clock)) {
    const name = randomBytes(6).toString("hex");
    const draft = `${folder}.${name}`;
    const sign = join(folder, name);
    mkdirSync(draft, { mode: 0o700 });
    let stop: (() => void) | undefined;
    try {
      stop = await startListening(join(draft, name));
      const heartbeat = stop ? undefined : startBeating(join(draft, name), sign, clock);
      stop ??= heartbeat?.stop;
      renameSync(draft, folder);
      return Object.assign(() => release(folder, sign, stop!), { confirm: heartbeat?.confirm });
    } catch (error) {
      stop?.();
      rmSync(draft, { recursive: true, force: true });
      if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    }
  }
  return undefined;
}

/** False if the holder is alive. */
async function removeDeadHolder(folder: string, clock: Clock): Promise<boolean> {
  for (const entry of entriesOf(folder)) {
    const sign = join(folder, entry.name);
    if (await (entry.isSocket() ? isListening(sign) : isBeating(sign, clock))) return false;
    rmSync(sign, { recursive: true, force: true });
  }
  removeIfEmpty(folder);
  return true;
}

function release(folder: string, sign: string, stop: () => void): void {
  stop();
  rmSync(sign, { force: true });
  removeIfEmpty(folder);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  }
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It is missing, or the next holder's already.
  }
}
