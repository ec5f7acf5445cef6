import { DateTime } from "luxon";
import { DAY, MINUTE } from "../base/clock.ts";
import type { Origin } from "../channel/envelope.ts";
import type { Config, ResetRule } from "../config/schema.ts";
import type { Row } from "./row.ts";

export type ExpiryReason = "daily" | "idle";

type Place = Pick<Origin, "channel" | "chatType" | "threadId" | "topicId">;

const DEFAULT_HOUR = 4;

/** Why the session is stale at `now`, if it is. With two reasons, the one that came first. */
export function expiryReason(config: Config, row: Row, origin: Place, now: number): ExpiryReason | undefined {
  const next = nextExpiry(config, row, origin, now);
  return next && now >= next.at ? next.reason : undefined;
}

/**
 * The first moment at which the session is stale, unless someone writes before then. Given `now`, it sets aside times
 * that were stored while the clock was days ahead, which would put off every reset until that date.
 */
export function nextExpiry(
  config: Config,
  row: Row,
  origin: Place,
  now = Infinity,
): { reason: ExpiryReason; at: number } | undefined {
  const rule = ruleFor(config, origin);
  if (!rule && isBoundToCli(row)) return undefined;
  const { mode = "daily", atHour = DEFAULT_HOUR, idleMinutes } = rule ?? {};
  const startedAt = row.sessionStartedAt ?? row.updatedAt;
  if (mode === "none" || !Number.isFinite(startedAt) || (mode === "idle" && !idleMinutes)) return undefined;

  const isAhead = (time: number | undefined): boolean => time !== undefined && time > now + DAY;
  // Nothing says how old such a session is. A new one has times that can be trusted.
  if (isAhead(row.lastInteractionAt)) return { reason: mode, at: now };

  const lastActiveAt = row.lastInteractionAt ?? startedAt;
  const dayOf = isAhead(startedAt) ? lastActiveAt : startedAt;
  const daily = mode === "daily" ? boundaryAfter(dayOf, atHour, config.session.timezone) : Infinity;
  const idle = idleMinutes ? lastActiveAt + idleMinutes * MINUTE + 1 : Infinity;
  return idle < daily ? { reason: "idle", at: idle } : { reason: "daily", at: daily };
}

/** Undefined when the config says nothing that applies. */
function ruleFor({ session }: Config, { channel, chatType, threadId, topicId }: Place): ResetRule | undefined {
  if (session.resetByChannel && Object.hasOwn(session.resetByChannel, channel)) return session.resetByChannel[channel];
  const type = chatType === "direct" ? "direct" : (threadId ?? topicId) ? "thread" : "group";
  const override = session.resetByType?.[type];
  return override ? { ...session.reset, ...override } : session.reset;
}

export function cliSessionId(row: Row, provider: string): string | undefined {
  return (row.cliSessionIds?.[provider] ?? row.cliSessionBindings?.[provider]?.sessionId)?.trim() || undefined;
}

function isBoundToCli(row: Row): boolean {
  const provider = row.providerOverride ?? row.modelProvider;
  return provider !== undefined && cliSessionId(row, provider) !== undefined;
}

// Zone arithmetic costs as much as a whole turn, and nearly every session asks about the same day.
const lastDay = new Map<string, { from: number; until: number }>();

function boundaryAfter(time: number, hour: number, zone: string | undefined): number {
  const cacheKey = `${hour} ${zone}`;
  const known = lastDay.get(cacheKey);
  if (known && known.from <= time && time < known.until) return known.until;

  const local = DateTime.fromMillis(time, { zone, locale: "en" });
  const boundaries = [-2, -1, 0, 1].map((days) => {
    const { year, month, day } = DateTime.utc(local.year, local.month, local.day, { locale: "en" }).plus({ days });
    // A missing hour moves forward by itself; of a repeated one, only the first counts.
    const candidates = DateTime.fromObject({ year, month, day, hour }, { zone, locale: "en" }).getPossibleOffsets();
    return Math.min(...candidates.map((candidate) => candidate.toMillis()));
  });
  const day = { from: boundaries.findLast((at) => at <= time)!, until: boundaries.find((at) => at > time)! };
  lastDay.set(cacheKey, day);
  return day.until;
}
