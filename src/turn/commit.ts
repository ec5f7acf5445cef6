import { type Delivery, notice, OUTBOX_PREFIX } from "../delivery/delivery.ts";
import { type Backlogs, MAX_BACKLOG, replySize } from "../inbox/backlogs.ts";
import { callerOf } from "../inbox/caller.ts";
import { isFromChat, laneOf } from "../inbox/job.ts";
import { Interrupted } from "../inbox/scheduler.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { concludeFailure, concludeTurn } from "./conclude.ts";
import { words } from "./messages/index.ts";
import type { Handler, Run } from "./run.ts";

export interface JobReport {
  kind: string;
  outcome: "done" | "failed" | "cancelled";
  /** Since it was received. */
  ms: number;
  /** It reached the agent. */
  isTurn: boolean;
  inputTokens: number;
  outputTokens: number;
}

// A reply up to this long is always queued, so that commands and refusals still work for a sender who is past the limit.
const SHORT_REPLY = 8000;

/** Adds a feature's own changes to a job's commit, once it is known how the job ended. */
export type Conclusion = (run: Run, hasFailed: boolean) => void | Promise<void>;

/** Runs the rest of the chain, and commits what came of it. A job that the scheduler cancelled stays in the inbox. */
export function commitAtEnd(
  backlogs: Backlogs,
  observers: ReadonlySet<(report: JobReport) => void>,
  conclusions: readonly Conclusion[],
): Handler<"models" | "clock" | "channels" | "directory" | "failures" | "secrets"> {
  return async (run, next, services) => {
    const { assignment, steps, job } = run;
    let outcome: JobReport["outcome"] = "done";
    try {
      try {
        await run.cancellation.race(next());
      } finally {
        run.timeLimit.end();
        await run.agentTurn?.progress?.stop();
      }
      if (!assignment.cancellation.reason) await concludeTurn(run, services);
    } catch (error) {
      outcome = "failed";
      if (!assignment.cancellation.reason) await concludeFailure(run, services, error);
    }

    for (const conclude of assignment.cancellation.reason ? [] : conclusions) {
      const concluding = conclude(run, outcome === "failed");
      if (concluding) await concluding;
    }

    const { reason } = assignment.cancellation;
    if (reason) outcome = "cancelled";
    // The job that interrupted this one puts its steps in the history.
    if (reason instanceof Interrupted && run.agentTurn) await steps.saveStopped(run.agentTurn.unstoredText());
    await steps.close();
    if (!reason && !hasLostItsReaders(run, services)) await finish(run, backlogs);

    const kind = job.edit?.kind ?? job.task?.kind ?? (job.command ? "command" : "chat");
    const { inputTokens, outputTokens } = run.spending;
    const [ms, isTurn] = [services.clock.now() - job.receivedAt, run.agentTurn !== undefined];
    for (const observe of observers) observe({ kind, outcome, ms, isTurn, inputTokens, outputTokens });
  };
}

/** The sender left this session, or stopped being the owner, while the agent was writing. The job then runs again. */
function hasLostItsReaders(
  { agentTurn, job, caller, assignment }: Run,
  services: Needs<"channels" | "directory">,
): boolean {
  if (!agentTurn) return false;
  if (laneOf(services.directory, job) !== assignment.lane.name) return true;
  return caller.isPrivateToOwner && !callerOf(services, job, caller.key).isPrivateToOwner;
}

async function finish(run: Run, backlogs: Backlogs): Promise<void> {
  const { job, draft, replies, session, spending, assignment } = run;
  if (run.interrupted) replies.sendHome(notice(await run.language.say(run.interrupted)));
  // The platform shows a native command as pending until something answers it.
  if (job.envelope.native && draft.changes.enqueue.length === 0)
    replies.sendHome(notice(await run.language.say(words("done"))));
  // Without this, the turn's commit would undo the later time that the overtaking command stored.
  if (assignment.overtakenAt) session.update({ lastInteractionAt: assignment.overtakenAt });
  const spent = spending.inputTokens + spending.outputTokens;
  if (spent > 0) session.update({ spentTokens: (session.row.spentTokens ?? 0) + spent });
  draft.changes.dequeue.push(...run.steps.storedItems());

  const sender = run.caller.account;
  while (backlogs.isInDoubt(sender)) await backlogs.recount(sender);
  for (const item of isFromChat(job) ? draft.changes.enqueue : []) {
    if (!item.lane.startsWith(OUTBOX_PREFIX)) continue;
    const reply = item as QueueItem<Delivery>;
    if (backlogs.sizeOf(sender) > MAX_BACKLOG && replySize(reply.body) > SHORT_REPLY)
      reply.body = { ...reply.body, fileName: undefined, ...notice(await run.language.say(words("replyNotSent"))) };
    backlogs.add(sender, reply);
  }
  await draft.finish();
}
