// When a key changes, the conversation follows it.
import { HawserError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { foldAccount, foldId, splitAccount } from "../config/account.ts";
import { adoptedKey } from "./adoption.ts";
import { traceOf } from "./key-parts.ts";
import { personKey } from "./keys.ts";
import type { People, Person } from "./people.ts";
import { archiveOf, mergeArchives } from "../sessions/rollover.ts";
import type { Row } from "../sessions/row.ts";
import { movedMarker, transcriptName } from "../sessions/transcript.ts";
import { lostListsAfterMove } from "../store/lost-lists.ts";
import type { Change, SessionChange, TranscriptChange } from "../store/port.ts";
import type { Needs } from "../services.ts";

export type MovingNeeds = Needs<"config" | "directory" | "store" | "histories" | "clock">;

export type SessionChanges = Required<Pick<Change, "sessions" | "transcripts" | "records">>;

/** How often a move may conflict with other work before it is given up. */
export const MAX_TRIES = 100;

/** Moves sessions all at once, from each key of `newKeys` to its value. It conflicts if one is written to first. */
export async function moveSessions(
  services: MovingNeeds,
  newKeys: ReadonlyMap<string, string>,
): Promise<SessionChanges> {
  const sources = new Map<string, string[]>();
  for (const [from, to] of newKeys) {
    // A session already under the new key is merged too, unless it is itself moving.
    if (!sources.has(to)) sources.set(to, newKeys.has(to) ? [] : [to]);
    sources.get(to)!.push(from);
  }
  const merges = await Promise.all([...sources].map(([to, keys]) => merge(services, keys, to)));
  return {
    sessions: [...merges.flatMap(({ removals }) => removals), ...merges.map(({ placement }) => placement)],
    transcripts: merges.flatMap(({ transcripts }) => transcripts),
    records: lostListsAfterMove(services.store, newKeys),
  };
}

/** The session last spoken in continues under `toKey`, and the others stay resumable. */
async function merge(
  { store, histories, clock }: MovingNeeds,
  keys: string[],
  toKey: string,
): Promise<{ removals: SessionChange[]; placement: SessionChange; transcripts: TranscriptChange[] }> {
  const now = clock.now();
  const found = await Promise.all(
    keys.map(async (key) => ({ key, row: await store.row(key), archives: await store.archives(key) })),
  );
  const live = await Promise.all(
    found.flatMap(({ key, row }) => (row ? [histories.of(row).then((history) => ({ key, row, history }))] : [])),
  );
  const [latest, ...older] = live.sort(
    (a, b) =>
      (b.history.lastSpokenAt ?? "").localeCompare(a.history.lastSpokenAt ?? "") || b.row.updatedAt - a.row.updatedAt,
  );

  const archives = new Map(found.map((session) => [session.key, session.archives]));
  const transcripts: TranscriptChange[] = [];
  let continued = latest?.row;
  for (const { key, row, history } of live) {
    if (key === toKey || !history.lastEntry) continue;
    const { id, type } = history.lastEntry;
    const timestamp = new Date(now).toISOString();
    const marker = { ...movedMarker(toKey), id: newId(), parentId: type === "session" ? null : id, timestamp };
    transcripts.push({ name: transcriptName(row), append: [marker] });
    if (row === continued) continued = { ...row, lastEntryId: marker.id };
  }
  for (const { key, row, history } of older) {
    const archive = archiveOf(row, history, now);
    archives.set(key, [archive, ...archives.get(key)!]);
    transcripts.push({ name: transcriptName(row), renameTo: archive.transcript });
  }

  const removals = found.map(({ key, row }) => {
    const expect = row ? { sessionId: row.sessionId, lastEntryId: row.lastEntryId ?? null } : null;
    return { key, expect, remove: true, archives: [] };
  });
  return {
    removals,
    placement: { key: toKey, patch: continued, archives: mergeArchives([...archives.values()]) },
    transcripts,
  };
}

/** The stored keys that `newKeyOf` moves, each with its new key. */
async function findNewKeys(
  { store }: Needs<"store">,
  newKeyOf: (key: string, row: Row) => string | undefined,
  mentioning?: string[],
): Promise<Map<string, string>> {
  const newKeys = new Map<string, string>();
  for await (const batch of store.rows(mentioning, "in-ids")) {
    for (const [key, row] of batch) {
      const destination = newKeyOf(key, row);
      if (destination) newKeys.set(key, destination);
    }
  }
  return newKeys;
}

export function findKeysOfPeople(services: MovingNeeds, people: People): Promise<Map<string, string>> {
  return findNewKeys(services, (key, row) => adoptedKey(services.config, people, key, row));
}

/** The stored keys that belong under this person's key, each with that key. */
export function findKeysOfPerson(services: MovingNeeds, people: People, person: Person): Promise<Map<string, string>> {
  const { config } = services;
  const toKey = personKey(config, person);
  const ids = [person.name, ...person.accounts.map((account) => splitAccount(foldAccount(account)).peerId)];
  // The owner may have more names and accounts than these.
  const mentioning = person.isOwner ? undefined : ids.map(traceOf);
  return findNewKeys(
    services,
    (key, row) => (adoptedKey(config, people, key, row) === toKey ? toKey : undefined),
    mentioning,
  );
}

/** Moves a room's sessions, and those of its threads, to the room's new id. */
export async function moveChat(
  services: MovingNeeds,
  bot: { channel: string; accountId: string },
  fromChatId: string,
  toChatId: string,
): Promise<void> {
  const { directory, store } = services;
  const { channel, accountId } = bot;
  const recordId = `${channel}:${foldId(channel, fromChatId)}`;
  const keysOf = (chatId: string): string[] =>
    (["group", "channel"] as const).map((chatType) =>
      directory.keyOf({ channel, accountId, chatType, chatId, peerId: chatId }),
    );
  // A conflict means that a turn ended meanwhile, or that the platform's other notice of this move came first.
  for (let tries = 0; directory.movedChats.get(recordId) !== toChatId; tries++) {
    if (tries === MAX_TRIES) throw new HawserError("store-failed", `The sessions of ${recordId} are too busy to move.`);
    const [oldRoomKeys, newRoomKeys] = [keysOf(fromChatId), keysOf(toChatId)];
    const newKeys = await findNewKeys(
      services,
      (key) => {
        const index = oldRoomKeys.findIndex((oldKey) => key === oldKey || key.startsWith(`${oldKey}:`));
        return index < 0 ? undefined : newRoomKeys[index] + key.slice(oldRoomKeys[index]!.length);
      },
      oldRoomKeys,
    );
    const moves = await moveSessions(services, newKeys);
    await store.commit({ ...moves, records: [...moves.records, directory.movedChats.set(recordId, toChatId)] });
  }
}
