// What the API says to the terminal and the page. Types only, so that both can share it.
import type { ChatEvent } from "../../adapters/local/events.ts";
import type { ErrorCode } from "../base/errors.ts";

export interface Fault {
  code: ErrorCode;
  message: string;
}

/**
 * One line of a chat's stream. `attached` comes first. `done` says that the messages shown so far are whole;
 * with an `id`, also that the owner's message of that id will get no further reply.
 */
export type ChatLine = ChatEvent | { type: "attached"; viewer: string } | { type: "done"; id?: string };
