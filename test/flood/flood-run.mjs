// Floods the built `hawser start`, with its heap capped, while another user goes on chatting. Then kills and restarts it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startDiscord } from "../rig/discord.mjs";
import { startSlack } from "../rig/slack.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { BIN } from "../support/bin.mjs";
import { FLOODER, ON_DISCORD, ROOM } from "./floods.mjs";
import { startParrot } from "./parrot.mjs";

const BYSTANDER = 2;
// One poll's worth. A platform hands over messages in order, so a longer queue there would measure only the stand-in.
const MOST_UNCONFIRMED = 100;
const PATIENCE_MS = 45_000;
// The flooder waits behind their own flood.
const FLOODERS_PATIENCE_MS = 600_000;

function configOf({ telegram, slack, discord, model }) {
  const models = [{ id: "m", contextWindow: 1_000_000, input: ["text", "image"] }];
  return {
    session: { reset: { mode: "none" } },
    channels: {
      telegram: { ...telegram.config, allowFrom: [FLOODER, BYSTANDER].map(String), groupPolicy: "open" },
      slack: { ...slack.config, allowFrom: ["U1"] },
      discord: { ...discord.config, allowFrom: [ON_DISCORD] },
    },
    models: { providers: { rig: { baseUrl: model.baseUrl, models } } },
  };
}

/**
 * `share` is the part of the flood that is sent, and `chatsAfter` how often the other user writes once it has been.
 * Rejects if the gateway ends, or if the other user's message is not answered.
 */
export async function floodRun(flood, { share = 1, chatsAfter = 50 } = {}) {
  const stateDir = mkdtempSync(join(tmpdir(), "hawser-flood-"));
  const [telegram, slack, discord, model] = await Promise.all([
    startTelegram(),
    startSlack(),
    startDiscord(),
    startParrot(),
  ]);
  const configFile = join(stateDir, "hawser.json5");
  writeFileSync(configFile, JSON.stringify(configOf({ telegram, slack, discord, model })));
  const report = { flooded: 0, asked: [], longestWaitMs: 0, restartMs: 0, log: "" };
  let gateway;
  let tags = 0;
  let isRoomWatched = false;

  function start() {
    const args = ["--max-old-space-size=512", BIN, "start", "--state-dir", stateDir, "--config", configFile];
    const child = spawn(process.execPath, args, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
    child.stderr.setEncoding("utf8").on("data", (text) => (report.log += text));
    gateway = { child, ended: once(child, "close") };
  }
  const whileAlive = (work) =>
    Promise.race([
      work,
      gateway.ended.then((how) => Promise.reject(new Error(`The gateway ended (${how}): ${report.log.slice(-2000)}`))),
    ]);
  const kill = () => (gateway.child.kill("SIGKILL"), gateway.ended);

  async function ask(user, text, room, topicId) {
    const tag = `m${++tags}`;
    if (room) telegram.group(room, user, `${text} #${tag}`, { mention: true, topicId });
    else telegram.dm(user, `${text} #${tag}`);
    const isAnswer = (sent) => sent.to === String(room ?? user) && sent.text === `re: ${tag}`;
    await whileAlive(telegram.next(isAnswer, user === FLOODER ? FLOODERS_PATIENCE_MS : PATIENCE_MS));
    return tag;
  }

  async function chat() {
    const since = Date.now();
    report.asked.push(await ask(BYSTANDER, "hello"));
    if (isRoomWatched) await ask(BYSTANDER, "hello", ROOM);
    return Date.now() - since;
  }

  let isOver = false;
  async function repeat(times, send) {
    for (let number = 0; number < times * share && !isOver; number++) {
      while (telegram.pending() + slack.pending() >= MOST_UNCONFIRMED && !isOver) await sleep(2);
      send(number);
      report.flooded++;
    }
  }

  try {
    start();
    await Promise.all([chat(), whileAlive(slack.ready), whileAlive(discord.ready)]);
    let chatsLeft = Infinity;
    const flooding = flood({ telegram, slack, discord, repeat, ask, watchRoom: () => (isRoomWatched = true) });
    const chatting = async () => {
      for (; chatsLeft > 0; chatsLeft--, await sleep(100))
        report.longestWaitMs = Math.max(report.longestWaitMs, await chat());
    };
    await Promise.all([flooding.then(() => (chatsLeft = chatsAfter)), chatting()]);

    await kill();
    start();
    report.restartMs = await chat();
    const answers = telegram.sent.filter(({ to }) => to === String(BYSTANDER)).map(({ text }) => text);
    return { ...report, answers, sent: [...telegram.sent, ...slack.sent, ...discord.sent] };
  } finally {
    isOver = true;
    await kill();
    model.close();
    await Promise.all([telegram.close(), slack.close(), discord.close()]);
    rmSync(stateDir, { recursive: true, force: true });
  }
}
