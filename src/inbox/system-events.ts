// System events: notices that wait in a session for its next prompt.
import { HawserError } from "../base/errors.ts";
import { MAX_SYSTEM_EVENTS } from "../base/limits.ts";
import { cut } from "../base/text.ts";
import { addressOf } from "../delivery/routes.ts";
import type { Outcome } from "../store/port.ts";
import { asJobs, laneOf } from "./job.ts";
import type { Needs } from "../services.ts";
import { originAt, submit, type SubmitOptions, SYSTEM_ORIGIN, type Work } from "./submit.ts";

type EventNeeds = Needs<"clock" | "directory" | "lanes" | "store">;

export const MAX_EVENT_LENGTH = 8000;

const TRUNCATED = " [truncated]";

export function eventText(text: string): string {
  return text.length > MAX_EVENT_LENGTH ? cut(text, MAX_EVENT_LENGTH - TRUNCATED.length) + TRUNCATED : text;
}

export async function notify(
  services: EventNeeds & Needs<"channels">,
  text: string,
  { to, key }: { to?: string; key?: string },
): Promise<void> {
  const { directory, channels, store } = services;
  if (typeof text !== "string" || !text.trim()) throw new HawserError("bad-input", "A system event needs some text.");
  if (to !== undefined && key !== undefined) throw new HawserError("bad-input", 'Give "to" or "key", not both.');
  if (key !== undefined && key !== directory.mainKey && !(await store.row(key)))
    throw new HawserError("not-found", `There is no session ${key}.`);
  const origin = to === undefined ? SYSTEM_ORIGIN : originAt(addressOf(directory, channels, to));
  if ((await queueEvent(services, { origin, key, text: eventText(text) })) === "full") {
    throw new HawserError("bad-input", "The event was not queued: too much is already waiting in that session.");
  }
}

/** Takes the place of the waiting work that it makes needless, so that events never crowd messages out of a lane. */
export async function queueEvent(
  services: EventNeeds,
  event: Pick<Work, "origin" | "key" | "text">,
  options: Pick<SubmitOptions, "once" | "followedBy"> = {},
): Promise<Outcome> {
  const lane = laneOf(services.directory, { key: event.key, envelope: event });
  const waiting = asJobs(await services.store.queue(lane));
  const events = waiting.filter(({ body }) => body.edit?.kind === "event" && !body.edit.sessionId);
  const kept = events.filter(({ body }) => body.envelope.text !== event.text).slice(1 - MAX_SYSTEM_EVENTS);
  const wakes = waiting.filter(
    ({ body }) => body.task?.kind === "wake" && body.attempts === 0 && body.envelope.text === options.followedBy?.text,
  );
  const dequeue = [...events.filter((item) => !kept.includes(item)), ...wakes].map(({ id }) => ({ lane, id }));
  return submit(services, { ...event, edit: { kind: "event" } }, { ...options, dequeue });
}
