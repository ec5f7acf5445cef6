import { MINUTE } from "../base/clock.ts";
import { type SessionKind, sessionKind } from "../identity/key-parts.ts";
import type { Row } from "../sessions/row.ts";
import type { Needs } from "../services.ts";
import type { Input } from "./inputs.ts";
import { searchFor } from "./search.ts";

export interface SessionSummary {
  key: string;
  sessionId: string;
  kind: SessionKind;
  updatedAt: number;
  ageMs: number;
  /** The model chosen for the session, else the one that last answered. */
  model: string | null;
  modelProvider: string | null;
  /** The size of the last request, and the model's window. */
  totalTokens: number | null;
  contextTokens: number | null;
  /** The title from `/name`. */
  label: string | null;
  /** The sender's or the room's name. */
  name: string | null;
  lastChannel: string | null;
  lastTo: string | null;
}

export interface SessionList {
  path: string;
  count: number;
  /** How many match, on all pages. */
  totalCount: number;
  hasMore: boolean;
  activeMinutes: number | null;
  sessions: SessionSummary[];
}

type Keyed = [key: string, row: Row];

/** Newest first. Only the page itself is sorted and summarised, so that a large store does not hold up turns. */
export async function listSessions(
  services: Needs<"config" | "store" | "clock" | "directory">,
  query: Input<"sessions">,
): Promise<SessionList> {
  const { store, clock } = services;
  const { offset = 0, limit = Infinity } = query;
  const now = clock.now();
  const matches = matcher(services, query, now);
  const found: Keyed[] = [];
  for await (const batch of store.rows()) for (const keyed of batch) if (matches(keyed)) found.push(keyed);

  const times = new Float64Array(found.map(([, row]) => timeOf(row))).sort().reverse();
  const [newest = -Infinity, oldest = -Infinity] = [times[offset], times[offset + limit - 1]];
  const tiedBefore = offset - times.indexOf(newest);
  const sessions = found
    .filter(([, row]) => timeOf(row) <= newest && timeOf(row) >= oldest)
    .map(([key, row]) => summarise(key, row, now))
    .sort(newestFirst)
    .slice(tiedBefore, tiedBefore + limit);
  return {
    path: store.location,
    count: sessions.length,
    totalCount: found.length,
    hasMore: offset + sessions.length < found.length,
    activeMinutes: query.activeMinutes ?? null,
    sessions,
  };
}

export function newestFirst(a: SessionSummary, b: SessionSummary): number {
  return b.updatedAt - a.updatedAt || (a.key < b.key ? -1 : 1);
}

export function summarise(key: string, row: Row, now: number): SessionSummary {
  return {
    key,
    sessionId: row.sessionId,
    kind: sessionKind(key, row),
    updatedAt: timeOf(row),
    ageMs: Math.max(0, now - timeOf(row)),
    model: row.modelOverride ?? row.model ?? null,
    modelProvider: row.providerOverride ?? row.modelProvider ?? null,
    totalTokens: row.totalTokens ?? null,
    contextTokens: row.contextTokens ?? null,
    label: row.label ?? null,
    name: row.origin?.label ?? null,
    lastChannel: row.lastChannel ?? null,
    lastTo: row.lastTo ?? null,
  };
}

function timeOf({ updatedAt }: Row): number {
  return Number.isFinite(updatedAt) ? updatedAt : 0;
}

function matcher(
  services: Needs<"config" | "directory">,
  { search = "", activeMinutes, share }: Input<"sessions">,
  now: number,
): (keyed: Keyed) => boolean {
  const isWanted = searchFor(services, search);
  const since = activeMinutes ? now - activeMinutes * MINUTE : -Infinity;
  return ([key, row]) => timeOf(row) >= since && (!share || hash(key) % share.of === share.index) && isWanted(key, row);
}

function hash(key: string): number {
  let sum = 0;
  for (let index = 0; index < key.length; index++) sum = (sum * 31 + key.charCodeAt(index)) % 16_777_213;
  return sum;
}
