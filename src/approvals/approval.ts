// A call that waits for a person. It is a stored record, so nothing waits in memory.
import { DAY } from "../base/clock.ts";
import type { ToolCallPart } from "../base/parts.ts";
import type { Job } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import type { Row } from "../sessions/row.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

export interface HeldCall {
  part: ToolCallPart;
  /** Its input has been through the tool's schema already, and a second pass could change it. */
  isParsed?: boolean;
  /** What the schema made of the input, if it changed it. This is what is shown, and what runs. */
  input?: unknown;
}

export interface Approval {
  /** What people type after `/approve`. */
  id: string;
  askedAt: number;
  call: HeldCall;
  /** The job that made the call, without its words. The answer comes back as a job like it. */
  cause: Pick<Job, "envelope" | "botId" | "key" | "task">;
  /** The accounts of the person who caused the call, as they were then. */
  causedBy: string[];
  /** The job that carries the answer is in the inbox. */
  isAnswered?: boolean;
}

/** What a job carries once a person has answered. */
export interface Decision {
  id: string;
  call: HeldCall;
  isApproved: boolean;
}

export const OPEN_FOR_MS = DAY;

export function approvalsIn(store: Store): Table<Approval> {
  return new Table(store, "approvals");
}

/** An approval also needs its place in the row, which a reset or `/stop` takes away. */
export function isOpen({ id, askedAt, isAnswered }: Approval, row: Row | undefined, now: number): boolean {
  return !isAnswered && now - askedAt < OPEN_FOR_MS && row?.approvals?.includes(id) === true;
}

export function openApprovalsOf({ store, clock }: Needs<"store" | "clock">, row: Row): Approval[] {
  const approvals = (row.approvals ?? []).flatMap((id) => approvalsIn(store).get(id) ?? []);
  return approvals.filter((approval) => isOpen(approval, row, clock.now()));
}

export function keyOfApproval({ directory }: Needs<"directory">, { cause }: Approval): string {
  return cause.key ?? directory.keyOf(cause.envelope.origin);
}

/** An answered one gets a second day, since its job may still be waiting. */
export function expiredApprovals({ store, clock }: Needs<"store" | "clock">): RecordChange[] {
  const now = clock.now();
  return approvalsIn(store).removeWhere(
    ({ askedAt, isAnswered }) => now - askedAt >= OPEN_FOR_MS * (isAnswered ? 2 : 1),
  );
}
