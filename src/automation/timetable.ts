import { backoffMs, MINUTE, pause } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { submit, type Work } from "../inbox/submit.ts";
import type { Needs } from "../services.ts";
import type { Outcome } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { undeliverable } from "./recipient.ts";

export type TimetableNeeds = Needs<
  "clock" | "closing" | "log" | "store" | "lanes" | "directory" | "channels" | "failures"
>;

/** Work that comes round again. */
export interface Recurring {
  name: string;
  /** Its timing in words. When this changes, nothing is made up for the old timing. */
  rule: string;
  work: Work;
  /** When the run after `since` is due, as things stand `now`. Asked again at least once a minute. */
  dueAt(since: number, now: number): number;
  /** Called for the first of a row of runs that found the session busy. */
  onBusy?(): void;
}

/** The time up to which a rule's runs are dealt with. */
interface Mark {
  rule: string;
  at: number;
}

// Timers stand still while a machine sleeps and ignore a clock that is set, so a long wait is taken in steps.
const LONGEST_WAIT = MINUTE;

/**
 * Submits each run when it is due, until the gateway closes. Every gateway on a store does so, and the store takes
 * only the first submission. A claim for each job would leave the jobs beyond PostgreSQL's lock table unfired.
 */
export async function keepTimetable(services: TimetableNeeds, recurring: Recurring): Promise<void> {
  const { clock, closing, log } = services;
  for (let failures = 0; !closing.aborted; await pause(clock, backoffMs(failures), closing)) {
    const startedAt = clock.now();
    try {
      await follow(services, recurring);
    } catch (error) {
      if (closing.aborted) return;
      if (error instanceof HawserError && error.code !== "store-failed") throw error;
      failures = clock.now() - startedAt > MINUTE ? 1 : failures + 1;
      log.warn(`${recurring.name} stopped and will start again: ${messageOf(error)}`);
    }
  }
}

async function follow(services: TimetableNeeds, recurring: Recurring): Promise<void> {
  const { clock, store, closing } = services;
  const { name, rule, work } = recurring;
  const marks = new Table<Mark>(store, "timetable");
  let since = clock.now();
  // The mark is stored before the first run too, or frequent restarts would put that run off for ever.
  if (marks.get(name)?.rule !== rule) await store.commit({ records: [marks.swap(name, { rule, at: since })] });

  let markedAt: number | undefined;
  let previous: Outcome | undefined;
  while (!closing.aborted) {
    const now = clock.now();
    const mark = marks.get(name);
    // A mark that has moved tells of a run, perhaps by another gateway.
    if (mark?.rule === rule && mark.at !== markedAt) since = markedAt = mark.at;
    // After the clock is set back, `once` keeps the runs already made from being made again.
    since = Math.min(since, now);
    const due = recurring.dueAt(since, now);
    if (due > now) {
      await pause(clock, Math.min(due - now, LONGEST_WAIT), closing);
      continue;
    }
    // This one run stands for all that were missed.
    since = now;
    const outcome = await submit(services, work, {
      once: `${name}:${due}`,
      behindAtMost: 0,
      maxLength: Infinity,
      records: [marks.swap(name, { rule, at: now }), ...undeliverable(services, work)],
    });
    if (outcome === "full" && previous !== "full") recurring.onBusy?.();
    previous = outcome;
  }
}
