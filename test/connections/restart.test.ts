// Real processes and real SDKs, against the loopback stand-ins. Needs `npm run build`.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import * as onDiscord from "../discord/support.ts";
import { gate } from "../docking/running.ts";
import * as onSlack from "../slack/support.ts";
import { tempDir } from "../support/temp.ts";
import { freePort } from "../support/ports.mjs";
import { eventually } from "../support/waiting.ts";
import * as onTelegram from "../telegram/set-up.ts";

const USERS = 30;
const WRITE_EVERY_MS = 25;

async function startProcess(settings) {
  const child = fork(new URL("host-process.mjs", import.meta.url), [JSON.stringify(settings)], {
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let stderr = "";
  child.stderr!.on("data", (text) => (stderr += text));
  const ended = once(child, "exit").then(([code]) => (code === 0 ? "cleanly" : stderr));
  onTestFinished(() => (child.kill("SIGKILL"), ended.then(() => {})));
  expect(await Promise.race([once(child, "message"), ended])).toContain("ready");
  return { child, ended };
}

/** `write` calls `owed` for each message that must be answered. Users write from before the signal until the exit. */
async function restartUnderLoad(rig, settings, write, restarted = () => {}) {
  const program = { config: rig.config, stateDir: tempDir(), ...settings };
  const first = await startProcess(program);
  if (settings.platform === "discord") await onDiscord.online(rig);
  const owed: string[] = [];
  let written = 0;
  const load = setInterval(() => {
    const text = `m${++written}`;
    write(1 + (written % USERS), text, () => owed.push(`re: ${text}`));
  }, WRITE_EVERY_MS);
  onTestFinished(() => clearInterval(load));
  await eventually(() => expect(rig.sent.length).toBeGreaterThan(10));
  first.child.kill("SIGTERM");
  await once(first.child, "message");
  const writtenBeforeDrain = written;
  expect(await first.ended).toBe("cleanly");
  clearInterval(load);

  await startProcess(program);
  restarted();
  const unanswered = () => owed.filter((answer) => !rig.sent.some(({ text }) => text === answer));
  await eventually(() => expect(unanswered()).toEqual([]));
  return { owedFromDrain: owed.filter((answer) => Number(answer.slice("re: m".length)) > writtenBeforeDrain) };
}

it.each([{ kind: "built" }, { kind: "bot.start()" }, { kind: "bot.start()", botStopsFirst: true }, { kind: "runner" }])(
  "a restart loses nothing that Telegram is polled for: %j",
  async (settings) => {
    const rig = await onTelegram.startRig();
    await restartUnderLoad(
      rig,
      { platform: "telegram", ...settings },
      (user, text, owed) => (rig.dm(user, text), owed()),
    );
  },
);

it.each(["built", "webhookCallback"])("a restart loses nothing that Telegram posts: %s", async (kind) => {
  const rig = await onTelegram.startRig();
  const { webhook, post } = await onTelegram.webhookOnLoopback();
  let isOver = false;
  onTestFinished(() => void (isOver = true));
  const settings = { platform: "telegram", kind, port: webhook.port, config: { ...rig.config, webhook } };
  await restartUnderLoad(rig, settings, async (user, text, owed) => {
    const update = rig.dm(user, text);
    owed();
    while (!isOver && (await post(update).catch(() => 0)) !== 200) await sleep(500);
  });
});

it.each([
  ["built", "a socket"],
  ["built", "HTTP"],
  ["app", "a socket"],
  ["app", "HTTP"],
])("a restart loses nothing from Slack: %s, over %s", async (kind, transport) => {
  const restarted = gate();
  const rig = await onSlack.startRig({ lateRetriesAfter: restarted.opened });
  const port = transport === "HTTP" ? await freePort() : undefined;
  if (port) rig.postTo(`http://127.0.0.1:${port}/slack/events`);
  const config = { ...rig.config, ...(port && { signingSecret: rig.signingSecret, http: { port } }) };
  const write = (user, text, owed) => (rig.dm(`U${user}`, text), owed());
  await restartUnderLoad(rig, { platform: "slack", kind, port, config }, write, restarted.open);
});

it.each([{ kind: "built" }, { kind: "client", botStopsFirst: true }])(
  "a restart loses nothing that Discord sent to an open socket: %j",
  async (settings) => {
    const rig = await onDiscord.startRig();
    const write = (user, text, owed) => (rig.dm(String(user), text), rig.whenRead(owed));
    const { owedFromDrain } = await restartUnderLoad(rig, { platform: "discord", ...settings }, write);
    // The socket of a built bot stays open while the turns in hand end.
    if (settings.kind === "built") expect(owedFromDrain).not.toEqual([]);
  },
);
