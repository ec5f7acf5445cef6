import { OWNER_CHAT } from "../../adapters/local/owner.ts";
import { pause, SECOND, systemClock } from "../base/clock.ts";
import type { Adapter } from "../channel/adapter.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { type Delivery, outboxLane } from "../delivery/delivery.ts";
import { followDock } from "../delivery/routes.ts";
import type { QueueItem } from "../store/port.ts";
import { inboxLane, type Job } from "../inbox/job.ts";
import type { Needs } from "../services.ts";

export type ChatNeeds = Needs<"store" | "directory" | "channels">;

const SLOWEST_POLL_MS = 100;
// A dock that refuses a reply sends it back here. One that is only slow must not hold up the chat.
const DOCK_PATIENCE_MS = 10 * SECOND;

/**
 * Resolves once the owner's message `messageId`, or without one the turn now running in their session, has ended and
 * its replies have gone out. It watches the store, since on PostgreSQL another gateway may be doing the work.
 */
export async function untilAnswered(
  { store, directory, channels }: ChatNeeds,
  { channel, botId }: Pick<Adapter, "channel" | "botId">,
  messageId: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const home = { to: { ...OWNER_CHAT, channel, accountId: DEFAULT_ACCOUNT }, botId };
  const jobs = (): Promise<readonly QueueItem<Job>[]> =>
    store.queue(inboxLane(directory.mainKey)) as Promise<readonly QueueItem<Job>[]>;
  const awaited = messageId ?? (await jobs()).findLast(isRunningTurn)?.body.envelope.id;
  // The answer to /approve or /deny comes from a job of its own, which that command leaves behind.
  const isAwaited = ({ body: { envelope, decision } }: QueueItem<Job>): boolean =>
    envelope.id === awaited || (decision !== undefined && envelope.origin.channel === channel);
  await poll(signal, async () => !(await jobs()).some(isAwaited));

  const dock = followDock(directory, channels, home);
  const mayComeBack = ({ body }: QueueItem): boolean => (body as Delivery).fallback?.to.channel === channel;
  if (dock !== home) {
    const giveUpAt = systemClock.now() + DOCK_PATIENCE_MS;
    await poll(
      signal,
      async () => systemClock.now() > giveUpAt || !(await store.queue(outboxLane(dock))).some(mayComeBack),
    );
  }
  await poll(signal, async () => (await store.queue(outboxLane(home))).length === 0);
}

function isRunningTurn({ body }: QueueItem<Job>): boolean {
  return body.timing === "turn" && body.attempts > 0;
}

// On the system's clock: this waits for input and output, which a test's clock does not move.
async function poll(signal: AbortSignal, isDone: () => Promise<boolean>): Promise<void> {
  for (let ms = 1; !signal.aborted && !(await isDone()); ms = Math.min(2 * ms, SLOWEST_POLL_MS))
    await pause(systemClock, ms, signal);
}
