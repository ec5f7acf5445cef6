import { DateTime } from "luxon";
import { MINUTE } from "../base/clock.ts";
import type { Origin } from "../channel/envelope.ts";
import type { Config, ResetRule } from "../config/schema.ts";
import type { Row } from "./row.ts";

export type ExpiryReason = "daily" | "idle";

type Place = Pick<Origin, "channel" | "chatType" | "threadId" | "topicId">;

const DEFAULT_HOUR = 4;

/** Why the session is stale at `now`, if it is. With two reasons, the one that came first. */
export function expiryReason(config: Config, row: Row, origin: Place, now: number): ExpiryReason | undefined {
  const next = nextExpiry(config, row, origin);
  return next && now >= next.at ? next.reason : undefined;
}

/** The first moment at which the session is stale, unless someone writes before then. */
export function nextExpiry(config: Config, row: Row, origin: Place): { reason: ExpiryReason; at: number } | undefined {
  const rule = ruleFor(config, origin);
  if (!rule && isBoundToCli(row)) return undefined;
  const { mode = "daily", atHour = DEFAULT_HOUR, idleMinutes } = rule ?? {};
  const startedAt = row.sessionStartedAt ?? row.updatedAt;
  if (mode === "none" || !Number.isFinite(startedAt)) return undefined;

  const daily = mode === "daily" ? boundaryAfter(startedAt, atHour, config.session.timezone) : Infinity;
  const idle = idleMinutes ? (row.lastInteractionAt ?? startedAt) + idleMinutes * MINUTE + 1 : Infinity;
  if (idle < daily) return { reason: "idle", at: idle };
  return mode === "daily" ? { reason: "daily", at: daily } : undefined;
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
