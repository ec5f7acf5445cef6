import { HawserError } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { Row } from "../sessions/row.ts";
import { transcriptName } from "../sessions/transcript.ts";
import type { Needs } from "../services.ts";

/** An operator may leave off `agent:<agentId>:`. */
export function fullKey(config: Config, key: string): string {
  return key.startsWith("agent:") ? key : `agent:${config.agentId.toLowerCase()}:${key}`;
}

export function noSuchSession(key: string): HawserError {
  return new HawserError("not-found", `There is no session ${key}. \`hawser sessions\` lists them.`);
}

export async function findSession(
  { config, store }: Needs<"config" | "store">,
  written: string,
): Promise<{ key: string; row: Row }> {
  const key = fullKey(config, written);
  const row = await store.row(key);
  if (!row) throw noSuchSession(key);
  return { key, row };
}

/** One of a key's sessions: the present one, or an earlier one. */
export interface StoredSession {
  key: string;
  /** The key's row, which is the present session's. */
  row: Row;
  sessionId: string;
  label: string | undefined;
  /** Of its transcript. */
  name: string;
  isLive: boolean;
  startedAt: number;
  endedAt: number;
}

export async function findTranscript(
  services: Needs<"config" | "store">,
  { key: written, sessionId }: { key: string; sessionId?: string },
): Promise<StoredSession> {
  const { key, row } = await findSession(services, written);
  if (sessionId === undefined || sessionId === row.sessionId) {
    const times = { startedAt: row.sessionStartedAt ?? 0, endedAt: Infinity };
    return { key, row, sessionId: row.sessionId, label: row.label, name: transcriptName(row), isLive: true, ...times };
  }
  const archive = (await services.store.archives(key)).find((earlier) => earlier.sessionId === sessionId);
  if (!archive) throw new HawserError("not-found", `${key} has no earlier session ${sessionId}.`);
  const { label, transcript: name, startedAt, endedAt } = archive;
  return { key, row, sessionId, label, name, isLive: false, startedAt, endedAt };
}
