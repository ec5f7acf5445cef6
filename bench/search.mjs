// How long /search takes over one person's 500 sessions of 200 turns, and how long it holds up another person's turns.
// Usage: node bench/search.mjs [--others <sessions of other people>]. With HAWSER_TEST_POSTGRES set it runs on PostgreSQL.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Runtime } from "../dist/src/gateway/runtime.js";
import { createGateway, parseConfig } from "../dist/src/index.js";
import { configuredStore } from "../dist/src/store/open.js";
import { FakeChannel } from "../dist/src/testing/index.js";
import { median } from "./median.mjs";

const SESSIONS = 500;
const TURNS = 200;
const ROUNDS = 5;
const { others } = parseArgs({ options: { others: { type: "string", default: "2000" } } }).values;
const url = process.env.HAWSER_TEST_POSTGRES;

const SPEAKERS = {
  english: {
    text: "could you check whether my order has left the warehouse and tell me when it should arrive at the shop ",
    rare: "zeppelin",
    absent: "refund",
    common: "warehouse",
  },
  portuguese: {
    text: "você pode verificar se o meu pedido já saiu do armazém e dizer quando é que ele chegará à loja amanhã ",
    rare: "dirigível",
    absent: "devolução",
    common: "armazem",
  },
  chinese: {
    text: "请帮我查一下我的订单是否已经从仓库发出，并告诉我大概什么时候可以送到店里。",
    rare: "飞艇",
    absent: "退款",
    common: "仓库",
  },
};

let seed = 1;

/** Twice as long as `text`, in words of random letters. A repeated sentence would flatter an index. */
function madeUp(text) {
  const [first, letters] = /\p{sc=Han}/u.test(text) ? [0x4e00, 3000] : [0x67, 11];
  const codes = Array.from({ length: 2 * text.length }, (_, index) => {
    seed = (seed * 48271) % 2147483647;
    return index % 8 === 7 ? 0x20 : first + (seed % letters);
  });
  return String.fromCodePoint(...codes);
}

function entriesOf(sessionId, key, turns, text, rare) {
  const timestamp = new Date().toISOString();
  const entries = [{ type: "session", version: 3, id: sessionId, timestamp, sessionKey: key }];
  for (let index = 0; index < 2 * turns; index++) {
    const role = index % 2 === 0 ? "user" : "assistant";
    const said = `${text} ${role === "user" ? "" : madeUp(text)} ${index}${index === 0 ? ` ${rare}` : ""}`;
    const message = { role, content: [{ type: "text", text: said }] };
    entries.push({ type: "message", id: `e${index}`, parentId: index ? `e${index - 1}` : null, timestamp, message });
  }
  return entries;
}

async function addSessions(store, peerId, count, turns, { text, rare }) {
  const key = `agent:${agentId}:telegram:direct:${peerId}`;
  const archives = [];
  for (let index = 0; index < count; index++) {
    const sessionId = randomUUID();
    const transcript = `${sessionId}.jsonl.reset.2030-01-01T00-00-00.000Z`;
    const append = entriesOf(sessionId, key, turns, text, index === count - 1 ? rare : "");
    const name = `${sessionId}.jsonl`;
    await store.commit({
      transcripts: [
        { name, append },
        { name, renameTo: transcript },
      ],
    });
    archives.push({ sessionId, transcript, startedAt: 0, endedAt: 0, preview: text.slice(0, 20), settings: {} });
  }
  await store.commit({ sessions: [{ key, archives }] });
}

/** PostgreSQL indexes a session shortly after it ends. Here they all ended at once. */
async function sievesMade() {
  const { Client } = await import("pg");
  const client = new Client(url);
  await client.connect();
  const count = "select count(sieve)::integer from hawser.transcripts where agent = $1";
  while ((await client.query(count, [agentId])).rows[0].count < SESSIONS * Object.keys(SPEAKERS).length)
    await setTimeout(500);
  await client.end();
}

const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
const agentId = `bench${Date.now()}`;
const config = { agentId, store: { url } };
const parsed = parseConfig(config);
const filler = new Runtime({ config: parsed, stateDir, store: configuredStore(parsed, stateDir) });
await filler.open();
const { store } = filler.services;
for (const [name, speaker] of Object.entries(SPEAKERS)) await addSessions(store, name, SESSIONS, TURNS, speaker);
await Promise.all(
  Array.from({ length: others / 20 }, (_, index) => addSessions(store, `other${index}`, 20, 5, SPEAKERS.english)),
);
if (url) await sievesMade();
await store.close();

const gateway = createGateway({ config, stateDir, api: false, agent: () => "ok" });
const channel = new FakeChannel("telegram", { dmPolicy: "open" });
await gateway.connect(channel);

async function timed(peerId, text) {
  const replies = () => channel.messages.filter(({ to }) => to.peerId === peerId);
  const known = replies().length;
  const began = performance.now();
  await channel.deliver({ origin: { chatType: "direct", peerId, chatId: peerId }, text });
  const reply = await channel.until(() => replies()[known]);
  return { ms: performance.now() - began, text: reply.text };
}

async function slowestTurnWhile(isBusy) {
  let slowest = 0;
  while (isBusy()) slowest = Math.max(slowest, (await timed("bystander", "hello")).ms);
  return Math.round(slowest);
}

const results = {};
let quietTurns = 50;
const slowestQuietTurnMs = await slowestTurnWhile(() => quietTurns-- > 0);
for (const [name, speaker] of Object.entries(SPEAKERS)) {
  results[name] = {};
  for (const kind of ["absent", "rare", "common"]) {
    const times = [];
    const cpuBefore = process.cpuUsage();
    for (let round = 0; round < ROUNDS; round++) {
      const { ms, text } = await timed(name, `/search ${speaker[kind]}`);
      if (text.includes("/resume") === (kind === "absent")) throw new Error(`A wrong answer for ${kind}: ${text}`);
      times.push(ms);
    }
    const { user, system } = process.cpuUsage(cpuBefore);
    const gatewayCpuMs = Math.round((user + system) / 1000 / ROUNDS);
    results[name][kind] = { firstMs: Math.round(times[0]), medianMs: Math.round(median(times)), gatewayCpuMs };
  }
  let isSearching = true;
  void timed(name, `/search ${speaker.absent}`).then(() => (isSearching = false));
  results[name].slowestOtherTurnMs = await slowestTurnWhile(() => isSearching);
}
await gateway.close();
rmSync(stateDir, { recursive: true });
const setUp = { store: url ? "postgres" : "files", sessions: SESSIONS, turns: TURNS, otherSessions: Number(others) };
console.log(JSON.stringify({ ...setUp, slowestQuietTurnMs, ...results }, null, 2));
