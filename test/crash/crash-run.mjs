// Kills a host at random moments under load, and then checks the chats, the transcripts and the effects of tools.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { findGateway } from "../../dist/src/server/client.js";
import { startTelegram } from "../rig/telegram.mjs";
import { checkHistory } from "./check-history.mjs";
import { checkLedger } from "./ledger.mjs";
import { spawnHost } from "./spawn-host.mjs";
import { startToolModel } from "./tool-model.mjs";

const USERS = 60;
// The chat and the log both have these words.
const GIVEN_UP = "cut short 5 times";
// The last attempt at a message may add this note to its answer, if the message before it was given up.
const LEFT_OUT = /\n\n\(The earlier messages that failed .*\)$/;
const MOST_OUTSTANDING = 3;
// Between messages, for each life in turn. Only a quiet gateway shows previews, and has idle sessions to clean up.
const PAUSES_MS = [4, 4, 4, 200, 200, 200, 200, 200];
// A checkpoint comes two seconds after the first commit.
const LONGEST_LIFE_MS = 3200;

const answeredIn = (text) => /re: (m\d+)$/.exec(text.replace(LEFT_OUT, ""))?.[1];

export async function crashRun({ kills, seed, onKill = () => {} }) {
  const folder = mkdtempSync(join(tmpdir(), "hawser-crash-"));
  const stateDir = join(folder, "state");
  const ledger = join(folder, "ledger.jsonl");
  writeFileSync(ledger, "");
  const faults = [];
  const [telegram, model] = await Promise.all([startTelegram(), startToolModel(ledger, faults)]);
  // A draft stores nothing, so only a preview that is a message can go wrong in a crash.
  telegram.spoil("sendMessageDraft", 404);
  const config = {
    session: {
      reset: { mode: "none" },
      maintenance: { mode: "enforce", pruneAfter: "1s", resetArchiveRetention: false },
    },
  };
  const asked = new Map(Array.from({ length: USERS }, (_, user) => [String(100 + user), []]));
  const users = [...asked.keys()];
  let messages = 0;
  let cleanedUp = 0;
  let gateway;

  const start = async (number) => {
    const host = spawnHost(number, { telegram, model, config, stateDir, ledger });
    gateway = host.child;
    const [code] = await host.ended;
    faults.push(...host.stderr.split("\n").filter((line) => /error/i.test(line) && !line.includes(GIVEN_UP)));
    return code;
  };
  const answered = answerCounter(telegram, asked);
  const outstanding = (user) => asked.get(user).length - answered(user);
  const writeFor = async (ms, picks, pauseMs) => {
    for (const end = Date.now() + ms; Date.now() < end; await sleep(pauseMs)) {
      const user = users[picks.next().value];
      if (outstanding(user) >= MOST_OUTSTANDING) continue;
      asked.get(user).push(`m${++messages}`);
      telegram.dm(user, `m${messages}`);
    }
  };
  const cleanUpFor = async (ms) => {
    for (const end = Date.now() + ms; Date.now() < end; await sleep(150)) {
      // The gateway may not be up yet, or may be killed in the middle.
      const report = await (await findGateway(stateDir))?.call("cleanup").catch(() => undefined);
      cleanedUp += report?.pruned ?? 0;
    }
  };

  try {
    const lives = fc.sample(fc.noBias(fc.integer({ min: 0, max: LONGEST_LIFE_MS })), { seed, numRuns: kills });
    for (const [index, ms] of lives.entries()) {
      const ended = start(index);
      const picks = fc.sample(fc.noBias(fc.nat(USERS - 1)), { seed: seed + index, numRuns: LONGEST_LIFE_MS }).values();
      const cleanup = cleanUpFor(ms);
      await writeFor(ms, picks, PAUSES_MS[index % PAUSES_MS.length]);
      gateway.kill("SIGKILL");
      const [code] = await Promise.all([ended, cleanup]);
      if (code !== null) faults.push(`the gateway exited by itself with ${code}`);
      onKill(index + 1);
    }

    const ended = start(0);
    // One more message each, which can be answered only after all before it.
    for (const user of users) {
      asked.get(user).push(`m${++messages}`);
      telegram.dm(user, `m${messages}`);
    }
    const lastAnswers = users.map((user) =>
      telegram.next(({ text }) => answeredIn(text) === asked.get(user).at(-1), 45_000),
    );
    await Promise.allSettled(lastAnswers);
    gateway.kill("SIGTERM");
    await ended;
    const inChats = checkChats(telegram, asked, faults);
    checkTranscripts(join(stateDir, "agents/main/sessions"), asked, faults);
    const effects = checkLedger(ledger, faults);
    return { kills, messages, requests: model.requests(), cleanedUp, ...inChats, ...effects, faults };
  } finally {
    gateway?.kill("SIGKILL");
    model.close();
    await telegram.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** How many of a user's messages have been dealt with, to pace the load by. */
function answerCounter({ calls }, asked) {
  const counts = new Map();
  let read = 0;
  return (user) => {
    for (; read < calls.length; read++) {
      const { chat_id: chat, text = "" } = calls[read].params;
      const question = answeredIn(text);
      if (question) counts.set(String(chat), asked.get(String(chat)).lastIndexOf(question) + 1);
      else if (text.includes(GIVEN_UP)) counts.set(String(chat), (counts.get(String(chat)) ?? 0) + 1);
    }
    return counts.get(user) ?? 0;
  };
}

/** Each chat must show every answer, in order. A message too many must be that chat's last send before a kill. */
function checkChats({ sent, calls }, asked, faults) {
  const startTimes = calls.filter(({ method }) => method === "getMe").map(({ at }) => at);
  const lifeOf = (message) => message && startTimes.findLastIndex((at) => at <= message.at);
  const counts = {
    streamed: calls.filter(({ method }) => method === "editMessageText").length,
    repeats: 0,
    strandedPreviews: 0,
    givenUp: 0,
  };
  for (const [user, questions] of asked) {
    const shown = sent.filter(({ to }) => to === user);
    let next = 0;
    let lastGivenUp;
    for (const [index, { text }] of shown.entries()) {
      const endsLife = (at) => lifeOf(shown[at]) !== lifeOf(shown[at + 1]);
      const isRepeat = index > 0 && text === shown[index - 1].text && endsLife(index - 1);
      const isAnswer = next < questions.length && answeredIn(text) === questions[next];
      if (isAnswer && (!LEFT_OUT.test(text) || lastGivenUp === next - 1)) next++;
      else if (text.includes(GIVEN_UP) && !(isRepeat && hasSpareNotice(shown.slice(index), questions.slice(next)))) {
        lastGivenUp = next++;
        counts.givenUp++;
      } else if (text.trim() === "thinking" && endsLife(index)) counts.strandedPreviews++;
      else if (isRepeat) counts.repeats++;
      else faults.push(`chat ${user} shows "${text}" where the answer to ${questions[next]} belongs`);
    }
    if (next < questions.length) faults.push(`chat ${user} has no answer to ${questions.slice(next).join(", ")}`);
  }
  return counts;
}

/** Notices of giving up all read the same. One is a repeat if there are more than the messages that lack an answer. */
function hasSpareNotice(shown, questions) {
  const answerAt = shown.findIndex(({ text }) => text.includes("re: "));
  const notices = shown.slice(0, answerAt).filter(({ text }) => text.includes(GIVEN_UP));
  return notices.length > questions.findIndex((question) => answeredIn(shown[answerAt]?.text ?? "") === question);
}

/** Every line must parse, and the transcripts of each user must together hold the whole history. */
function checkTranscripts(folder, asked, faults) {
  JSON.parse(readFileSync(join(folder, "sessions.json"), "utf8"));
  const recorded = new Map([...asked.keys()].map((user) => [user, []]));
  for (const name of readdirSync(folder).filter((file) => file !== "sessions.json")) {
    const [header, ...entries] = readFileSync(join(folder, name), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const messages = entries.flatMap(({ message }) => message ?? []);
    if (messages.length > 0) recorded.get(header.sessionKey.split(":").at(-1)).push(messages);
  }
  const firstNumber = ([first]) => first.content[0].text.slice(1);
  for (const [user, transcripts] of recorded) {
    const messages = transcripts.sort((a, b) => firstNumber(a) - firstNumber(b)).flat();
    checkHistory(user, messages, asked.get(user), faults);
  }
}
