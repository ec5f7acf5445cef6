import { pause, SECOND } from "../base/clock.ts";
import type { QueueItem } from "../store/port.ts";
import type { Exchange } from "../turn/exchange.ts";
import type { Job } from "./job.ts";

// Platforms do not say how many parts an album has, so it is whole once no more have come for this long.
const QUIET = 0.8 * SECOND;

/** Folds the later parts of the job's album into it. They leave the inbox with the job's next commit. */
export async function gatherAlbum(exchange: Exchange): Promise<void> {
  const { services, lane, envelope, job } = exchange;
  const { clock, store } = services;
  let parts: QueueItem<Job>[] = [];
  for (
    let latest = job.receivedAt, known = -1;
    parts.length > known;
    latest = parts.at(-1)?.body.receivedAt ?? latest
  ) {
    known = parts.length;
    const wait = Math.min(QUIET, latest + QUIET - clock.now());
    if (wait > 0) await pause(clock, wait, exchange.signal);
    parts = ((await store.queue(lane.name)) as QueueItem<Job>[]).filter(
      ({ id, body }) =>
        id !== exchange.id &&
        !body.command &&
        body.envelope.albumId === envelope.albumId &&
        body.envelope.origin.peerId === envelope.origin.peerId,
    );
  }
  const envelopes = [envelope, ...parts.map(({ body }) => body.envelope)];
  exchange.text = envelopes
    .map(({ text }) => text)
    .filter(Boolean)
    .join("\n");
  exchange.envelope = {
    ...envelope,
    text: exchange.text,
    attachments: envelopes.flatMap(({ attachments = [] }) => attachments),
  };
  exchange.job = { ...job, envelope: exchange.envelope };
  exchange.staged.dequeue.push(...parts.map(({ id }) => ({ lane: lane.name, id })));
}
