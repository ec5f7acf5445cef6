// How many jobs may wait in a session. Where a session is shared, no one sender may fill it.
import { MAX_WAITING_MESSAGES } from "../base/limits.ts";
import { accountOf } from "../config/account.ts";
import { asDeliveries, outboxLane } from "../delivery/delivery.ts";
import { originRoute } from "../delivery/routes.ts";
import type { QueueItem, Store } from "../store/port.ts";
import { askerOf } from "./backlogs.ts";
import { asJobs, type Job } from "./job.ts";

// Beyond the waiting messages, so that /stop and /status get into a full lane.
const ROOM_FOR_COMMANDS = 1000;
const MAX_WAITING_IN_SHARED_SESSION = 500;
// A platform sends only so many messages to a room in a minute, so one member's unsent replies delay everyone's.
const MAX_UNANSWERED_COMMANDS = 10;

const waitsItsTurn = ({ timing }: Job): boolean => timing === "turn" || timing === "queued";

/** The most jobs that the lane may hold before this one, whoever sent them. */
export function laneLimit(job: Job, isShared: boolean): number {
  return (
    (isShared ? MAX_WAITING_IN_SHARED_SESSION : MAX_WAITING_MESSAGES) + (waitsItsTurn(job) ? 0 : ROOM_FOR_COMMANDS)
  );
}

/** Whether the sender has used up their own share of a shared session. `arriving` are the jobs still being stored. */
export async function hasUsedShare(
  store: Store,
  { lane, body: job }: QueueItem<Job>,
  arriving: readonly QueueItem<Job>[],
): Promise<boolean> {
  const sender = accountOf(job.envelope.origin);
  const isRival = ({ body }: QueueItem<Job>): boolean =>
    accountOf(body.envelope.origin) === sender &&
    (job.command ? body.timing === job.timing && !!body.command : !body.command);
  const waiting = new Set([...arriving, ...asJobs(await store.queue(lane))].filter(isRival).map(({ id }) => id)).size;
  if (!job.command) return waiting > MAX_WAITING_MESSAGES;
  const replies = asDeliveries(await store.queue(outboxLane(originRoute(job.envelope, job.botId))));
  const unsent = replies.filter(({ body }) => askerOf(body) === sender).length;
  // The sender must be able to stop their own flood.
  return waiting + unsent >= MAX_UNANSWERED_COMMANDS * (job.timing === "interrupt" ? 2 : 1);
}
