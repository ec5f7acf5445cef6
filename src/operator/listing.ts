import { setImmediate } from "node:timers/promises";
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

type ListingNeeds = Needs<"config" | "store" | "clock" | "directory">;

/** As many rows as can be sorted and summarised without a turn noticing. */
const ROWS_AT_ONCE = 2000;

/** Newest first. */
export async function listSessions(services: ListingNeeds, query: Input<"sessions">): Promise<SessionList> {
  const { store, clock } = services;
  const { offset = 0, limit = Infinity } = query;
  const now = clock.now();
  const { rows, total } = await findRows(services, query, now);
  const sessions: SessionSummary[] = [];
  for await (const group of newestFirst(rows, offset, offset + limit))
    for (const [key, row] of group) sessions.push(summarise(key, row, now));
  return {
    path: store.location,
    count: sessions.length,
    totalCount: total,
    hasMore: offset + sessions.length < total,
    activeMinutes: query.activeMinutes ?? null,
    sessions,
  };
}

/** Of the `total` that match, the rows include all that the page and those before it need. */
async function findRows(
  services: ListingNeeds,
  { search = "", activeMinutes, offset = 0, limit = Infinity }: Input<"sessions">,
  now: number,
): Promise<{ rows: Keyed[]; total: number }> {
  const { store } = services;
  const wanted = searchFor(services, search);
  const since = activeMinutes ? now - activeMinutes * MINUTE : -Infinity;
  if (store.latestRows && !wanted) return store.latestRows(offset + limit, since);
  const matches = ([key, row]: Keyed): boolean => timeOf(row) >= since && (!wanted || wanted.matches(key, row));
  const rows: Keyed[] = [];
  for await (const batch of store.rows(wanted?.mentioning))
    for (const keyed of batch) if (matches(keyed)) rows.push(keyed);
  return { rows, total: rows.length };
}

/**
 * The rows from place `start` up to `end`, in groups between which the event loop turns. Bare numbers sort quickly, so
 * the times alone say which group a row is in, and only the groups that are asked for are sorted.
 */
async function* newestFirst(rows: Keyed[], start: number, end: number): AsyncIterable<Keyed[]> {
  if (start >= end) return;
  const ages = new Float64Array(rows.map(([, row]) => -timeOf(row)));
  const sorted = ages.toSorted();
  const [newest = Infinity, oldest = Infinity] = [sorted[start], sorted[end - 1]];
  const first = sorted.indexOf(newest);
  const groups: Keyed[][] = [];
  ages.forEach((age, index) => {
    if (age < newest || age > oldest) return;
    (groups[Math.floor((countBelow(sorted, age) - first) / ROWS_AT_ONCE)] ??= []).push(rows[index]!);
  });
  let place = first;
  for (const group of groups.filter(Boolean)) {
    if (place > first) await setImmediate();
    group.sort(([aKey, a], [bKey, b]) => timeOf(b) - timeOf(a) || (aKey < bKey ? -1 : 1));
    yield group.slice(Math.max(0, start - place), end - place);
    place += group.length;
  }
}

function countBelow(sorted: Float64Array, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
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
