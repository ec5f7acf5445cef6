import { accountOf } from "../config/account.ts";
import type { Needs } from "../services.ts";
import type { Job } from "./job.ts";

/** Who caused a job, and what they may do. */
export interface Caller {
  /** As `channel:id`. */
  account: string;
  /** The key of their session. */
  key: string;
  inRoom: boolean;
  /** Admitted by name or pairing. */
  isTrusted: boolean;
  isOwner: boolean;
  /** Only the owner asked, and only the owner will read the answer. */
  isPrivateToOwner: boolean;
}

export function callerOf(
  { channels, directory }: Needs<"channels" | "directory">,
  { envelope, task, edit }: Pick<Job, "envelope" | "task" | "edit">,
  key: string,
): Caller {
  const { origin, senderKind } = envelope;
  const account = accountOf(origin);
  const inRoom = origin.chatType !== "direct";
  if (task || edit) {
    const isScheduled = task?.kind === "cron" || task?.kind === "heartbeat" || task?.kind === "ask";
    const isOwners = task?.to === undefined || directory.isOwner(task.to);
    const isPrivateToOwner = isScheduled && isOwners;
    return { account, key, inRoom, isTrusted: false, isOwner: false, isPrivateToOwner };
  }
  const policy = channels.get(origin)?.policy;
  const isOwner = !senderKind && directory.isOwner(account);
  const isTrusted = isOwner || (policy !== undefined && directory.trusts(policy, envelope));
  return { account, key, inRoom, isTrusted, isOwner, isPrivateToOwner: isOwner && !inRoom };
}
