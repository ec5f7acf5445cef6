// What is fetched only for a message that gets a turn, so that strangers and chatter cost the platform no requests.
import { promptPart } from "../agent/prompt.ts";
import { SECOND } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import type { Envelope } from "../channel/envelope.ts";
import type { Connection } from "../delivery/channels.ts";
import { isFromChat } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { describeSender } from "../turn/open-session.ts";
import type { Handler, Run } from "../turn/run.ts";
import { bounded } from "./quotes.ts";

type GatherNeeds = Needs<"channels" | "directory" | "clock" | "log" | "secrets">;

const PATIENCE = 10 * SECOND;
const UNREAD_THREAD = "(The thread's earlier messages could not be fetched.)";

export const gatherContext: Handler<keyof GatherNeeds> = (run, next, services) => {
  const { job, caller } = run;
  const { envelope } = job;
  const connection =
    (caller.inRoom || envelope.incomplete) && isFromChat(job) && services.channels.get(envelope.origin);
  if (!connection) return next();
  const roomPrompt = services.directory.roomSetting(connection.policy, envelope, "systemPrompt");
  if (roomPrompt) run.promptParts.push(promptPart("room", roomPrompt));
  return job.command || job.decision ? next() : lookUp(run, services, connection).then(next);
};

async function lookUp(run: Run, services: GatherNeeds, connection: Connection): Promise<void> {
  const { adapter } = connection;
  let { envelope } = run.job;
  if (adapter.thread && (await isFirstCallIntoThread(run, services, connection))) {
    const thread = await patiently(run, services, adapter.thread(envelope));
    // The thread holds all that was overheard in it.
    const own = (envelope.quotes ?? []).filter(({ kind }) => kind !== "earlier" || !thread);
    const others = (thread ?? [{ kind: "earlier", text: UNREAD_THREAD }]).filter(
      ({ messageId }) => !messageId || !own.some((quote) => quote.messageId === messageId),
    );
    if (others.length > 0) envelope = { ...envelope, quotes: bounded([...others, ...own]), incomplete: true };
  }
  if (envelope.incomplete && adapter.complete) {
    const whole = await patiently(run, services, adapter.complete(envelope));
    if (whole) envelope = { ...whole, quotes: whole.quotes && bounded(whole.quotes) };
  }
  replaceEnvelope(run, envelope);
  // The names that were looked up are the operator's to see too.
  describeSender(run);
}

export function replaceEnvelope(run: Run, envelope: Envelope): void {
  if (envelope === run.job.envelope) return;
  run.draft.job = { ...run.job, envelope };
  run.text = envelope.text;
}

/** After a reset it is not the first call: whoever asks for a new session does not want the thread in it again. */
async function isFirstCallIntoThread(
  { job: { envelope }, session, caller }: Run,
  { directory }: GatherNeeds,
  { policy }: Connection,
): Promise<boolean> {
  const { threadId } = envelope.origin;
  if (!caller.inRoom || !threadId || threadId === envelope.messageId) return false;
  if (directory.roomSetting(policy, envelope, "historyLimit") === 0) return false;
  return (await session.history()).length === 0 && (await session.archives()).length === 0;
}

/** Undefined if the platform fails or is slow. An answer without the context is better than none. */
async function patiently<Result>(
  run: Run,
  { clock, log, secrets }: GatherNeeds,
  request: Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await within(clock, PATIENCE, run.cancellation.race(request), () => {
      throw new Error("the platform did not answer in time");
    });
  } catch (error) {
    run.cancellation.throwIfCancelled();
    log.warn(`A message in ${run.caller.key} is answered without its context: ${secrets.redact(messageOf(error))}`);
    return undefined;
  }
}
