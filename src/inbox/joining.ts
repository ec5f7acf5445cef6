// Which waiting messages become one turn with the first: an album, what a client split, or with `collect`, all of a sender's.
import { pause, SECOND } from "../base/clock.ts";
import { MAX_MESSAGE_LENGTH } from "../base/limits.ts";
import type { Envelope } from "../channel/envelope.ts";
import { bounded } from "../context/quotes.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { asJobs, isWritten, type Job } from "./job.ts";

type Item = QueueItem<Job>;

// Platforms do not say how many parts an album has, so it is whole once no more have come for this long.
const QUIET = 0.8 * SECOND;
// Telegram gives times in whole seconds.
const TOGETHER = SECOND;
// A client cuts a long text near the limit, at a space or a line break.
const NEARLY_FULL = 0.9;

/** Waits for the rest of the album that `first` begins. */
export async function restOfAlbum(
  { clock, store }: Needs<"clock" | "store">,
  first: Item,
  signal: AbortSignal,
): Promise<Item[]> {
  const { envelope } = first.body;
  const isLaterPart = ({ id, body }: Item): boolean =>
    id !== first.id &&
    !body.command &&
    body.envelope.albumId === envelope.albumId &&
    body.envelope.origin.peerId === envelope.origin.peerId;

  let laterParts: Item[] = [];
  for (let known = -1; laterParts.length > known;) {
    known = laterParts.length;
    const wait = Math.min(QUIET, (laterParts.at(-1) ?? first).body.receivedAt + QUIET - clock.now());
    if (wait > 0) await pause(clock, wait, signal);
    laterParts = asJobs(await store.queue(first.lane)).filter(isLaterPart);
  }
  return laterParts;
}

/** Those of `waiting` that go on from `first`. Nothing is waited for, and nothing jumps over a command. */
export function restOfThought(
  { config, channels }: Needs<"config" | "channels">,
  first: Item,
  waiting: readonly Item[],
): Item[] {
  const { origin } = first.body.envelope;
  const longest = channels.get(origin)?.adapter.format?.maxLength ?? Infinity;
  if (!isWritten(first.body)) return [];
  const parts = [first];
  let length = first.body.envelope.text.length;
  for (const item of waiting.slice(waiting.findIndex(({ id }) => id === first.id) + 1)) {
    const { body } = item;
    if (body.command || !isWritten(body)) break;
    if (!isSameWriter(body.envelope, first.body.envelope)) continue;
    const belongs = config.session.queue === "collect" || wasSplit(parts.at(-1)!.body, body, longest);
    // An album may still be arriving, and a message that has begun may have stored steps.
    if (!belongs || body.envelope.albumId || body.attempts > 0) break;
    if ((length += body.envelope.text.length) > MAX_MESSAGE_LENGTH) break;
    parts.push(item);
  }
  return parts.slice(1);
}

export function joined(first: Envelope, laterParts: readonly Item[]): Envelope {
  const envelopes = [first, ...laterParts.map(({ body }) => body.envelope)];
  const quotes = bounded(envelopes.flatMap(({ quotes = [] }) => quotes));
  return {
    ...first,
    text: envelopes.flatMap(({ text }) => text || []).join("\n"),
    attachments: envelopes.flatMap(({ attachments = [] }) => attachments),
    quotes: quotes.length > 0 ? quotes : undefined,
    incomplete: envelopes.some(({ incomplete }) => incomplete) || undefined,
  };
}

function isSameWriter({ origin: a }: Envelope, { origin: b }: Envelope): boolean {
  return (["channel", "accountId", "peerId", "chatId", "threadId", "topicId"] as const).every((id) => a[id] === b[id]);
}

function wasSplit(earlier: Job, later: Job, longest: number): boolean {
  const timeOf = ({ envelope, receivedAt }: Job): number => envelope.sentAt ?? receivedAt;
  const forwards = ({ envelope }: Job): boolean => envelope.quotes?.some(({ kind }) => kind === "forward") ?? false;
  const { length } = earlier.envelope.text;
  const isFull = length >= longest * NEARLY_FULL && length <= longest;
  return Math.abs(timeOf(later) - timeOf(earlier)) <= TOGETHER && (isFull || forwards(earlier) || forwards(later));
}
