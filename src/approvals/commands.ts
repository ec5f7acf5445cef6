import { z } from "zod";
import { excerpt } from "../base/text.ts";
import { type Answer, listChoices } from "../commands/answer.ts";
import type { Command } from "../commands/command.ts";
import { joined, lines, type Phrase, verbatim } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import type { Row } from "../sessions/row.ts";
import type { Run } from "../turn/run.ts";
import { type Approval, approvalsIn, isOpen, keyOfApproval, openApprovalsOf } from "./approval.ts";
import { decide } from "./decide.ts";
import { words } from "./messages/index.ts";
import { isNamedApprover, mayAnswer, type RightsNeeds, wasAskedOf } from "./rights.ts";

type AnswerNeeds = RightsNeeds & Needs<"store" | "clock">;

const MAX_LISTED = 10;
const args = z.object({ id: z.string().optional() });

export const approve = answering("approve");
export const deny = answering("deny");

function answering(name: "approve" | "deny"): Command<keyof AnswerNeeds, typeof args> {
  return {
    name,
    description: words(`${name}Description`),
    // The question says what to press or type.
    hidden: true,
    isAlwaysEnabled: true,
    args,
    timing: "immediate",
    needsNoSession: true,
    letsGuestIn: (envelope, _typed, services) => isNamedApprover(services, envelope),
    async run(run, { id }, services) {
      const chosen = id ? await withId(run, services, id.toUpperCase()) : await onlyOpen(run, services, name);
      if (!("call" in chosen)) return chosen;
      const { records, enqueue } = decide(services, chosen, name === "approve");
      run.draft.changes.records.push(...records);
      run.draft.changes.enqueue.push(...enqueue);
      return words(name === "approve" ? "approved" : "denied", { tool: chosen.call.part.name });
    },
  };
}

async function withId(run: Run, services: AnswerNeeds, id: string): Promise<Approval | Answer> {
  const approval = approvalsIn(services.store).get(id);
  if (!approval || !(await isStillOpen(run, services, approval))) return words("closed");
  return mayAnswer(services, approval, run.job.envelope) ? approval : words("notYours");
}

/** Only what this sender was asked counts, so the owner never approves unseen what was put to someone else. */
async function onlyOpen(run: Run, services: AnswerNeeds, command: string): Promise<Approval | Answer> {
  const open: Approval[] = [];
  for (const approval of approvalsIn(services.store).all.values())
    if (wasAskedOf(services, approval, run.job.envelope) && (await isStillOpen(run, services, approval)))
      open.push(approval);
  if (open.length < 2) return open[0] ?? words("noneOpen");
  const choices = open
    .slice(-MAX_LISTED)
    .map(({ id, call }) => ({ label: verbatim(excerpt(`${call.part.name} ${id}`)), command, args: id }));
  return lines(words("several", { count: open.length }), listChoices(choices));
}

async function isStillOpen({ session, job }: Run, services: AnswerNeeds, approval: Approval): Promise<boolean> {
  const key = keyOfApproval(services, approval);
  // This very message may have brought a timed reset.
  const row = key === session.key ? session.row : await services.store.row(key);
  return isOpen(approval, row, job.receivedAt);
}

/** A line for `/status`. Undefined if nothing is open. */
export function describeOpenApprovals(services: Needs<"store" | "clock">, row: Row): Phrase | undefined {
  const calls = openApprovalsOf(services, row).map(({ id, call }) => verbatim(`${call.part.name} (${id})`));
  return calls.length > 0 ? words("open", { calls: joined(", ", calls) }) : undefined;
}

/** For `/stop`. Returns what to say, if anything was open. */
export function withdrawApprovals({ session, draft }: Run, services: Needs<"store" | "clock">): Phrase | undefined {
  const { length: count } = openApprovalsOf(services, session.row);
  draft.changes.records.push(...(session.row.approvals ?? []).map((id) => approvalsIn(services.store).set(id, null)));
  if (session.row.approvals) session.update({ approvals: null });
  return count > 0 ? words("allWithdrawn", { count }) : undefined;
}

/** For `/undo`: the questions that these calls asked. */
export function withdrawApprovalsOf(
  { session, draft }: Run,
  { store }: Needs<"store">,
  callIds: readonly string[],
): void {
  const approvals = approvalsIn(store);
  const { approvals: ids = [] } = session.row;
  const withdrawn = ids.filter((id) => callIds.includes(approvals.get(id)?.call.part.id ?? ""));
  if (withdrawn.length === 0) return;
  draft.changes.records.push(...withdrawn.map((id) => approvals.set(id, null)));
  session.update({ approvals: ids.filter((id) => !withdrawn.includes(id)) });
}
