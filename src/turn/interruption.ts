// What `/stop`, `/new`, `/reset` and the operator's resets do to the turns before them.
import { notice, outboxItem, outboxLane, removal } from "../delivery/delivery.ts";
import { originRoute, type Route } from "../delivery/routes.ts";
import { callerOf } from "../inbox/caller.ts";
import { borrowsSession, isFromChat, type Job } from "../inbox/job.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import { messageEntry } from "../sessions/transcript.ts";
import type { QueueItem } from "../store/port.ts";
import { words } from "./messages/index.ts";
import { reopenSession } from "./open-session.ts";
import type { Run } from "./run.ts";
import { StepLog } from "./step-log.ts";
import { takeBackRetried } from "./take-back.ts";

export type InterruptionNeeds = Needs<
  "config" | "store" | "clock" | "histories" | "directory" | "channels" | "languages"
>;

/** Stops the running turn, and puts the end of every earlier turn in this job's draft. */
export async function interruptEarlierTurns(run: Run, services: InterruptionNeeds): Promise<void> {
  const turns = await run.timeLimit.pausedFor(() => run.assignment.interruptEarlierTurns());
  await reopenSession(run, services);
  for (const turn of turns) if (turn.body.attempts > 0) await keepWhatWasDone(run, services, turn);
  await cancelJobs(run, services, turns);
  run.interrupted = describeCancelled(turns);
}

async function keepWhatWasDone(run: Run, services: InterruptionNeeds, { id, body }: QueueItem<Job>): Promise<void> {
  const steps = new StepLog(run.assignment, id);
  await steps.load(services.store);
  run.draft.changes.dequeue.push(...steps.storedItems());
  if (borrowsSession(body.task) || !steps.mayBeReadBy(services.directory, callerOf(services, body, run.caller.key)))
    return;
  const messages = steps.asUnfinishedTurn("aborted", steps.stoppedText);
  if (messages.length === 0) return;
  await takeBackRetried(run.session, body, services.store);
  await run.session.append(...messages.map(messageEntry));
}

/** Undefined if nothing is cancelled. */
function describeCancelled(cancelled: readonly QueueItem<Job>[]): Phrase | undefined {
  const waiting = cancelled.filter(({ body }) => body.attempts === 0).length;
  if (waiting === cancelled.length) return waiting > 0 ? words("cancelled", { count: waiting }) : undefined;
  return waiting > 0 ? words("stoppedAndCancelled", { count: waiting }) : words("stopped");
}

/** Ends the jobs, and tells their senders, unless they can read it in the command's reply. */
async function cancelJobs(
  { draft: { changes }, replies: { homeRoute }, job }: Run,
  { languages }: InterruptionNeeds,
  cancelled: readonly QueueItem<Job>[],
): Promise<void> {
  const told = new Set([homeRoute && readersOf(homeRoute)]);
  const cause = job.command ? words("cancelledByCommand", { name: job.command.name }) : words("cancelledByOperator");
  for (const { lane, id, body } of cancelled) {
    changes.dequeue.push({ lane, id });
    if (body.preview) changes.enqueue.push(removal(body.preview));
    const route = originRoute(body.envelope, body.botId);
    if (!isFromChat(body) || (told.has(readersOf(route)) && !body.envelope.native)) continue;
    told.add(readersOf(route));
    changes.enqueue.push(outboxItem(route, notice(await languages.ofSender(body.envelope).say(cause))));
  }
}

/** Names a chat, or the one member of it who is shown a private reply. */
function readersOf(route: Route): string {
  return route.to.isPrivate ? `${outboxLane(route)} ${route.to.peerId}` : outboxLane(route);
}
