import type { SessionSummary } from "../../operator/listing.ts";
import type { Title } from "../../operator/titles.ts";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const CLOCK = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat("en-GB", { weekday: "long", day: "numeric", month: "long", year: "numeric" });
const FULL = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

export const count = (amount: number): string => Math.round(amount).toLocaleString("en");
export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

// Times are in the browser's zone.
export const clockTime = (at: number): string => CLOCK.format(at);
export const dayName = (at: number): string => DAY.format(at);
export const fullTime = (at: number): string => FULL.format(at);
export const shortCount = (amount: number): string => SHORT.format(amount);

export function ago(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} d ago`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1024) return `${count(bytes)} B`;
  return bytes < 2 ** 20 ? `${count(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** The topic comes first, since it is what tells two sessions of one room apart. */
export function titleText({ name, topic }: Title): string {
  return topic ? `${topic} · ${name}` : name;
}

export function subtitleText({ kind, lastChannel, title, label }: SessionSummary & { title: Title }): string {
  const place = kind === "synthetic" ? "Background" : capitalised(lastChannel ?? kind);
  return [place, title.username && `@${title.username}`, label].filter(Boolean).join(" · ");
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
