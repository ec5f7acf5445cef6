import { HOUR } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { CronJobConfig } from "../config/schema.ts";
import type { Needs } from "../services.ts";
import { backgroundOrigin } from "../inbox/submit.ts";
import { nextRunOf } from "./next-run.ts";
import type { Recurring } from "./timetable.ts";

/** A run that was missed is still made if it is no later than this. */
const MAKE_UP_WITHIN = HOUR;

/** `refuse` is told of a field that is wrong. */
export function cronJob(
  { config, models, log }: Needs<"config" | "models" | "log">,
  { id, schedule, message, to, model, timezone = config.session.timezone }: CronJobConfig,
  refuse: (field: string, fault: string) => never,
): Recurring {
  if (model && !models.find(model)) refuse("model", `there is no model "${model}". Add it to agents.defaults.models`);
  const expected = 'expected a cron expression such as "0 9 * * *"';
  // croner would take text with a colon for a date.
  if (schedule.includes(":")) refuse("schedule", expected);
  const after = nextRunOf(schedule, timezone);
  let firstRun: number;
  try {
    firstRun = after(0);
  } catch (error) {
    refuse("schedule", `${expected} (${messageOf(error).replace(/^CronPattern: /, "")})`);
  }
  if (firstRun === Infinity) refuse("schedule", `"${schedule}" names a day that never comes`);

  return {
    name: `cron:${id}`,
    rule: `${schedule} ${timezone ?? "local"}`,
    work: { origin: backgroundOrigin("cron", id), text: message, task: { kind: "cron", to, model, deliver: true } },
    dueAt: (since, now) => after(Math.max(since, now - MAKE_UP_WITHIN)),
    onBusy: () => log.warn(`The cron job ${id} is still running, so it skips its runs until that ends.`),
  };
}
