import { pause, SECOND } from "../base/clock.ts";
import type { Envelope } from "../channel/envelope.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { asJobs, type Job } from "./job.ts";

// Platforms do not say how many parts an album has, so it is whole once no more have come for this long.
const QUIET = 0.8 * SECOND;

/** Waits for the rest of the album that `first` begins. Returns it as one message, with the jobs that this replaces. */
export async function wholeAlbum(
  { clock, store }: Needs<"clock" | "store">,
  first: QueueItem<Job>,
  signal: AbortSignal,
): Promise<{ envelope: Envelope; laterParts: QueueItem<Job>[] }> {
  const { envelope } = first.body;
  const isLaterPart = ({ id, body }: QueueItem<Job>): boolean =>
    id !== first.id &&
    !body.command &&
    body.envelope.albumId === envelope.albumId &&
    body.envelope.origin.peerId === envelope.origin.peerId;

  let laterParts: QueueItem<Job>[] = [];
  for (let known = -1; laterParts.length > known;) {
    known = laterParts.length;
    const wait = Math.min(QUIET, (laterParts.at(-1) ?? first).body.receivedAt + QUIET - clock.now());
    if (wait > 0) await pause(clock, wait, signal);
    laterParts = asJobs(await store.queue(first.lane)).filter(isLaterPart);
  }
  const envelopes = [envelope, ...laterParts.map(({ body }) => body.envelope)];
  const text = envelopes.flatMap(({ text }) => text || []).join("\n");
  const attachments = envelopes.flatMap(({ attachments = [] }) => attachments);
  return { envelope: { ...envelope, text, attachments }, laterParts };
}
