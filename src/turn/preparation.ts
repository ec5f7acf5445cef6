// The handlers that decide whether a job may begin, and make it ready to.
import { LRUCache } from "lru-cache";
import { backoffMs, pause } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { notice } from "../delivery/delivery.ts";
import type { Attempts } from "../inbox/attempts.ts";
import { isFromChat, type Job, laneOf } from "../inbox/job.ts";
import { joined, restOfAlbum, restOfThought } from "../inbox/joining.ts";
import type { Slots } from "../inbox/slots.ts";
import { type Phrase, sentences } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { words } from "./messages/index.ts";
import type { Handler, Run } from "./run.ts";

// A link conflicts with each turn that ends in the other session meanwhile, so the first few tries need no pause.
const SETBACKS_WITHOUT_PAUSE = 5;
const MAX_SETBACKS = 12;

/** A job whose commit conflicts, or whose session cannot be read, is tried again more and more slowly, and then given up. */
export function pauseAfterSetbacks(): Handler<"clock" | "log" | "failures" | "store"> {
  const setbacks = new LRUCache<string, number>({ maxSize: 10_000, sizeCalculation: () => 1 });

  return async (run, next, services) => {
    const { item, cancellation } = run.assignment;
    let cause: unknown;
    if (setbacks.size > 0) run.setbacks = setbacks.get(item.id) ?? 0;
    try {
      await next();
      if (!run.draft.hasConflicted) return;
      cause = new Error("The session kept changing while the answer was being stored.");
    } catch (error) {
      cause = error;
    }
    if (cancellation.reason) return;

    const count = run.setbacks + 1;
    setbacks.set(item.id, count);
    if (count >= MAX_SETBACKS) {
      run.draft.discard();
      run.draft.changes.records.push(...services.failures.record("turn", run.caller.key, cause));
      return endWithNotice(run, services, sentences(words("sorry"), words("causeInLog")));
    }
    if (count <= SETBACKS_WITHOUT_PAUSE) return;
    services.log.warn(`A job in ${run.caller.key} will be tried again: ${messageOf(cause)}`);
    await pause(services.clock, backoffMs(count - SETBACKS_WITHOUT_PAUSE), cancellation.signal);
  };
}

export function waitForSlot(slots: Slots): Handler {
  return ({ job, caller, assignment }, next) => {
    if (job.timing !== "turn") return next();
    const begin = (): Promise<void> => {
      assignment.allowOvertaking(false);
      return next();
    };
    const sender = job.task?.kind ?? caller.account;
    return slots.hold(sender, assignment.cancellation, begin, () => assignment.allowOvertaking(true));
  };
}

export const joinMessages: Handler<"clock" | "store" | "config" | "channels"> = (run, next, services) => {
  const { job, draft, assignment } = run;
  const { item, waiting, cancellation } = assignment;
  const goOnWith = (laterParts: QueueItem<Job>[]): Promise<void> => {
    if (laterParts.length === 0) return next();
    draft.job = { ...job, envelope: joined(job.envelope, laterParts) };
    draft.changes.dequeue.push(...laterParts.map(({ lane, id }) => ({ lane, id })));
    run.text = draft.job.envelope.text;
    return next();
  };
  if (job.command || job.retry || !isFromChat(job)) return next();
  if (job.envelope.albumId) return restOfAlbum(services, item, cancellation.signal).then(goOnWith);
  return waiting.length > 1 && job.attempts <= 1 ? goOnWith(restOfThought(services, item, waiting)) : next();
};

export const checkAccess: Handler<"channels" | "directory" | "store"> = (run, next, services) => {
  const { job, assignment } = run;
  const { channels, directory } = services;
  // The scheduler takes a job that has moved to its new lane.
  if (assignment.cancellation.reason || laneOf(directory, job) !== assignment.lane.name) return Promise.resolve();
  const needsAdmission = isFromChat(job) ? !job.guest : job.task?.wasAdmitted;
  const policy = needsAdmission && channels.get(job.envelope.origin)?.policy;
  if (!policy || directory.admits(policy, job.envelope)) return next();
  return endWithNotice(run, services, words("noLongerAdmitted"));
};

export function countAttempt(attempts: Attempts): Handler {
  return async ({ job, draft, session, assignment }, next) => {
    const isCounted = attempts.takeCounted(assignment.item.id);
    if (!isCounted && !job.edit) draft.job = { ...job, attempts: job.attempts + 1 };
    // The same commit stores the start of a new session, or messages that were joined.
    const needsCommit = !job.edit && (!isCounted || session.hasUnsavedStart || draft.changes.dequeue.length > 0);
    if (needsCommit && (await draft.save()) !== "committed") return;
    if (job.timing === "turn") assignment.allowOvertaking(true);
    return next();
  };
}

async function endWithNotice(
  { job, draft, replies, steps, language }: Run,
  { store }: Needs<"store">,
  phrase: Phrase,
): Promise<void> {
  if (!job.task) replies.sendHome(notice(await language.say(phrase)));
  await steps.load(store);
  draft.changes.dequeue.push(...steps.storedItems());
  await draft.finish();
}
