// The session resolver.
import { isEnabled } from "../commands/access.ts";
import type { Registry } from "../commands/registry.ts";
import { describeAddress } from "../delivery/routes.ts";
import { SYSTEM_CHANNEL } from "../identity/keys.ts";
import { isFromChat } from "../inbox/job.ts";
import { sentences } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import { type ExpiryReason, expiryReason } from "../sessions/expiry.ts";
import { messageEntry, said } from "../sessions/transcript.ts";
import type { Middleware } from "./context.ts";
import { LongHistories } from "./long-histories.ts";
import { words } from "./messages/index.ts";
import type { Handler, Run } from "./run.ts";
import { Session } from "./session.ts";

/** Opens the job's session and settles its expiry, before anything else looks at it. */
export function openSession(
  registry: Registry,
  middleware: readonly Middleware[],
): Handler<"config" | "store" | "clock" | "histories" | "languages"> {
  const longHistories = new LongHistories();

  const settle: ReturnType<typeof openSession> = async (run, next, services) => {
    const { job, draft, session } = run;
    const command = job.command && registry.get(job.command.name);
    // Middleware reads the session's id, so with any there must be a real one.
    const isNeedless = session.isNew && command?.needsNoSession && middleware.length === 0;

    if (job.guest || isNeedless) session.detach();
    // The answer to an approval belongs to the session that asked, so it begins no other.
    else if (job.decision) return next();
    else if (job.task?.kind === "cron") await session.rollOver("cron");
    else if (isFromChat(job)) {
      const locale = services.languages.noteLocale(job.envelope);
      if (locale) draft.changes.records.push(locale);
      const reason = expiryOf(run, services);
      // The reset waits for the running turn, and a command that overtakes it must not call the reset off.
      if (reason && run.assignment.overtakes) return next();
      if (reason) await expire(run, services, reason, command?.changesSession !== true);
      noteInteraction(run);
    } else if (job.edit && session.isNew && !job.key && job.envelope.origin.channel !== SYSTEM_CHANNEL) {
      // A row names its sender from the start, or a link of the same name could adopt it.
      describeSender(run);
    }
    return next();
  };

  return async (run, next, services) => {
    const { job, caller, draft } = run;
    draft.session = await Session.open(services, caller.key);
    if (!draft.session.row.hasLongHistory || !isFromChat(job)) return settle(run, next, services);
    return longHistories.inTurn(run, async (hasWaited) => {
      if (hasWaited) draft.session = await Session.open(services, caller.key);
      return settle(run, next, services);
    });
  };
}

/** Reads the session again, after other jobs have changed it under this one. */
export async function reopenSession(
  run: Run,
  services: Needs<"config" | "store" | "clock" | "histories">,
): Promise<void> {
  run.draft.session = await Session.open(services, run.caller.key);
  if (isFromChat(run.job) && !expiryOf(run, services)) noteInteraction(run);
}

/** Judged by when the message came, so that waiting in line expires nothing. */
function expiryOf({ session, job }: Run, { config }: Needs<"config">): ExpiryReason | undefined {
  return expiryReason(config, session.row, job.envelope.origin, job.receivedAt);
}

async function expire(
  run: Run,
  { config }: Needs<"config">,
  reason: ExpiryReason,
  isAnnounced: boolean,
): Promise<void> {
  const { session, replies, job } = run;
  const { unanswered = [] } = session.row;
  await session.rollOver(reason);
  if (unanswered.length > 0) {
    await session.append(...unanswered.map((text) => messageEntry(said("assistant", text))));
    session.update({ unanswered });
  }
  if (!isAnnounced) return;
  // No command reaches a private session.
  const mayResume = job.envelope.origin.scope !== "private" && isEnabled(config, { name: "resume" });
  const hasWayBack = mayResume && (await session.archives()).length > 0;
  replies.sendNotice(
    await run.language.say(sentences(words("sessionBegan", { reason }), hasWayBack && words("wayBack"))),
  );
}

function noteInteraction(run: Run): void {
  const { session, job, assignment } = run;
  session.update({ lastInteractionAt: job.receivedAt });
  if (assignment.overtakes) assignment.overtakes.overtakenAt = job.receivedAt;
  describeSender(run);
  mirrorRoute(run);
}

export function describeSender({ session, job: { envelope }, caller: { account, inRoom } }: Run): void {
  const { channel, chatType, accountId } = envelope.origin;
  const known = session.row.origin;
  const from = inRoom ? describeAddress(envelope.origin) : account;
  const label = (inRoom ? envelope.chatName : envelope.senderName)?.slice(0, 200) ?? known?.label;
  const username = inRoom ? undefined : (envelope.username?.slice(0, 200) ?? known?.username);
  const topic = envelope.topicName?.slice(0, 200) ?? known?.topic;
  if (known?.from === from && known.label === label && known.username === username && known.topic === topic) return;
  const origin = { ...known, label, username, topic, provider: channel, chatType, from, accountId };
  session.update({ chatType, origin });
}

/** Writes where replies go into the row, for the operator to read. */
export function mirrorRoute({ session, replies }: Run, to = replies.answerRoute!.to): void {
  const { lastChannel, lastTo, lastAccountId } = session.row;
  const described = describeAddress(to);
  if (lastChannel === to.channel && lastTo === described && lastAccountId === to.accountId) return;
  session.update({ lastChannel: to.channel, lastTo: described, lastAccountId: to.accountId });
}
