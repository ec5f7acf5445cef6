// What the API says to the terminal and the page. It imports only types, so that the page can share it.
import type { ChatEvent } from "../../adapters/local/events.ts";
import type { ErrorCode } from "../base/errors.ts";

export interface Fault {
  code: ErrorCode;
  message: string;
}

/**
 * One line of a terminal's stream. `attached` comes first. `done` says that the messages shown so far are whole;
 * with an `id`, also that the owner's message of that id will get no further reply.
 */
export type ChatLine = ChatEvent | { type: "attached"; viewer: string } | { type: "done"; id?: string };

/** `session <key>` is a stored change to that session. `talk <key>` is more of an answer, or an aside in the web chat. */
export type Topic =
  | "everything"
  | "sessions"
  | "queues"
  | "records"
  | "health"
  | `session ${string}`
  | `talk ${string}`;

/** One line of the page's stream. `now` is the gateway's time. */
export type News = { type: "changed"; topics: Topic[]; now: number } | { type: "stopped" };

/** The page hears something at least this often, so that it can tell silence from a dead line. */
export const HEARTBEAT_MS = 10_000;
export const MAX_UPLOADS = 10;
