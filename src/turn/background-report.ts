// Where the outcome of background work goes.
import { textIn } from "../base/parts.ts";
import { cut } from "../base/text.ts";
import { accountOf } from "../config/account.ts";
import type { Content } from "../delivery/delivery.ts";
import { inboxItem, originAt } from "../inbox/submit.ts";
import { eventText } from "../inbox/system-events.ts";
import type { Needs } from "../services.ts";
import type { Run } from "./run.ts";

export const HEARTBEAT_OK = "HEARTBEAT_OK";

const ALL_IS_WELL = new RegExp(`^[\\s*\`]*${HEARTBEAT_OK}[\\s*\`.!]*$`);
const MAX_UNANSWERED = 3;
const MAX_UNANSWERED_LENGTH = 8000;

export function saysAllIsWell(answer: string): boolean {
  return ALL_IS_WELL.test(answer) || !answer.trim();
}

export function reportBack(run: Run, services: Needs<"clock" | "directory">, content: Content): void {
  const text = textIn(content.parts);
  const { session, replies, draft } = run;
  const { kind, parent } = run.job.task!;
  if (parent) return tellParent(run, services, `finished: ${text}`);
  const { homeRoute } = replies;
  if (!homeRoute || (!text.trim() && content.parts.length === 1)) return;
  replies.sendAnswer(content);
  if (!text.trim()) return;
  // The recipient's session notes it, so that a reply of "yes, do it" makes sense. A hook's output is untrusted, and stays out.
  const origin = originAt(homeRoute.to);
  if (kind === "cron") {
    draft.changes.enqueue.push(inboxItem(services, { origin, text, edit: { kind: "note" } }));
  } else if (kind === "ask" || (kind === "heartbeat" && services.directory.isOwner(accountOf(origin)))) {
    session.update({ unanswered: withUnanswered(session.row.unanswered, text) });
  }
}

export function withUnanswered(earlier: readonly string[] = [], text: string): string[] {
  return [...earlier, cut(text, MAX_UNANSWERED_LENGTH)].slice(-MAX_UNANSWERED);
}

/** Does nothing unless the job is a sub-agent's. */
export function tellParent({ job, draft, caller }: Run, services: Needs<"clock" | "directory">, news: string): void {
  if (!job.task?.parent) return;
  const { origin, key, sessionId } = job.task.parent;
  const text = eventText(`Sub-agent ${caller.key} ${news}`);
  draft.changes.enqueue.push(inboxItem(services, { origin, key, text, edit: { kind: "event", sessionId } }));
}
