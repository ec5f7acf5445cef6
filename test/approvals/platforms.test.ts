// Real SDKs in real processes, against the stand-ins for the three platforms. The model is scripted.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFailed, onTestFinished } from "vitest";
import { OPEN } from "../docking/running.ts";
import { newDatabase, serverUrl } from "../postgres/support.ts";
import { startDiscord } from "../rig/discord.mjs";
import { startSlack } from "../rig/slack.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";

const HOST = fileURLToPath(new URL("host.mjs", import.meta.url));
const PATIENCE_MS = 45_000;
const ROOMS = { telegram: "-100", discord: "200000000000000001", slack: "C0ROOM" };
const NAMES = Object.keys(ROOMS);
const CLOSED = /no longer open/;

let people = 0;
/** Someone with an account on each platform. */
function person() {
  const n = ++people + 100;
  return { telegram: `${n}`, discord: `100000000000000${n}`, slack: `U0P${n}` };
}

const DOCKED = NAMES.flatMap((from) =>
  NAMES.filter((to) => to !== from).map((to) => ({ from, to, paid: person(), reset: person() })),
);
const [member, bystander] = [person(), person()];
const linked = [member, ...DOCKED.flatMap(({ paid, reset }) => [paid, reset])];
const identityLinks = Object.fromEntries(
  linked.map((who, n) => [`person${n}`, NAMES.map((name) => `${name}:${who[name]}`)]),
);

async function world(url: string | undefined) {
  const rigs = { telegram: await startTelegram(), discord: await startDiscord(), slack: await startSlack() };
  onTestFinished(() => Promise.all(Object.values(rigs).map((rig) => rig.close())).then(() => {}));
  const ledger = join(tempDir(), "refunds");
  writeFileSync(ledger, "");
  const options = { ...OPEN, streaming: { mode: "off" } };
  const bots = Object.fromEntries(NAMES.map((name) => [name, { ...rigs[name].config, ...options }]));
  // Over HTTP every gateway receives, so a test can choose the one that gets a press.
  Object.assign(bots.slack, { signingSecret: rigs.slack.signingSecret, http: { port: 0 } });
  const config = { session: { identityLinks, reset: { mode: "none" } } };
  const settings = JSON.stringify({ config, stateDir: tempDir(), url, bots, ledger });

  async function startGateway() {
    const child = spawn(process.execPath, [HOST, settings], { env: {}, stdio: ["ignore", "pipe", "pipe"] });
    const ended = once(child, "close");
    const kill = () => (child.kill("SIGKILL"), ended.then(([, signal]) => signal));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
    onTestFailed(() => console.error(output));
    onTestFinished(() => kill().then(() => {}));
    await eventually(() => expect(output).toContain("All bots are connected."));
    return { kill, takeSlack: () => rigs.slack.postTo(/http:\S+\/slack\/events/.exec(output)![0]) };
  }

  let gateways: Awaited<ReturnType<typeof startGateway>>[] = [];
  return {
    rigs,
    /** Kills the gateways that run, and starts others. */
    replaceGateways: async (count: number) => {
      for (const { kill } of gateways) expect(await kill()).toBe("SIGKILL");
      await eventually(() => expect(rigs.discord.connected()).toBe(0));
      gateways = await Promise.all(Array.from({ length: count }, startGateway));
      await eventually(() => expect(rigs.discord.connected()).toBe(1));
      gateways[0].takeSlack();
      return gateways;
    },
    /** The next message in that chat that matches. */
    hears: (name: string, chat: string, pattern: RegExp) =>
      rigs[name].next(({ to, text }) => to === chat && pattern.test(text), PATIENCE_MS),
    refunds: () => readFileSync(ledger, "utf8").split("\n").filter(Boolean).toSorted(),
  };
}

async function answerApprovals(url?: string) {
  const { rigs, replaceGateways, hears, refunds } = await world(url);
  await replaceGateways(1);

  async function askThroughDock(who, from: string, to: string, order: string) {
    rigs[from].dm(who[from], `!dock-${to}`);
    await hears(to, who[to], /./);
    rigs[from].dm(who[from], `refund ${order}`);
    const question = await hears(to, who[to], new RegExp(`May I run refund[^]*${order}`));
    return () => rigs[to].press(who[to], question, "Approve");
  }
  const docked = await Promise.all(
    DOCKED.map(async ({ from, to, paid, reset }) => {
      const order = `${from}-${to}`;
      const presses = [askThroughDock(paid, from, to, order), askThroughDock(reset, from, to, "withdrawn")];
      const [approve, approveLate] = await Promise.all(presses);
      return { from, to, paid, reset, order, approve, approveLate };
    }),
  );
  const inRooms = await Promise.all(
    NAMES.map(async (name) => {
      rigs[name].group(ROOMS[name], member[name], `refund room-${name}`, { mention: true });
      const question = await hears(name, ROOMS[name], /May I run refund/);
      return { name, question, approveAs: (who) => rigs[name].press(who[name], question, "Approve") };
    }),
  );

  // A state folder has one gateway at a time, so there the races below are within one process.
  const gateways = await replaceGateways(url ? 2 : 1);

  // A bystander's press, and a press after a reset, run nothing.
  await Promise.all([
    ...inRooms.map(({ name, approveAs }) => (approveAs(bystander), hears(name, ROOMS[name], /for someone else/))),
    ...docked.map(async ({ from, to, reset, approveLate }) => {
      rigs[from].dm(reset[from], "!new");
      await hears(from, reset[from], /^New session/);
      approveLate();
      await hears(to, reset[to], CLOSED);
    }),
  ]);
  expect(refunds()).toEqual([]);

  // Each button is pressed twice at once. On Slack the two presses reach different gateways.
  for (const { takeSlack } of [gateways[0], gateways.at(-1)!]) {
    takeSlack();
    for (const { approve } of docked) approve();
  }
  await Promise.all(
    docked.flatMap(({ to, paid, order }) =>
      [/^Approved/, CLOSED, new RegExp(`^Result: "paid ${order}`)].map((pattern) => hears(to, paid[to], pattern)),
    ),
  );

  // These two answers are in different sessions too, so no queue puts them in order.
  for (const { name, question, approveAs } of inRooms) {
    const typed = /\/approve \w+/.exec(JSON.stringify(question.buttons))![0].replace("/", "!");
    gateways[0].takeSlack();
    approveAs(member);
    gateways.at(-1)!.takeSlack();
    rigs.slack.dm(member.slack, typed);
    await hears(name, ROOMS[name], new RegExp(`^Result: "paid room-${name}`));
  }
  const refusedAnswers = () =>
    NAMES.flatMap((name) =>
      rigs[name].sent.filter(({ to, text }) => [ROOMS[name], member[name]].includes(to) && CLOSED.test(text)),
    );
  await eventually(() => expect(refusedAnswers()).toHaveLength(inRooms.length));

  await replaceGateways(1);
  await Promise.all(docked.map(({ to, paid, approve }) => (approve(), hears(to, paid[to], CLOSED))));
  expect(refunds()).toEqual([...docked.map(({ order }) => order), ...NAMES.map((name) => `room-${name}`)].toSorted());
}

const WHAT = "an approval follows a dock between any two platforms, outlives kill -9, and runs its tool at most once";

it(`on files, ${WHAT}`, { timeout: 120_000 }, () => answerApprovals());

it.skipIf(!serverUrl)(`on PostgreSQL, ${WHAT}`, { timeout: 120_000 }, async () => answerApprovals(await newDatabase()));
