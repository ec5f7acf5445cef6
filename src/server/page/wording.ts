import type { SessionSummary } from "../../operator/listing.ts";

export function count(amount: number): string {
  return amount.toLocaleString("en");
}

/** A session's key without `agent:<agentId>:`, which is the same for all. */
export function shortKey({ key }: SessionSummary): string {
  return key.replace(/^agent:[^:]*:/, "");
}

export function ago(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} d`;
}

const TIME = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** In the browser's time zone. An imported transcript may have no time. */
export function timeText(at: number | string): string {
  const date = new Date(at);
  return Number.isNaN(date.getTime()) ? "" : TIME.format(date);
}
