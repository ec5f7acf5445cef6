/** All time passes through a clock, so that tests can move it by hand. */
export interface Clock {
  now(): number;
  /** Calls `action` once after `ms`. Returns a function that cancels it. A `background` timer lets the process exit. */
  after(ms: number, action: () => void, background?: boolean): () => void;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

// Node fires a longer timeout at once.
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action, background = false) {
    let timer: NodeJS.Timeout;
    const wait = (left: number): void => {
      timer =
        left > LONGEST_TIMEOUT ? setTimeout(wait, LONGEST_TIMEOUT, left - LONGEST_TIMEOUT) : setTimeout(action, left);
      if (background) timer.unref();
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      cancel();
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = clock.after(ms, finish);
    signal?.addEventListener("abort", finish);
  });
}

/** The wait before retry number `failures`: it doubles from a quarter of a second up to a minute. */
export function backoffMs(failures: number): number {
  return Math.min(250 * 2 ** (failures - 1), MINUTE);
}
