// Cron jobs and the heartbeat. One whose recipient is not certain is left out, so that it never reaches someone else.
import { Cron } from "croner";
import { DAY, HOUR, MINUTE } from "../base/clock.ts";
import { duration, timeZone } from "../config/fields.ts";
import type { CronJobConfig } from "../config/schema.ts";
import type { Bot } from "./bots.ts";
import { EVERYONE, idOf, platformNamed } from "./ids.ts";
import { agentFields, type ImportedModels } from "./models.ts";
import { asName, definedIn, type Setting, withoutVariables } from "./setting.ts";
import type { Source } from "./source.ts";

export interface Background {
  source: Source;
  bots: Bot[];
  owner: string[];
  models: ImportedModels;
}

const NO_RECIPIENT = "it is not clear who gets its answer on Telegram, Discord or Slack";

export function heartbeatOf(background: Background): object | undefined {
  const setting = background.source.ofAgent("heartbeat");
  const typed = setting.get("every").text() ?? "30m";
  const every = /^[\d.]+$/.test(typed) ? `${typed}m` : typed;
  if (!setting.exists || parseFloat(every) === 0) return void setting.read();
  if (!duration.safeParse(every).success) return setting.note(`expected an interval such as "30m", not "${typed}"`);
  const channel = setting.get("target").word();
  if (channel === "none") return setting.note("its answers went to nobody");
  const to = recipientOf(background, channel, setting.get("to").text());
  if (!to) return setting.note(NO_RECIPIENT);
  const fields = agentFields.heartbeat.unwrap().shape;
  return definedIn({
    every,
    to,
    prompt: setting.get("prompt").text(),
    model: background.models.refOf(setting.get("model")),
    activeHours: setting.get("activeHours").as(fields.activeHours),
  });
}

export function cronJobsOf(background: Background): CronJobConfig[] {
  const { source } = background;
  const cron = source.config.get("cron");
  const file = source.file(source.locate(cron.get("store").text() ?? "cron/jobs.json"));
  if (cron.get("enabled").isOff) return (file.exists && file.note("cron is switched off")) || [];
  const ids = new Set<string>();
  return (Array.isArray(file.value) ? file : file.get("jobs")).items().flatMap((setting) => {
    const title = setting.get("name").text() ?? "";
    const job = cronJobOf(background, setting);
    if (typeof job === "string") return setting.note(title ? `"${title}": ${job}` : job) ?? [];
    const name = asName(title) ?? asName(setting.get("id").text() ?? "") ?? "job";
    let id = name;
    for (let number = 2; ids.has(id.toLowerCase()); number++) id = `${name}-${number}`;
    ids.add(id.toLowerCase());
    return { id, ...job };
  });
}

/** The job, or why it is left out. */
function cronJobOf(background: Background, job: Setting): Omit<CronJobConfig, "id"> | string {
  const { source, models } = background;
  const [payload, delivery] = [job.get("payload"), job.get("delivery")];
  if (job.get("enabled").isOff) return "it is switched off";
  if ((job.get("agentId").agentId() ?? source.defaultAgentId) !== source.agentId) return "it belongs to another agent";
  const schedule = scheduleOf(job.get("schedule"));
  if (typeof schedule === "string") return schedule;
  const message = payload.get("message").or(payload.get("text")).text();
  if (!message) return "it has no message";
  const mode = delivery.get("mode").word() ?? (payload.get("deliver").isOff ? "none" : "announce");
  if (mode === "none" || mode === "webhook") return "its answers went to no chat";

  // A job that names nobody answers in the conversation where it was made.
  const key = job.get("sessionKey").text() ?? "";
  const [, madeOn, madeIn] = /^agent:[^:]+:([^:]+):(?:[^:]+:)??((?:direct|dm|group|channel):.+)$/.exec(key) ?? [];
  const channel =
    delivery
      .get("channel")
      .or(payload.get("channel"))
      .word()
      ?.replace(/^last$/, "") || madeOn;
  const named = delivery.get("to").or(payload.get("to")).text();
  const target = named ?? (channel === madeOn ? madeIn?.replace(/^(direct|dm):/, "user:") : undefined);
  const isSomeonesOwn = !target && /:(direct|dm|group|channel):/.test(key);
  const to = !isSomeonesOwn && recipientOf(background, channel, target, delivery.get("threadId").text());
  if (!to) return NO_RECIPIENT;
  return definedIn({ ...schedule, message: withoutVariables(message), to, model: models.refOf(payload.get("model")) });
}

function scheduleOf(setting: Setting): { schedule: string; timezone?: string } | string {
  if (setting.get("everyMs").exists) {
    const schedule = everyAsCron(Number(setting.get("everyMs").text()), Number(setting.get("anchorMs").text() ?? 0));
    return schedule ? { schedule, timezone: "UTC" } : "no cron expression repeats at its interval";
  }
  const schedule = setting.get("expr").or(setting.get("cron")).text() ?? setting.text();
  if (!schedule) return "it runs only once";
  const timezone = setting.get("tz").text();
  if (timezone && !timeZone.safeParse(timezone).success) return `there is no time zone "${timezone}"`;
  return isCronExpression(schedule) ? { schedule, timezone } : `"${schedule}" is not a cron expression`;
}

function isCronExpression(text: string): boolean {
  try {
    return !text.includes(":") && new Cron(text).nextRun() !== null;
  } catch {
    return false;
  }
}

/** In UTC, and in step with `anchorMs`. */
function everyAsCron(everyMs: number, anchorMs: number): string | undefined {
  const anchor = new Date(anchorMs || 0);
  const [minute, hour] = [anchor.getUTCMinutes(), anchor.getUTCHours()];
  const [minutes, hours] = [everyMs / MINUTE, everyMs / HOUR];
  if (everyMs === 7 * DAY) return `${minute} ${hour} * * ${anchor.getUTCDay()}`;
  if (everyMs === DAY) return `${minute} ${hour} * * *`;
  if (Number.isInteger(hours) && 24 % hours === 0) return `${minute} ${hour % hours}-23/${hours} * * *`;
  if (Number.isInteger(minutes) && 60 % minutes === 0) return `${minute % minutes}-59/${minutes} * * * *`;
  return undefined;
}

/** OpenClaw's `channel` and `to` as one recipient. With no `to`, it is the owner. */
function recipientOf({ bots, owner }: Background, channel = "last", to?: string, thread?: string): string | undefined {
  if (!to) return owner.find((account) => channel === "last" || account.startsWith(`${channel}:`));
  const [, prefix, rest = to] = /^(telegram|tg|discord|slack):(.+)$/i.exec(to) ?? [];
  const platform = platformNamed(channel === "last" ? prefix : channel);
  const own = bots.filter((bot) => bot.platform === platform);
  if (!platform || own.length === 0) return undefined;

  const [, place = rest, within = thread] = /^(.*\d\w*)(?::topic|:thread)?:([\d.]+)$/.exec(rest) ?? [];
  const [user, room] = [idOf(platform, "user", place), idOf(platform, "room", place)];
  if (user === EVERYONE) return undefined;
  // A bare id on Discord may be either, and OpenClaw takes it for a channel unless it is in `allowFrom`.
  const isRoom = room && !own.some(({ policy }) => policy.allowFrom.includes(room));
  if (!isRoom) return user && `${platform}:${user}`;
  if (platform === "telegram") return `telegram:group:${room}${within ? `:topic:${within}` : ""}`;
  return `${platform}:channel:${room}${within ? `:thread:${within}` : ""}`;
}
