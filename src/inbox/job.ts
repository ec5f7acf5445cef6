import type { Shown } from "../delivery/delivery.ts";
import type { Directory } from "../identity/directory.ts";
import type { BackgroundKind } from "../agent/agent.ts";
import type { Decision } from "../approvals/approval.ts";
import type { Address, Envelope } from "../channel/envelope.ts";
import type { TranscriptMessage } from "../sessions/transcript.ts";
import type { QueueItem } from "../store/port.ts";

/**
 * How a job takes its place in a session's lane.
 * `turn`: in order, and may be slow, so it can be overtaken and cancelled. `queued`: in order, and quick.
 * `immediate`: overtakes a running turn. `interrupt`: cancels the turns before it.
 */
export type Timing = "turn" | "queued" | "immediate" | "interrupt";

/** A turn that no person's message caused. */
export interface BackgroundTask {
  kind: BackgroundKind;
  /** A recipient such as `telegram:123`. Absent: the owner's first id. */
  to?: string;
  /** Exactly where `to` is, if that is known. */
  address?: Address;
  /** False: the answer is only recorded. */
  deliver: boolean;
  /** Its recipient was admitted when it was stored, so it is dropped if they have been shut out since. */
  wasAdmitted?: true;
  model?: string;
  /** The session that a sub-agent reports to. */
  parent?: { origin: Envelope["origin"]; key?: string; sessionId: string };
}

/** A change to a session that must wait its turn but needs no agent. */
export interface SessionEdit {
  /** `event`: queue the text as a system event. `note`: record it as the assistant's words. */
  kind: "event" | "note" | "reset" | "delete";
  /** It applies only while the session has this id. */
  sessionId?: string;
}

/** A message in the inbox. */
export interface Job {
  envelope: Envelope;
  receivedAt: number;
  timing: Timing;
  /** How many times it has begun. */
  attempts: number;
  /** The bot that accepted it. No other resumes it. */
  botId?: string;
  /** The session, for work that names one instead of coming from a chat. */
  key?: string;
  task?: BackgroundTask;
  edit?: SessionEdit;
  /** It carries a person's answer to an approval, back to the session that asked. */
  decision?: Decision;
  /** The command that it runs. The text of a job without one is never read as a command. */
  command?: { name: string; args: string };
  /** For `/retry`: the question as the transcript had it, and the calls and results that it already led to. */
  retry?: { entryId: string; question: TranscriptMessage; steps: TranscriptMessage[] };
  /** In a room, its replies are for the sender alone. */
  isPrivate?: boolean;
  /** The rest of the room must never see them. */
  isConfidential?: boolean;
  /** From someone who is not admitted, and may only finish a link with the owner or answer an approval. */
  guest?: boolean;
  /** It began in another lane, before its session moved. */
  moved?: boolean;
  preview?: Shown;
}

export const INBOX_PREFIX = "in:";

export function inboxLane(key: string): string {
  return INBOX_PREFIX + key;
}

/** A lane's items as jobs. Storage format 1 called an edit `chore`. */
export function asJobs(items: readonly QueueItem[]): readonly QueueItem<Job>[] {
  const stored = items as readonly QueueItem<Job & { chore?: SessionEdit }>[];
  if (!stored.some(({ body }) => body.chore)) return stored;
  return stored.map(({ body: { chore, ...job }, ...item }) => ({ ...item, body: { edit: chore, ...job } }));
}

/** Its text is what a person wrote. */
export function isWritten(job: Job): boolean {
  return isFromChat(job) && !job.decision;
}

export function isFromChat(job: Job): boolean {
  return !job.task && !job.edit;
}

/** It runs only once the bot of its origin is connected. */
export function needsBot(job: Job): boolean {
  return isFromChat(job) || job.task?.kind === "ask";
}

/** A heartbeat or a wake runs in the main session, which is a person's. */
export function borrowsSession(
  task: BackgroundTask | undefined,
): task is BackgroundTask & { kind: "heartbeat" | "wake" } {
  return task?.kind === "heartbeat" || task?.kind === "wake";
}

/** The lane that the job belongs in now. A link, an unlink or a moved room may have changed it. */
export function laneOf(directory: Directory, job: { key?: string; envelope: Pick<Envelope, "origin"> }): string {
  return inboxLane(job.key ?? directory.keyOf(job.envelope.origin));
}
