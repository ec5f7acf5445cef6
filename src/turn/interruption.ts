// What `/stop`, `/new` and `/reset` do to the turns before them.
import { plural } from "../base/text.ts";
import { outboxItem, outboxLane, removal } from "../delivery/delivery.ts";
import { originRoute } from "../delivery/routes.ts";
import type { QueueItem } from "../store/port.ts";
import type { Exchange } from "./exchange.ts";
import { isFromChat, type Job } from "../inbox/job.ts";

/** Undefined if nothing is cancelled. */
export function describeCancelled(cancelled: readonly QueueItem<Job>[]): string | undefined {
  const waiting = cancelled.filter(({ body }) => body.attempts === 0).length;
  const rest = plural(waiting, "waiting message");
  if (waiting === cancelled.length) return waiting > 0 ? `Cancelled ${rest}.` : undefined;
  return waiting > 0 ? `Stopped the running turn and cancelled ${rest}.` : "Stopped the running turn.";
}

/** Ends the jobs, and tells each chat but the one that asked, which reads it in the command's reply. */
export function cancelJobs(exchange: Exchange, cancelled: readonly QueueItem<Job>[]): void {
  const { staged, homeRoute, command } = exchange;
  const told = new Set([homeRoute && outboxLane(homeRoute)]);
  const cause = command ? `/${command.name} from another chat in this session` : "the operator";
  for (const { lane, id, body } of cancelled) {
    staged.dequeue.push({ lane, id });
    if (body.preview) staged.enqueue.push(removal(body.preview));
    const route = originRoute(body.envelope, body.botId);
    if (!isFromChat(body) || (told.has(outboxLane(route)) && !body.envelope.native)) continue;
    told.add(outboxLane(route));
    staged.enqueue.push(
      outboxItem(route, { text: `What you had waiting here was cancelled by ${cause}.`, literal: true }),
    );
  }
}
