// What `/stop`, `/new`, `/reset` and the operator's resets do to the turns before them.
import { plural } from "../base/text.ts";
import { notice, outboxItem, outboxLane, removal } from "../delivery/delivery.ts";
import { originRoute } from "../delivery/routes.ts";
import { callerOf } from "../inbox/caller.ts";
import { borrowsSession, isFromChat, type Job } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { messageEntry } from "../sessions/transcript.ts";
import type { QueueItem } from "../store/port.ts";
import { reopenSession } from "./open-session.ts";
import type { Run } from "./run.ts";
import { StepLog } from "./step-log.ts";

export type InterruptionNeeds = Needs<"config" | "store" | "clock" | "histories" | "directory" | "channels">;

/** Stops the running turn, and puts the end of every earlier turn in this job's draft. */
export async function interruptEarlierTurns(run: Run, services: InterruptionNeeds): Promise<void> {
  const turns = await run.timeLimit.pausedFor(() => run.assignment.interruptEarlierTurns());
  await reopenSession(run, services);
  for (const turn of turns) if (turn.body.attempts > 0) await keepWhatWasDone(run, services, turn);
  cancelJobs(run, turns);
  run.interrupted = describeCancelled(turns);
}

async function keepWhatWasDone(run: Run, services: InterruptionNeeds, { id, body }: QueueItem<Job>): Promise<void> {
  const steps = new StepLog(run.assignment.lane, id);
  await steps.load(services.store);
  run.draft.changes.dequeue.push(...steps.storedItems());
  if (borrowsSession(body.task) || !steps.mayBeReadBy(services.directory, callerOf(services, body, run.caller.key)))
    return;
  const messages = steps.asUnfinishedTurn("aborted", steps.stoppedText);
  if (messages.length > 0) await run.session.append(...messages.map(messageEntry));
}

/** Undefined if nothing is cancelled. */
function describeCancelled(cancelled: readonly QueueItem<Job>[]): string | undefined {
  const waiting = cancelled.filter(({ body }) => body.attempts === 0).length;
  const rest = plural(waiting, "waiting message");
  if (waiting === cancelled.length) return waiting > 0 ? `Cancelled ${rest}.` : undefined;
  return waiting > 0 ? `Stopped the running turn and cancelled ${rest}.` : "Stopped the running turn.";
}

/** Ends the jobs, and tells each chat but the one that asked, which reads it in the command's reply. */
function cancelJobs(
  { draft: { changes }, replies: { homeRoute }, job }: Run,
  cancelled: readonly QueueItem<Job>[],
): void {
  const told = new Set([homeRoute && outboxLane(homeRoute)]);
  const cause = job.command ? `/${job.command.name} from another chat in this session` : "the operator";
  for (const { lane, id, body } of cancelled) {
    changes.dequeue.push({ lane, id });
    if (body.preview) changes.enqueue.push(removal(body.preview));
    const route = originRoute(body.envelope, body.botId);
    if (!isFromChat(body) || (told.has(outboxLane(route)) && !body.envelope.native)) continue;
    told.add(outboxLane(route));
    changes.enqueue.push(outboxItem(route, notice(`What you had waiting here was cancelled by ${cause}.`)));
  }
}
