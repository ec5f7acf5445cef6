import { expiryReason } from "../sessions/expiry.ts";
import { describeAddress } from "../delivery/routes.ts";
import { SYSTEM_CHANNEL } from "../identity/keys.ts";
import type { Exchange } from "./exchange.ts";
import { isFromChat } from "../inbox/job.ts";
import { said, Session } from "./session.ts";

const WHY = { daily: "daily reset", idle: "the last one was idle too long" };
// These say themselves what became of the session.
const SELF_EXPLAINING = ["new", "reset", "resume"];
// These are no reason to create one.
const SESSIONLESS = ["help", "start", "whoami"];

/** Opens the job's session and settles its expiry, before anything else looks at it. */
export async function resolveSession(exchange: Exchange): Promise<void> {
  const { services, job, origin, key } = exchange;
  const session = (exchange.session = await Session.open(services, key));
  if (job.guest || (session.isNew && SESSIONLESS.includes(job.command?.name ?? ""))) return session.detach();
  if (job.task?.kind === "cron") return session.rollOver("cron");
  // A row names its sender from the start, or a link of the same name could adopt it.
  if (job.chore && session.isNew && !job.key && origin.channel !== SYSTEM_CHANNEL) describeSender(exchange);
  if (!isFromChat(job)) return;

  // Judged by when the message came, so that waiting in line expires nothing.
  const reason = expiryReason(services.config, session.row, origin, job.receivedAt);
  // The reset waits for the turn, and a command that overtakes it must not call the reset off.
  if (reason && exchange.turnRunningSince !== undefined) return;
  if (reason) {
    const { unanswered = [] } = session.row;
    await session.rollOver(reason);
    if (unanswered.length > 0) {
      await session.append(...unanswered.map((text) => said("assistant", text)));
      session.update({ unanswered });
    }
    if (!SELF_EXPLAINING.includes(job.command?.name ?? "")) {
      const wayBack = (await session.archives()).length > 0 ? " /resume goes back to the last one." : "";
      exchange.sendNotice(`A new session has begun (${WHY[reason]}).${wayBack}`);
    }
  }
  session.update({ lastInteractionAt: job.receivedAt });
  describeSender(exchange);
  mirrorRoute(exchange);
}

function describeSender({ session, origin, envelope, account, inRoom }: Exchange): void {
  const { channel, chatType, accountId } = origin;
  const known = session.row.origin;
  const from = inRoom ? describeAddress(origin) : account;
  const label = (inRoom ? envelope.chatName : envelope.senderName)?.slice(0, 200) ?? known?.label;
  if (known?.from === from && known.label === label) return;
  session.update({ chatType, origin: { ...known, label, provider: channel, chatType, from, accountId } });
}

/** Writes where replies go into the row, for the operator to read. */
export function mirrorRoute({ session, answerRoute }: Exchange, to = answerRoute!.to): void {
  const { lastChannel, lastTo, lastAccountId } = session.row;
  const described = describeAddress(to);
  if (lastChannel === to.channel && lastTo === described && lastAccountId === to.accountId) return;
  session.update({ lastChannel: to.channel, lastTo: described, lastAccountId: to.accountId });
}
