// A store as some weeks of use leave it: DMs and rooms, earlier sessions, and the archives of old cron runs.
import { randomUUID } from "node:crypto";
import { random, words } from "./texts.mjs";

const HOUR = 3_600_000;
const NAMES = ["José Araújo", "陳美玲", "Ann Smith", "Conceição Lima", "王小明", "Tom Baker"];
const LANGUAGES = ["portuguese", "chinese", "english"];

export async function inGroups(count, work, size = 200) {
  for (let done = 0; done < count; done += size)
    await Promise.all(Array.from({ length: Math.min(size, count - done) }, (_, index) => work(done + index)));
}

const anyLanguage = () => LANGUAGES[random(LANGUAGES.length)];
const said = (role, text) => ({ role, content: [{ type: "text", text }] });

function transcript(key, turns, at, language) {
  const sessionId = randomUUID();
  const timestamp = new Date(at).toISOString();
  const header = { type: "session", version: 3, id: sessionId, timestamp, sessionKey: key };
  const messages = Array.from({ length: 2 * turns }, (_, index) => ({
    type: "message",
    id: `e${index}`,
    parentId: index ? `e${index - 1}` : null,
    timestamp,
    message: index % 2 ? said("assistant", words(50, language)) : said("user", words(12, language)),
  }));
  return { sessionId, name: `${sessionId}.jsonl`, append: [header, ...messages] };
}

function archived(key, turns, at, language) {
  const { sessionId, name, append } = transcript(key, turns, at, language);
  const renameTo = `${name}.reset.${new Date(at).toISOString().replaceAll(":", "-")}`;
  return {
    archive: { sessionId, transcript: renameTo, startedAt: at, endedAt: at, preview: words(5), settings: {} },
    changes: [
      { name, append },
      { name, renameTo },
    ],
  };
}

/** The change that gives someone a conversation. */
export function conversation(
  peerId,
  { at, turns = 2, earlier = 0, earlierTurns = 2, chatType = "direct", language = anyLanguage() },
) {
  const key = `agent:main:telegram:${chatType}:${peerId}`;
  const { sessionId, name, append } = transcript(key, turns, at, language);
  const before = Array.from({ length: earlier }, (_, index) =>
    archived(key, earlierTurns, at - index * HOUR, language),
  );
  const from = `telegram:${peerId}`;
  const patch = {
    sessionId,
    updatedAt: at,
    sessionStartedAt: at,
    lastInteractionAt: at,
    lastEntryId: append.at(-1).id,
    chatType,
    origin: { label: NAMES[random(NAMES.length)], provider: "telegram", chatType, from, accountId: "default" },
    lastChannel: "telegram",
    lastTo: from,
    lastAccountId: "default",
    modelProvider: "rig",
    model: "small",
    contextTokens: 200_000,
    totalTokens: 100 * turns,
  };
  return {
    sessions: [{ key, patch, ...(earlier > 0 && { archives: before.map(({ archive }) => archive) }) }],
    transcripts: [{ name, append }, ...before.flatMap(({ changes }) => changes)],
  };
}

export function fillStore(store, sessions, now) {
  return inGroups(sessions, (index) => {
    const at = now - random(20 * 24 * HOUR);
    const [chatType, earlier] = [index % 50 === 1 ? "group" : "direct", index % 5 === 0 ? 1 : 0];
    const change = conversation(`${500_000_000 + index}`, { at, chatType, earlier });
    if (index % 20 === 0) change.transcripts.push(...archived("agent:main:cron:digest", 1, at).changes);
    return store.commit(change);
  });
}
