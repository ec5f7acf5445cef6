import { closeSync, constants, openSync } from "node:fs";
import { hasCode } from "../../../base/errors.ts";
import { lockByFolder, type Unlock } from "./by-folder.ts";

export type { Unlock };

/** The flags with which `open` itself takes a lock. Node passes them to the system, but has no names for them. */
const O_EXLOCK_BSD = 0x20;
const O_EXLOCK_WINDOWS = 0x1000_0000;
const LOCKING_FLAGS: Partial<Record<NodeJS.Platform, number>> = {
  darwin: O_EXLOCK_BSD | constants.O_NONBLOCK,
  freebsd: O_EXLOCK_BSD | constants.O_NONBLOCK,
  openbsd: O_EXLOCK_BSD | constants.O_NONBLOCK,
  win32: O_EXLOCK_WINDOWS,
};

/** Returns what unlocks it, or undefined if someone holds it. A process that has died holds nothing. */
export async function lock(path: string): Promise<Unlock | undefined> {
  const flags = LOCKING_FLAGS[process.platform];
  return flags === undefined ? lockByFolder(`${path}.held`) : lockByOpening(path, flags);
}

function lockByOpening(path: string, flags: number): Unlock | undefined {
  try {
    const fd = openSync(path, constants.O_RDWR | constants.O_CREAT | flags, 0o600);
    return () => closeSync(fd);
  } catch (error) {
    if (hasCode(error, "EAGAIN", "EBUSY")) return undefined;
    throw error;
  }
}
