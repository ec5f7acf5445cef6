import { DateTime } from "luxon";
import { durationMs } from "../config/duration.ts";
import type { Config } from "../config/schema.ts";
import { HEARTBEAT_OK } from "../turn/background-report.ts";
import { SYSTEM_ORIGIN } from "../inbox/submit.ts";
import type { Recurring } from "./timetable.ts";

export const IF_ALL_IS_WELL = `If nothing needs saying, answer only ${HEARTBEAT_OK}.`;

const PROMPT =
  "This is a scheduled check, not a message from anyone. Say whatever needs attention now, such as a system event " +
  `or something you promised, and do not repeat what you have already said. ${IF_ALL_IS_WELL}`;

/** Undefined if it is off. `refuse` is told of a field that is wrong. */
export function heartbeat(config: Config, refuse: (field: string, fault: string) => never): Recurring | undefined {
  const { every = "0m", prompt = PROMPT, model, to, activeHours } = config.agents.defaults.heartbeat ?? {};
  const interval = durationMs(every);
  if (interval === 0) return undefined;
  const { start = "00:00", end = "24:00", timezone = config.session.timezone } = activeHours ?? {};
  const [from, until] = [minuteOfDay(start), minuteOfDay(end)];
  if (from === until) refuse("activeHours", "start and end are the same. Leave it out to beat at all hours");

  const isActive = (time: number): boolean => {
    const { hour, minute } = DateTime.fromMillis(time, { zone: timezone, locale: "en" });
    const now = hour * 60 + minute;
    return from < until ? from <= now && now < until : from <= now || now < until;
  };
  return {
    name: "heartbeat",
    rule: every,
    work: { origin: SYSTEM_ORIGIN, text: prompt, task: { kind: "heartbeat", to, model, deliver: true } },
    // Outside the hours a beat waits. Skipped, a daily one that falls at night would never be made.
    dueAt: (since, now) => (!activeHours || isActive(now) ? since + interval : Infinity),
  };
}

function minuteOfDay(time: string): number {
  const [hour, minute] = time.split(":");
  return Number(hour) * 60 + Number(minute);
}
