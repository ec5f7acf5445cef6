// Times as people read them.
import { DateTime } from "luxon";
import { DAY, HOUR, MINUTE, SECOND } from "./clock.ts";

const UNITS = [
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
  ["second", SECOND],
] as const;

/** Its largest unit, and the next if any of that is left. */
export function largestUnits(ms: number): [amount: number, unit: string][] {
  const largest = UNITS.findIndex(([, size]) => ms >= size);
  if (largest < 0) return [[0, "second"]];
  const [unit, size] = UNITS[largest]!;
  const [nextUnit = "", nextSize = Infinity] = UNITS[largest + 1] ?? [];
  const remainder = Math.floor((ms % size) / nextSize);
  const first: [number, string] = [Math.floor(ms / size), unit];
  return remainder ? [first, [remainder, nextUnit]] : [first];
}

/** Such as `3h 5m`. */
export function formatDuration(ms: number): string {
  return largestUnits(ms)
    .map(([amount, unit]) => `${amount}${unit[0]}`)
    .join(" ");
}

export function formatTime(at: number, zone: string | undefined): string {
  return DateTime.fromMillis(at, { zone, locale: "en" }).toFormat("d LLL yyyy, HH:mm");
}
