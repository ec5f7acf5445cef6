// A person's answer becomes a job in the session that asked. That job runs the tool, under the steps that keep it to once.
import { newId } from "../base/ids.ts";
import { notice } from "../delivery/delivery.ts";
import { inboxLane, type Job } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import type { Change } from "../store/port.ts";
import type { Handler } from "../turn/run.ts";
import { type Approval, approvalsIn, keyOfApproval } from "./approval.ts";
import { words } from "./messages/index.ts";

/** The commit conflicts if anyone else answers first. */
export function decide(
  services: Needs<"store" | "clock" | "directory">,
  approval: Approval,
  isApproved: boolean,
): Required<Pick<Change, "records" | "enqueue">> {
  const { id, call, cause } = approval;
  const { name, arguments: input } = call.part;
  const text = isApproved
    ? `The waiting call of ${name} has been approved.`
    : `The waiting call of ${name} with ${JSON.stringify(input)} has been denied. It did not run.`;
  const body: Job = {
    ...cause,
    envelope: { ...cause.envelope, text },
    receivedAt: services.clock.now(),
    timing: "turn",
    attempts: 0,
    decision: { id, isApproved, call: { ...call, part: { ...call.part, id: `approved_${id}` } } },
  };
  return {
    records: [{ ...approvalsIn(services.store).set(id, { ...approval, isAnswered: true }), expect: approval }],
    enqueue: [{ lane: inboxLane(keyOfApproval(services, approval)), id: newId(), body }],
  };
}

/** Ends the approval with the job that carries its answer. One that was withdrawn while the job waited runs nothing. */
export const settleApproval: Handler<"store"> = (run, next, { store }) => {
  const { decision } = run.job;
  if (!decision) return next();
  const { draft, session, steps, replies, language } = run;
  const settle = async (): Promise<void> => {
    try {
      if (session.row.approvals?.includes(decision.id) || steps.calls.length > 0) return await next();
      if (session.isNew) session.detach();
      if (decision.isApproved)
        replies.sendAnswer(notice(await language.say(words("withdrawn", { tool: decision.call.part.name }))));
    } finally {
      draft.changes.records.push(approvalsIn(store).set(decision.id, null));
    }
  };
  return settle();
};
