import { HawserError } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { Row } from "../sessions/row.ts";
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
