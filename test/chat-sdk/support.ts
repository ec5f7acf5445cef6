import { onTestFinished } from "vitest";
import { chatSdk } from "../../adapters/chat-sdk/index.ts";
import { createGateway, memoryStore } from "../../src/index.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { OPEN } from "../docking/running.ts";
import { sdkAdapter } from "../rig/chat-sdk/adapters.mjs";
import { startTeams } from "../rig/chat-sdk/teams.mjs";
import { startTwilio } from "../rig/chat-sdk/twilio.mjs";
import { startWhatsApp } from "../rig/chat-sdk/whatsapp.mjs";
import { recordingLogger } from "../support/loggers.mjs";
import { tempDir } from "../support/temp.ts";

const STARTERS = { whatsapp: startWhatsApp, teams: startTeams, twilio: startTwilio };
export const PLATFORMS = Object.keys(STARTERS);

export async function startRig(name) {
  const rig = await STARTERS[name]();
  onTestFinished(() => rig.close());
  return rig;
}

export async function bridged(name, rig, options = {}) {
  const sdk = await sdkAdapter(name, rig.config);
  const channel = chatSdk(sdk, { ...OPEN, ...options });
  rig.postTo(channel.webhook);
  return { sdk, channel };
}

/** A gateway that serves one real adapter, on a store whose disk can be filled and a clock that is moved by hand. */
export async function serve(name, { agent = (({ text }) => `re: ${text}`) as any, options = {}, ...settings } = {}) {
  const rig = await startRig(name);
  const [store, clock, disk] = [memoryStore(), new FakeClock(), { isFull: false }];
  const commit = store.commit.bind(store);
  store.commit = (...args) => (disk.isFull ? Promise.reject(new Error("ENOSPC: no space left")) : commit(...args));
  const turns: any[] = [];
  const logged: string[] = [];

  async function start() {
    const gateway = createGateway({
      agent: (turn) => (turns.push(turn), agent(turn)),
      logger: recordingLogger(logged),
      stateDir: tempDir(),
      api: false,
      store,
      clock,
      ...settings,
    });
    onTestFinished(() => gateway.close());
    const bridge = await bridged(name, rig, options);
    await gateway.connect(bridge.channel);
    return { gateway, ...bridge };
  }
  const texts = () => rig.sent.map(({ text }) => text);
  return { rig, ...rig.users, store, clock, disk, turns, logged, texts, start, ...(await start()) };
}
