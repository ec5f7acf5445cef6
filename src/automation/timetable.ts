import { MINUTE, pause } from "../base/clock.ts";
import { runExclusively } from "../store/exclusive.ts";
import type { Outcome } from "../store/port.ts";
import { Table } from "../store/table.ts";
import type { Services } from "../services.ts";
import { submit, type Work } from "../inbox/submit.ts";
import { undeliverable } from "./recipient.ts";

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

/** Submits each run when it is due, from one gateway at a time, until the gateway closes. */
export function keepTimetable(services: Services, recurring: Recurring): Promise<void> {
  return runExclusively(services, recurring.name, services.closing, (signal) => follow(services, recurring, signal));
}

async function follow(services: Services, recurring: Recurring, signal: AbortSignal): Promise<void> {
  const { clock, store } = services;
  const { name, rule, work } = recurring;
  const marks = new Table<Mark>(store, "timetable");
  const stored = marks.get(name);
  let since = stored?.rule === rule ? stored.at : clock.now();
  // Stored before the first run too, or frequent restarts would put that off for ever.
  if (stored?.rule !== rule) await store.commit({ records: [marks.swap(name, { rule, at: since })] });

  let previous: Outcome | undefined;
  while (!signal.aborted) {
    const now = clock.now();
    // After the clock is set back, `once` keeps the runs already made from being made again.
    since = Math.min(since, now);
    const due = recurring.dueAt(since, now);
    if (due > now) {
      await pause(clock, Math.min(due - now, LONGEST_WAIT), signal);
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
