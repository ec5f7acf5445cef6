import { loadCroner } from "../base/late-packages.cjs";

/** Gives a function from a time to the schedule's first run after it. That throws if the schedule is not a cron expression. */
export function nextRunOf(schedule: string, timezone: string | undefined): (time: number) => number {
  // Not imported, so that only a gateway with a job loads it; and not awaited, so that a bad job is refused at once.
  const { Cron } = loadCroner();
  // A parsed schedule takes much memory, so it is not kept.
  const find = (time: number): number =>
    new Cron(schedule, { timezone }).nextRun(new Date(time))?.getTime() ?? Infinity;

  // The timetable asks every minute, and the answer holds until that run.
  let known = { since: Infinity, due: Infinity };
  return (time) => {
    if (time < known.since || time >= known.due) known = { since: time, due: find(time) };
    return known.due;
  };
}
