// Times as people read them.
import { DateTime } from "luxon";
import { DAY, HOUR, MINUTE, SECOND } from "./clock.ts";

const UNITS = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
] as const;

/** Its two largest units: `3h 5m`. */
export function formatDuration(ms: number): string {
  const largest = UNITS.findIndex(([, size]) => ms >= size);
  if (largest < 0) return "0s";
  const [unit, size] = UNITS[largest]!;
  const [nextUnit, nextSize = Infinity] = UNITS[largest + 1] ?? [];
  const remainder = Math.floor((ms % size) / nextSize);
  return `${Math.floor(ms / size)}${unit}${remainder ? ` ${remainder}${nextUnit}` : ""}`;
}

export function formatTime(at: number, zone: string | undefined): string {
  return DateTime.fromMillis(at, { zone, locale: "en" }).toFormat("d LLL yyyy, HH:mm");
}
