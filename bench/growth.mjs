// How costs grow: each case at a usual size and at a larger one, each in a process of its own, on the file store.
//
//   node bench/growth.mjs [case]…
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGateway } from "hawser";
import { FakeChannel, FakeClock } from "hawser/testing";
import { configuredStore } from "../dist/src/store/open.js";
import { random } from "./features/texts.mjs";

const range = (length) => Array.from({ length }, (_, index) => index);

async function open(stateDir, config = {}, agent = ({ text }) => text) {
  const logger = { info() {}, warn() {}, error: console.error };
  const gateway = createGateway({ stateDir, config, agent, logger, api: false });
  const channel = new FakeChannel("telegram", { dmPolicy: "open" });
  // Only the last reply is kept, so that a case can check it without the others filling the heap.
  let lastReply;
  channel.send = async (_to, { text }) => void (lastReply = text);
  await gateway.connect(channel);
  const send = (id, text) =>
    channel.deliver({ origin: { chatType: "direct", peerId: `${id}`, chatId: `${id}` }, text });
  const say = (id, text) => send(id, text).then(() => gateway.idle());
  return { gateway, send, say, lastReply: () => lastReply };
}

async function cpuMs(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function bytesWritten(work) {
  const written = () => Number(/wchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]);
  const before = written();
  await work();
  return written() - before;
}

async function openStore(stateDir) {
  const store = configuredStore({ agentId: "main", store: {} }, stateDir);
  await store.open({ clock: new FakeClock(), log: console, laneChanged() {}, recordsChanged() {} });
  return store;
}

/** Stores conversations whose messages were written five minutes apart. They quote the docs, to compress as prose does. */
async function fillHistories(stateDir, users, turns) {
  const store = await openStore(stateDir);
  const now = Date.now();
  const docs = new URL("../docs/", import.meta.url);
  const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));
  const prose = pages.flatMap((name) => readFileSync(new URL(name, docs), "utf8").match(/^[A-Z][a-z ].{80,}/gm) ?? []);
  const quote = () => `${prose[random(prose.length)]} ${prose[random(prose.length)]}`;
  const append = range(2 * turns).map((n) => ({
    type: "message",
    id: `e${n}`,
    parentId: n > 0 ? `e${n - 1}` : null,
    timestamp: new Date(now - (2 * turns - n) * 300_000).toISOString(),
    message: { role: n % 2 ? "assistant" : "user", content: [{ type: "text", text: quote() }] },
  }));
  for (const user of range(users)) {
    const patch = { sessionId: randomUUID(), updatedAt: now, sessionStartedAt: now, lastEntryId: append.at(-1).id };
    await store.commit({
      sessions: [{ key: `agent:main:telegram:direct:${user + 1}`, patch }],
      transcripts: [{ name: `${patch.sessionId}.jsonl`, append }],
    });
  }
  await store.close();
}

/** Stores rows and lists of earlier sessions, without their transcripts. */
async function fill(stateDir, users, earlier) {
  const store = await openStore(stateDir);
  const now = Date.now();
  const archive = () => {
    const sessionId = randomUUID();
    const transcript = `${sessionId}.jsonl.reset.2026-05-01T04-00-00.000Z`;
    const preview = "What will the weather be like tomorrow?";
    return { sessionId, transcript, startedAt: now, endedAt: now, preview, settings: {} };
  };
  const session = (user) => ({
    key: `agent:main:telegram:direct:${user + 1}`,
    patch: { sessionId: randomUUID(), updatedAt: now, sessionStartedAt: now, lastInteractionAt: now },
    archives: range(earlier).map(archive),
  });
  for (let first = 0; first < users; first += 100)
    await store.commit({ sessions: range(Math.min(100, users - first)).map((n) => session(first + n)) });
  await store.close();
}

/** The journal's figures leave out the zeros at its end. A clean stop makes the checkpoint. */
async function costsOfOneUser(stateDir) {
  const own = join(stateDir, "agents/main/hawser");
  const journal = () =>
    readdirSync(own)
      .filter((name) => name.startsWith("journal"))
      .reduce((bytes, name) => bytes + readFileSync(join(own, name)).lastIndexOf("\n") + 1, 0);
  let running;
  const start = async () => {
    running = await open(stateDir);
    await running.gateway.ready;
  };
  const costOf = async (text) => {
    const before = journal();
    await running.say(1, text);
    const journalBytes = journal() - before;
    return { journalBytes, checkpointBytes: await bytesWritten(() => running.gateway.close()) };
  };
  const startCpuMs = Math.round(await cpuMs(start));
  const turn = await costOf("hello");
  const peakMegabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  await start();
  return { startCpuMs, peakMegabytes, turn, reset: await costOf("/new") };
}

const CASES = {
  /** Users who take turns, each with a history of 700 turns, and an agent that writes all of it into a request. */
  longHistories: {
    sizes: [90, 110, 300, 900],
    async run(stateDir, users) {
      await fillHistories(stateDir, users, 700);
      let fewestMessages = Infinity;
      const agent = ({ modelMessages }) => {
        fewestMessages = Math.min(fewestMessages, modelMessages.length);
        return `The request has ${JSON.stringify(modelMessages).length} characters.`;
      };
      const config = { session: { timezone: "Europe/Lisbon", reset: { mode: "none" } } };
      const { gateway, say } = await open(stateDir, config, agent);
      const round = async () => {
        for (const user of range(users)) await say(user + 1, "And the day after?");
      };
      await round();
      const ms = await cpuMs(() => round().then(round));
      await gateway.close();
      assert.ok(fewestMessages > 2 * 700 && fewestMessages < Infinity, "The agent was not given whole histories.");
      return { cpuMsPerTurn: +(ms / users / 2).toFixed(2) };
    },
  },

  longAnswer: {
    sizes: [96_000, 960_000],
    async run(stateDir, characters) {
      const { gateway, say, lastReply } = await open(stateDir, {}, () => "All is well. ".repeat(characters / 13));
      const bytes = await bytesWritten(() => say(1, "hello").then(() => gateway.close()));
      assert.match(lastReply(), /well\.$/);
      return { megabytesWritten: +(bytes / 1e6).toFixed(1) };
    },
  },

  restartWithLinks: {
    sizes: [2000, 20_000],
    async run(stateDir, links) {
      const identityLinks = Object.fromEntries(
        range(links).map((n) => [`p${n}`, [`telegram:${n + 1}`, `discord:${n + 1}`]]),
      );
      const start = async () => (await open(stateDir, { session: { identityLinks } })).gateway.close();
      await start();
      return { cpuMs: Math.round(await cpuMs(start)) };
    },
  },

  openLinkOffers: {
    sizes: [1000, 10_000],
    async run(stateDir, offers) {
      const { gateway, send, lastReply } = await open(stateDir);
      const ms = await cpuMs(async () => {
        for (let first = 0; first < offers; first += 100) {
          await Promise.all(range(100).map((n) => send(first + n, "/link")));
          await gateway.idle();
        }
      });
      await gateway.close();
      assert.match(lastReply(), /\/link \w{8}\b/);
      return { cpuMs: Math.round(ms) };
    },
  },

  /** 10,000 users, each with this many earlier sessions. */
  earlierSessions: {
    sizes: [0, 100],
    prepare: (stateDir, earlier) => fill(stateDir, 10_000, earlier),
    run: costsOfOneUser,
  },

  /** One user with this many earlier sessions. */
  longList: {
    sizes: [5, 500],
    prepare: (stateDir, earlier) => fill(stateDir, 1, earlier),
    run: costsOfOneUser,
  },

  plainSessions: {
    sizes: [10_000, 100_000],
    prepare: (stateDir, users) => fill(stateDir, users, 0),
    run: costsOfOneUser,
  },

  cronJobsInAZone: {
    sizes: [500, 5000],
    async run(stateDir, count) {
      const job = (n) => ({
        id: `j${n}`,
        schedule: `${n % 60} ${n % 23} ${1 + (n % 28)} * *`,
        message: "hi",
        timezone: "Europe/Lisbon",
      });
      const { gateway } = await open(stateDir, { cron: { jobs: range(count).map(job) } });
      await gateway.ready;
      await gateway.send("telegram:1", "hello").then(() => gateway.idle());
      await gateway.close();
      return { peakMegabytes: Math.round(process.resourceUsage().maxRSS / 1024) };
    },
  },
};

if (process.argv[2] === "--step") {
  const [step, name, stateDir, size] = process.argv.slice(3);
  console.log(JSON.stringify((await CASES[name][step](stateDir, Number(size))) ?? {}));
} else {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)) {
    for (const size of CASES[name].sizes) {
      const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
      const take = (step) => execFileSync(process.execPath, [process.argv[1], "--step", step, name, stateDir, size]);
      if (CASES[name].prepare) take("prepare");
      console.log(JSON.stringify({ name, size, ...JSON.parse(take("run")) }));
      rmSync(stateDir, { recursive: true });
    }
  }
}
