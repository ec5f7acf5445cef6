// Resetting and deleting go through the session's lane, so that they never race with a turn.
import { approvalsIn, keyOfApproval } from "../approvals/approval.ts";
import { MINUTE, pause, systemClock } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import { accountsOf } from "../identity/join-accounts.ts";
import { buttonTextErasures } from "../replies/button-texts.ts";
import { notice, outboxItem } from "../delivery/delivery.ts";
import { words } from "../delivery/messages/index.ts";
import { takeBack } from "../delivery/take-back.ts";
import { WithdrawnReplies } from "../delivery/withdrawn-replies.ts";
import { inboxLane } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { inboxItem, originAt, SYSTEM_ORIGIN } from "../inbox/submit.ts";
import { assertListsWhole } from "../store/lost-lists.ts";
import { inBatches } from "./batches.ts";
import { findSession, fullKey, noSuchSession } from "./lookup.ts";
import { erasure } from "./retention.ts";
import { type KeySet, keySetOf, unlistedArchivesOf } from "./unlisted-archives.ts";

type EditNeeds = Needs<"config" | "store" | "lanes" | "clock" | "directory">;

const POLL_MS = 10;

export interface ResetResult {
  key: string;
  previousSessionId: string;
  sessionId: string;
}

export interface DeleteResult {
  key: string;
  /** The session's own, and its archives. */
  transcriptsErased: number;
}

export async function resetSession(services: EditNeeds, written: string): Promise<ResetResult> {
  const { key, row } = await findSession(services, written);
  await editInLane(services, key, "reset", row.sessionId);
  return { key, previousSessionId: row.sessionId, sessionId: (await findSession(services, key)).row.sessionId };
}

/** It also works on a key whose row a cleanup removed, and of which only archives are left. */
export async function deleteSession(services: EditNeeds & Needs<"languages">, written: string): Promise<DeleteResult> {
  const key = fullKey(services.config, written);
  await assertListsWhole(services.store, [key]);
  if (await services.store.row(key)) await eraseUnsentReplies(services, key);
  const transcriptsErased = await eraseSessions(services, [key]);
  if (transcriptsErased === 0) throw noSuchSession(key);
  await services.store.purge?.();
  return { key, transcriptsErased };
}

/** They hold the session's text, and may wait for a day, or for a bot that never comes back. */
async function eraseUnsentReplies(services: EditNeeds & Needs<"languages">, key: string): Promise<void> {
  const { store, directory, languages, lanes } = services;
  const { chats, ...change } = await takeBack(services, (to) => directory.keyOf(originAt(to)) === key);
  if (chats.length === 0) return;
  for (const chat of chats)
    change.enqueue.push(outboxItem(chat, notice(await languages.at(chat.to).say(words("repliesErased")))));
  await lanes.commit(change);
  await new WithdrawnReplies(store).clearAllAway();
}

/**
 * Returns how many transcripts it erased. The store may keep traces of them until it is purged.
 * `all` may also name keys of which nothing but an unlisted archive is left.
 */
export async function eraseSessions(
  services: EditNeeds,
  keys: readonly string[],
  all = keySetOf(keys),
): Promise<number> {
  return eraseRemains(services, await endSessions(services, keys), all);
}

interface EndedSessions {
  keys: readonly string[];
  /** The accounts that last wrote in the DMs among them. */
  writers: string[];
  transcriptsErased: number;
}

/** The first half of `eraseSessions`: it stops their turns, and erases what their rows and lists name. */
export async function endSessions(services: EditNeeds, keys: readonly string[]): Promise<EndedSessions> {
  const { store } = services;
  await assertListsWhole(store, keys);
  const rows = await Promise.all(keys.map((key) => store.row(key)));
  const writers = rows.flatMap((row) => (row?.chatType === "direct" && row.origin?.from) || []);
  let transcriptsErased = 0;
  for (const key of keys) transcriptsErased += await eraseListed(services, key);
  return { keys, writers, transcriptsErased };
}

/** The second half, which looks through the whole store for what nothing leads to. It counts both halves' transcripts. */
export async function eraseRemains(services: EditNeeds, ended: EndedSessions, all: KeySet): Promise<number> {
  const { store } = services;
  const unlisted = await unlistedArchivesOf(store, all);
  await inBatches(unlisted, (name) => store.commit({ transcripts: [erasure(name)] }));
  const records = approvalsIn(store).removeWhere((approval) => all.has(keyOfApproval(services, approval)));
  const accounts = accountsOf(services.directory.people, ...ended.writers);
  const transcripts = await buttonTextErasures(store, { keys: ended.keys, accounts });
  if (records.length + transcripts.length > 0) await store.commit({ records, transcripts });
  return ended.transcriptsErased + unlisted.length;
}

/** Cancels the turns that wait for a session which has not begun yet. */
export async function cancelFirstTurns(services: EditNeeds, key: string): Promise<void> {
  const { store } = services;
  const [row, waiting] = await Promise.all([store.row(key), store.queue(inboxLane(key))]);
  if (!row && waiting.length > 0) await editInLane(services, key, "delete");
}

async function eraseListed(services: EditNeeds, key: string): Promise<number> {
  const { store } = services;
  const [row, listed] = await Promise.all([store.row(key), store.archives(key)]);
  if (row) await editInLane(services, key, "delete", row.sessionId);
  else if (listed.length > 0) {
    const outcome = await store.commit({
      atMost: [{ lane: inboxLane(key), items: 0 }],
      sessions: [{ key, expect: null, archives: [] }],
      transcripts: listed.map(({ transcript }) => erasure(transcript)),
    });
    if (outcome !== "committed") throw new HawserError("store-failed", `${key} has just come into use. Try again.`);
  }
  return (row ? 1 : 0) + listed.length;
}

async function editInLane(
  services: EditNeeds,
  key: string,
  kind: "reset" | "delete",
  sessionId?: string,
): Promise<void> {
  const { store, lanes } = services;
  // No limit on the lane's length: a flooded session is the one that most needs this.
  const item = inboxItem(services, { origin: SYSTEM_ORIGIN, text: "", key, edit: { kind } });
  await lanes.commit({ enqueue: [item] });
  // The lane may be another gateway's, so only the store can say when it is done.
  for (let waited = 0; (await store.queue(item.lane)).some(({ id }) => id === item.id); waited += POLL_MS) {
    if (waited > MINUTE || lanes.stopped.aborted)
      throw new HawserError("store-failed", `The ${kind} of ${key} is stored, and will happen when its turn comes.`);
    await pause(systemClock, POLL_MS);
  }
  if (sessionId && (await store.row(key))?.sessionId === sessionId)
    throw new HawserError("store-failed", `The ${kind} of ${key} failed. \`hawser status\` says why.`);
}
