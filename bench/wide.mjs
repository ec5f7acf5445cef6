// Times each feature through the interface that people use, with the built CLI and the real SDKs (Linux only).
//
//   node bench/wide.mjs [scenario…]
import { appendFileSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { findGateway } from "../dist/src/server/client.js";
import { startDiscord } from "../test/rig/discord.mjs";
import { startSlack } from "../test/rig/slack.mjs";
import { quantile, seed, setUp, usage } from "./end-to-end.mjs";

const LOAD_SECONDS = 8;
const OPEN = { dmPolicy: "open", streaming: { mode: "off" } };
let marker = 0;

async function timed(work) {
  const began = performance.now();
  await work();
  return Math.round((performance.now() - began) * 10) / 10;
}

async function medianOf(count, work) {
  const times = [];
  for (let run = 0; run < count; run++) times.push(await timed(work));
  return quantile(times, 0.5);
}

function turn(platform, user) {
  const tag = `m${++marker}`;
  platform.dm(user, `hello #${tag}`);
  return platform.next(({ to, text }) => to === String(user) && text.endsWith(`re: ${tag}`), 120_000);
}

function command(platform, user, text) {
  platform.dm(user, text);
  return platform.next(({ to }) => to === String(user), 120_000);
}

/** Each of `loops` goes again as soon as it is answered. The first quarter of the time is a warm-up. */
async function perSecond(loops, work) {
  const from = performance.now() + LOAD_SECONDS * 250;
  const until = from + LOAD_SECONDS * 750;
  let done = 0;
  const loop = async (_, index) => {
    while (performance.now() < until) {
      await work(index);
      if (performance.now() > from) done++;
    }
  };
  await Promise.all(Array.from({ length: loops }, loop));
  return Math.round((1000 * done) / (performance.now() - from));
}

/** How long turns take while `work` runs. */
async function beside(telegram, work) {
  const times = [];
  let ms;
  void timed(work).then((taken) => (ms = taken));
  while (ms === undefined) times.push(await timed(() => turn(telegram, 1)));
  return { ms, turnMedianMs: quantile(times, 0.5), turnWorstMs: quantile(times, 1) };
}

async function withGateway({ config, sessions = 5000, prepare }, measure) {
  const rig = await setUp({ kind: "hawser", config, model: { keepBodies: false } });
  try {
    seed(rig.at.state, sessions);
    prepare?.(rig);
    const { pid } = rig.start();
    const startMs = await timed(() => command(rig.telegram, 1, "/status"));
    await turn(rig.telegram, 1);
    const cli = async (...args) => {
      const { code, stderr } = await rig.cli([...args, "--config", rig.at.config, "--state-dir", rig.at.state]);
      if (code !== 0) throw new Error(stderr);
    };
    return { startMs, ...(await measure({ ...rig, cli })), peakMb: Math.round(usage(pid).peakMb) };
  } finally {
    await rig.close();
  }
}

async function chatting(platform, idOf) {
  await turn(platform, idOf(0));
  // Discord's SDK allows itself 50 requests a second, so the lone turns are few.
  const turnMs = await medianOf(20, () => turn(platform, idOf(0)));
  return { turnMs, turnsPerSecond: await perSecond(200, (index) => turn(platform, idOf(index))) };
}

async function onPlatform(channel, platform, idOf) {
  const config = { channels: { [channel]: { ...platform.config, ...OPEN } } };
  return withGateway({ config }, () => platform.ready.then(() => chatting(platform, idOf))).finally(() =>
    platform.close(),
  );
}

const SCENARIOS = {
  telegram: () => withGateway({}, ({ telegram }) => chatting(telegram, (index) => 100 + index)),
  streaming: () =>
    withGateway({ config: { channels: { telegram: { streaming: { mode: "partial" } } } } }, ({ telegram }) =>
      chatting(telegram, (index) => 100 + index),
    ),
  discord: async () => onPlatform("discord", await startDiscord(), (index) => String(100 + index)),
  slack: async () => onPlatform("slack", await startSlack(), (index) => `U${100 + index}`),

  commands: () =>
    withGateway({}, async ({ telegram }) => {
      for (let count = 0; count < 200; count++) await turn(telegram, 1);
      const medianMs = {};
      const reading = [
        "/status",
        "/context list",
        "/context detail",
        "/sessions",
        "/whoami",
        "/help",
        "/stop",
        "/link",
        "/dock-telegram",
      ];
      const changing = ["/model echo-two", "/think low", "/name trip", "/compact", "/reset", "/new"];
      for (const text of [...reading, ...changing])
        medianMs[text] = await medianOf(15, () => command(telegram, 1, text));
      await turn(telegram, 1);
      medianMs["/resume"] = await medianOf(15, () => command(telegram, 1, "/resume"));
      return medianMs;
    }),

  hooks() {
    const token = "a-token-for-the-benchmark";
    return withGateway({ config: { hooks: { token } } }, async ({ telegram, at }) => {
      const { port } = JSON.parse(readFileSync(at.config, "utf8")).gateway;
      const options = {
        port,
        host: "127.0.0.1",
        path: "/hooks/agent",
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
      };
      const deliver = (index) => {
        const tag = `m${++marker}`;
        request(options, (response) => response.resume()).end(
          JSON.stringify({ name: `h${index}`, message: `#${tag}`, to: `telegram:${100 + index}` }),
        );
        return telegram.next(({ text }) => text === `re: ${tag}`, 60_000);
      };
      return { toChatMs: await medianOf(20, () => deliver(0)), perSecond: await perSecond(50, deliver) };
    });
  },

  large: () =>
    withGateway(
      { sessions: 100_000, config: { session: { maintenance: { maxEntries: 500 } } } },
      async ({ telegram, at, cli }) => {
        const api = await findGateway(at.state);
        return {
          page: await beside(telegram, () => api.call("sessions", { limit: 50 })),
          search: await beside(telegram, () => api.call("sessions", { limit: 50, search: "5000777" })),
          table: await beside(telegram, () => cli("sessions")),
          json: await beside(telegram, () => cli("sessions", "--json")),
          cleanup: await beside(telegram, () => cli("sessions", "cleanup", "--enforce")),
        };
      },
    ),

  transcript() {
    const user = 500_000_000;
    const key = `agent:main:telegram:direct:${user}`;
    const prepare = ({ at }) => {
      const { sessionFile } = JSON.parse(readFileSync(join(at.state, "agents/main/sessions/sessions.json"), "utf8"))[
        key
      ];
      const text = "A sentence of ordinary length, about nothing much. ".repeat(20);
      const line = (_, index) => {
        const message = { role: index % 2 ? "assistant" : "user", content: [{ type: "text", text }] };
        return `${JSON.stringify({ type: "message", id: `e${index}`, parentId: `e${index - 1}`, timestamp: new Date().toISOString(), message })}\n`;
      };
      appendFileSync(sessionFile, Array.from({ length: 44_000 }, line).join(""));
    };
    return withGateway({ prepare }, async ({ telegram, cli }) => ({
      firstTurn: await beside(telegram, () => turn(telegram, user)),
      laterTurnMs: await medianOf(15, () => turn(telegram, user)),
      statusMs: await medianOf(15, () => command(telegram, user, "/status")),
      export: await beside(telegram, () => cli("sessions", "export", key)),
      newMs: await timed(() => command(telegram, user, "/new")),
      resumeMs: await timed(() => command(telegram, user, "/resume")),
    }));
  },
};

const wanted = process.argv.slice(2);
for (const name of wanted.length > 0 ? wanted : Object.keys(SCENARIOS))
  console.log(name, JSON.stringify(await SCENARIOS[name]()));
