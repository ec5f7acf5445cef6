import { Client, GatewayIntentBits, Partials } from "discord.js";
import { onTestFinished, vi } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { OPEN, run } from "../docking/running.ts";
import { startDiscord } from "../rig/discord.mjs";

export const ANN = "100000000000000001";
export const BOB = "100000000000000002";
export const ROOM = "200000000000000001";
export const THREAD = "300000000000000001";
export const MODES = ["built", "mounted"] as const;

export async function startRig(options = {}) {
  const rig = await startDiscord(options);
  onTestFinished(() => rig.close());
  return rig;
}

/** A host's own client, not yet logged in. */
export function hostClient(rig, overrides = {}) {
  const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
  const client = new Client({
    intents: [Guilds, GuildMessages, DirectMessages, MessageContent],
    partials: [Partials.Channel],
    rest: { api: rig.config.apiRoot },
    ...overrides,
  });
  onTestFinished(() => client.destroy());
  return client;
}

export async function adapterFor(mode: (typeof MODES)[number], rig, options = {}) {
  if (mode === "built") return discord({ ...rig.config, messageContent: true, ...options });
  const client = hostClient(rig);
  await client.login(rig.config.token);
  return discord(client, options);
}

/** Discord keeps nothing for a bot that has no session, so a test must not write before there is one. */
export function online(rig, sockets = 1) {
  return vi.waitUntil(() => rig.connected() === sockets, { timeout: 20_000, interval: 10 });
}

/** A gateway that serves one bot, with everyone admitted. */
export async function serve(mode: (typeof MODES)[number], settings = {}, options = {}) {
  const rig = await startRig();
  const client = mode === "mounted" ? hostClient(rig) : undefined;
  await client?.login(rig.config.token);
  async function start(overrides) {
    const policy = { ...OPEN, ...options };
    const adapter = client ? discord(client, policy) : discord({ ...rig.config, messageContent: true, ...policy });
    const hawser = await run(adapter, { ...settings, ...overrides });
    await online(rig);
    return hawser;
  }
  async function restart(stateDir: string, overrides = {}) {
    // The cache would hide a repeated message.
    client?.channels.cache.forEach((channel) => channel.isTextBased() && channel.messages.cache.clear());
    if (!client) await online(rig, 0);
    return start({ stateDir, ...overrides });
  }
  return { rig, hawser: await start({}), restart };
}
