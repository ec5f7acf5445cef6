import { DAY, HOUR, MINUTE, SECOND } from "../base/clock.ts";

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const PART = /(\d{1,9}(?:\.\d{1,9})?) ?(ms|sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|[smhdw]) ?/gy;

/** Milliseconds for `30d`, `1h30m`, `1.5d` or `5 minutes`; a bare number is days. NaN for anything else. */
export function durationMs(duration: string | number): number {
  const text = String(duration).trim().toLowerCase();
  if (/^\d{1,9}(\.\d+)?$/.test(text)) return Math.round(Number(text) * DAY);
  let total = 0;
  let read = 0;
  for (const [part, amount, unit] of text.matchAll(PART)) {
    total += Number(amount) * (UNITS[unit!] ?? UNITS[unit![0]!]!);
    read += part.length;
  }
  return read > 0 && read === text.length ? Math.round(total) : NaN;
}
