import { IANAZone } from "luxon";
import { HOUR, MINUTE } from "../base/clock.ts";
import { loadCroner } from "../base/late-packages.cjs";

// No zone moves its clocks by more.
const LONGEST_SHIFT = 3 * HOUR;

/**
 * Gives a function from a time to the schedule's first run after it. That throws if the schedule is not a cron expression.
 * In a time zone, croner makes a date formatter of 60 KB for each answer. So it works on the wall clock instead, except
 * around a change of the clocks.
 */
export function nextRunOf(schedule: string, timezone: string | undefined): (time: number) => number {
  // Not imported, so that only a gateway with a job loads it; and not awaited, so that a bad job is refused at once.
  const { Cron } = loadCroner();
  const runAfter = (time: number, options: { timezone?: string; utcOffset?: number }): number =>
    new Cron(schedule, options).nextRun(new Date(time))?.getTime() ?? Infinity;

  function find(time: number): number {
    if (timezone === undefined) return runAfter(time, {});
    const zone = IANAZone.create(timezone);
    const offsetAt = (at: number): number => zone.offset(at) * MINUTE;
    const isSteady = (at: number): boolean => offsetAt(at - LONGEST_SHIFT) === offsetAt(at + LONGEST_SHIFT);
    const onTheWall = runAfter(time + offsetAt(time), { utcOffset: 0 });
    if (onTheWall === Infinity) return Infinity;
    const due = onTheWall - offsetAt(onTheWall - offsetAt(time));
    return isSteady(time) && isSteady(due) ? due : runAfter(time, { timezone });
  }

  // The timetable asks every minute, and the answer holds until that run.
  let known = { since: Infinity, due: Infinity };
  return (time) => {
    if (time < known.since || time >= known.due) known = { since: time, due: find(time) };
    return known.due;
  };
}
