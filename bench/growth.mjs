// How costs grow: each case at a usual size and at a larger one, each in a process of its own, on the file store.
//
//   node bench/growth.mjs [case]…
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGateway } from "hawser";
import { FakeChannel } from "hawser/testing";

const range = (length) => Array.from({ length }, (_, index) => index);

async function open(stateDir, config = {}, agent = ({ text }) => text) {
  const logger = { info() {}, warn() {}, error: console.error };
  const gateway = createGateway({ stateDir, config, agent, logger, api: false });
  const channel = new FakeChannel("telegram", { dmPolicy: "open" });
  channel.send = async () => {};
  await gateway.connect(channel);
  const send = (id, text) =>
    channel.deliver({ origin: { chatType: "direct", peerId: `${id}`, chatId: `${id}` }, text });
  return { gateway, send, say: (id, text) => send(id, text).then(() => gateway.idle()) };
}

async function cpuMs(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const CASES = {
  /** Users who take turns, each with a history of 700 turns. */
  longHistories: {
    sizes: [90, 110],
    async run(stateDir, users) {
      const config = {
        models: { providers: { big: { baseUrl: "http://127.0.0.1:1", models: [{ id: "m", contextWindow: 1e6 }] } } },
      };
      const { gateway, send, say } = await open(stateDir, { ...config, agents: { defaults: { model: "big/m" } } });
      const text = "What will the weather be like tomorrow? ".repeat(6);
      for (const user of range(users)) {
        for (let turns = 0; turns < 700; turns += 35) {
          await Promise.all(range(35).map(() => send(user, text)));
          await gateway.idle();
        }
      }
      const round = async () => {
        for (const user of range(users)) await say(user, text);
      };
      await round();
      const ms = await cpuMs(() => round().then(round).then(round));
      await gateway.close();
      return { cpuMsPerTurn: +(ms / users / 3).toFixed(2) };
    },
  },

  longAnswer: {
    sizes: [96_000, 960_000],
    async run(stateDir, characters) {
      const { gateway, say } = await open(stateDir, {}, () => "All is well. ".repeat(characters / 13));
      const written = () => Number(/wchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]);
      const before = written();
      await say(1, "hello");
      await gateway.close();
      return { megabytesWritten: +((written() - before) / 1e6).toFixed(1) };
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
      const { gateway, send } = await open(stateDir);
      const ms = await cpuMs(async () => {
        for (let first = 0; first < offers; first += 100) {
          await Promise.all(range(100).map((n) => send(first + n, "/link")));
          await gateway.idle();
        }
      });
      await gateway.close();
      return { cpuMs: Math.round(ms) };
    },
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

if (process.argv[2] === "--one") {
  const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
  console.log(JSON.stringify(await CASES[process.argv[3]].run(stateDir, Number(process.argv[4]))));
  rmSync(stateDir, { recursive: true });
} else {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)) {
    for (const size of CASES[name].sizes) {
      const figures = JSON.parse(execFileSync(process.execPath, [process.argv[1], "--one", name, size]));
      console.log(JSON.stringify({ name, size, ...figures }));
    }
  }
}
