// Puts work that comes from no chat into the same inbox as messages.
import { HawserError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { MAX_MESSAGE_LENGTH, MAX_WAITING_MESSAGES } from "../base/limits.ts";
import type { Address, Origin } from "../channel/envelope.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { SYSTEM_CHANNEL } from "../identity/keys.ts";
import type { Change, Outcome, QueueItem } from "../store/port.ts";
import { type BackgroundTask, type Job, laneOf, type SessionEdit } from "./job.ts";
import type { Needs } from "../services.ts";

/** The origin of the work `name` on the channel `cron`, `hook` or `subagent`. */
export function backgroundOrigin(channel: string, name: string): Origin {
  return { channel, accountId: DEFAULT_ACCOUNT, chatType: "direct", peerId: name, chatId: name };
}

/** Resolves to the main session. */
export const SYSTEM_ORIGIN = backgroundOrigin(SYSTEM_CHANNEL, "main");

/** An origin that resolves to the session of whoever is at `address`. */
export function originAt({
  channel,
  accountId,
  chatType,
  peerId,
  chatId,
  threadId,
  topicId,
  scope,
}: Address & Pick<Origin, "scope">): Origin {
  return {
    channel,
    accountId,
    chatType,
    peerId: peerId ?? SYSTEM_CHANNEL,
    chatId: chatId ?? peerId!,
    threadId,
    topicId,
    ...(scope && { scope }),
  };
}

export type Work = { origin: Origin; text: string; key?: string } & ({ task: BackgroundTask } | { edit: SessionEdit });

export function inboxItem(services: Needs<"clock" | "directory">, { origin, text, ...work }: Work): QueueItem<Job> {
  const id = newId();
  const timing = "task" in work ? "turn" : ["reset", "delete"].includes(work.edit.kind) ? "interrupt" : "queued";
  const body: Job = { envelope: { id, origin, text }, receivedAt: services.clock.now(), timing, attempts: 0, ...work };
  return { lane: laneOf(services.directory, body), id, body };
}

export interface SubmitOptions extends Pick<Change, "records" | "dequeue"> {
  /** A second submission with this identity is a `duplicate`. */
  once?: string;
  /** It is refused as `full` if more jobs than this are in the session's lane. 0 means only when idle. */
  behindAtMost?: number;
  /** For text with a limit of its own. */
  maxLength?: number;
  /** More work for the same session, stored in the same commit. */
  followedBy?: Work;
}

/** Resolves once the work is stored. */
export function submit(
  services: Needs<"clock" | "directory" | "lanes">,
  work: Work,
  options: SubmitOptions = {},
): Promise<Outcome> {
  const { once, followedBy, behindAtMost = MAX_WAITING_MESSAGES, maxLength = MAX_MESSAGE_LENGTH, ...change } = options;
  if (work.text.length > maxLength) {
    throw new HawserError("bad-input", `The text has ${work.text.length} characters, and the limit is ${maxLength}.`);
  }
  const item = inboxItem(services, work);
  return services.lanes.commit({
    ...change,
    once: once === undefined ? undefined : { id: once, at: item.body.receivedAt },
    atMost: [{ lane: item.lane, items: behindAtMost }],
    enqueue: followedBy ? [item, inboxItem(services, followedBy)] : [item],
  });
}
