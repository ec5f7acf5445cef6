import type { Clock } from "./clock.ts";

/** Settles as `work` does, or with what `late` returns or throws once `ms` have passed. The work itself goes on. */
export function within<Result, Late>(
  clock: Clock,
  ms: number,
  work: Promise<Result>,
  late: () => Late,
): Promise<Result | Late> {
  return new Promise((resolve, reject) => {
    const cancelTimer = clock.after(ms, () => resolve(Promise.resolve().then(late)));
    work.finally(cancelTimer).then(resolve, reject);
  });
}
