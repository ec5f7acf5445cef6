import type { Store } from "../port.ts";
import { PostgresStore } from "./store.ts";

export interface PostgresOptions {
  /** A `postgres://` address of the server itself, or of a pooler in session mode. */
  url: string;
  /** Gateways with the same id share their state. Other agents in the database stay apart. Default `main`. */
  agentId?: string;
}

/** A store that any number of gateways can share. It needs PostgreSQL 14 or later, and the `pg` package. */
export function postgresStore({ url, agentId = "main" }: PostgresOptions): Store {
  return new PostgresStore(url, agentId);
}
