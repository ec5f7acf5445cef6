// When a key changes, the conversation follows it.
import { newId } from "../base/ids.ts";
import { foldId } from "../config/account.ts";
import { adoptedKey } from "../sessions/adoption.ts";
import type { People } from "../sessions/people.ts";
import { archiveOf, listArchives } from "../sessions/rollover.ts";
import type { Row } from "../sessions/row.ts";
import { movedMarker, transcriptName } from "../sessions/transcript.ts";
import type { Change, SessionChange, TranscriptChange } from "../store/port.ts";
import type { Services } from "./services.ts";

export type Move = Required<Pick<Change, "sessions" | "transcripts">>;

/**
 * Gathers the sessions under `fromKeys` and `toKey` under `toKey`. The one last spoken in continues, and the
 * others stay resumable. The change conflicts if any of them is written to first.
 */
export async function mergeSessions(
  { store, histories, clock }: Services,
  fromKeys: string[],
  toKey: string,
): Promise<Move> {
  const now = clock.now();
  const keys = [...new Set([toKey, ...fromKeys])];
  const found = await Promise.all(
    keys.map(async (key) => ({ key, row: await store.row(key), archives: await store.archives(key) })),
  );
  const live = await Promise.all(
    found.flatMap(({ key, row }) => (row ? [histories.of(row).then((history) => ({ key, row, history }))] : [])),
  );
  const [winner, ...losers] = live.sort(
    (a, b) =>
      (b.history.lastSpokenAt ?? "").localeCompare(a.history.lastSpokenAt ?? "") || b.row.updatedAt - a.row.updatedAt,
  );

  const archives = found.flatMap((session) => session.archives);
  const transcripts: TranscriptChange[] = [];
  let continued = winner?.row;
  for (const { key, row, history } of live) {
    if (key === toKey || !history.lastEntry) continue;
    const { id, type } = history.lastEntry;
    const timestamp = new Date(now).toISOString();
    const marker = { ...movedMarker(toKey), id: newId(), parentId: type === "session" ? null : id, timestamp };
    transcripts.push({ name: transcriptName(row), append: [marker] });
    if (row === continued) continued = { ...row, lastEntryId: marker.id };
  }
  for (const { row, history } of losers) {
    const archive = archiveOf(row, history, now);
    archives.push(archive);
    transcripts.push({ name: transcriptName(row), renameTo: archive.transcript });
  }

  const sessions = found.map(({ key, row }): SessionChange => {
    const expect = row ? { sessionId: row.sessionId, lastEntryId: row.lastEntryId ?? null } : null;
    if (key !== toKey) return { key, expect, remove: true, archives: [] };
    return { key, expect, remove: true, patch: continued, archives: listArchives(archives) };
  });
  return { sessions, transcripts };
}

/** The stored keys that `newKeyOf` moves, by where to. */
async function findMoves(
  { store }: Services,
  newKeyOf: (key: string, row: Row) => string | undefined,
): Promise<Map<string, string[]>> {
  const moves = new Map<string, string[]>();
  for await (const batch of store.rows()) {
    for (const [key, row] of batch) {
      const target = newKeyOf(key, row);
      if (target) moves.set(target, [...(moves.get(target) ?? []), key]);
    }
  }
  return moves;
}

export function findAdoptions(services: Services, people: People): Promise<Map<string, string[]>> {
  return findMoves(services, (key, row) => adoptedKey(services.config, people, key, row));
}

/** Moves the conversations that a change of links or owner in the config has left under old keys. */
export async function adoptSessions(services: Services): Promise<void> {
  const { directory, store, log } = services;
  if (directory.people.all().every(({ accounts }) => accounts.length === 0)) return;
  const moves = [...(await findAdoptions(services, directory.people))];
  const vacated = new Set(moves.flatMap(([, fromKeys]) => fromKeys));
  // A key is emptied before another conversation moves in.
  for (const [toKey, fromKeys] of moves.sort(([a], [b]) => Number(vacated.has(a)) - Number(vacated.has(b)))) {
    // A conflict means that another gateway, starting at the same time, has made this move.
    const outcome = await store.commit(await mergeSessions(services, fromKeys, toKey));
    if (outcome === "committed")
      log.info(`${fromKeys.join(" and ")} now continue${fromKeys.length === 1 ? "s" : ""} as ${toKey}.`);
  }
}

/** Moves a room's sessions, and those of its threads, to the room's new id. */
export async function moveChat(
  services: Services,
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
  while (directory.movedChats.get(recordId) !== toChatId) {
    const [oldKeys, newKeys] = [keysOf(fromChatId), keysOf(toChatId)];
    const moves = await findMoves(services, (key) => {
      const index = oldKeys.findIndex((oldKey) => key === oldKey || key.startsWith(`${oldKey}:`));
      return index < 0 ? undefined : newKeys[index] + key.slice(oldKeys[index]!.length);
    });
    const merges = await Promise.all([...moves].map(([toKey, fromKeys]) => mergeSessions(services, fromKeys, toKey)));
    await store.commit({
      records: [directory.movedChats.set(recordId, toChatId)],
      sessions: merges.flatMap(({ sessions }) => sessions),
      transcripts: merges.flatMap(({ transcripts }) => transcripts),
    });
  }
}
