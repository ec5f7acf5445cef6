import { count, excerpt } from "../base/text.ts";
import { formatDuration } from "../base/times.ts";
import type { SessionSummary } from "../operator/listing.ts";
import { table } from "./table.ts";

export function sessionTable(sessions: SessionSummary[]): string {
  return table(
    ["KEY", "KIND", "UPDATED", "MODEL", "CONTEXT", "NAME"],
    sessions.map(({ key, kind, ageMs, model, totalTokens, contextTokens, label, name }) => [
      key,
      kind,
      `${formatDuration(ageMs)} ago`,
      model,
      totalTokens && contextTokens ? contextUse(totalTokens, contextTokens) : null,
      excerpt(label ?? name ?? "-", 30),
    ]),
  );
}

export function contextUse(used: number, window: number): string {
  return `${count(used)}/${count(window)} (${Math.round((100 * used) / window)}%)`;
}
