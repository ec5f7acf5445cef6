import { setImmediate } from "node:timers/promises";
import type { SessionList } from "../operator/listing.ts";

const SESSIONS_AT_ONCE = 1000;

/** As `Response.json`, but a piece at a time, since encoding a whole store at once would hold up every turn. */
export function sessionListResponse({ sessions, ...rest }: SessionList): Response {
  async function* pieces(): AsyncIterable<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(rest).slice(0, -1)},"sessions":[`);
    for (let start = 0; start < sessions.length; start += SESSIONS_AT_ONCE) {
      const items = JSON.stringify(sessions.slice(start, start + SESSIONS_AT_ONCE)).slice(1, -1);
      yield Buffer.from(start > 0 ? `,${items}` : items);
      await setImmediate();
    }
    yield Buffer.from("]}");
  }
  return new Response(pieces(), { headers: { "content-type": "application/json" } });
}
