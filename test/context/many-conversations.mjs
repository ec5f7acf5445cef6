// Catch-up over many DMs, with the platform's rate limits in force. Waits between requests are skipped on a clock that
// the adapter and the stand-in share, so hours pass in seconds.
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, GatewayIntentBits, Partials } from "discord.js";
import { createGateway, memoryStore } from "hawser";
import { discord } from "hawser/discord";
import { slack } from "hawser/slack";
import { startDiscord } from "../rig/discord.mjs";
import { startSlack } from "../rig/slack.mjs";
import { silentLogger } from "../support/loggers.mjs";

const HOUR = 3_600_000;
const PLATFORMS = {
  discord: {
    start: startDiscord,
    user: (n) => `1${String(n).padStart(17, "0")}`,
    opened: "recipient_id",
  },
  slack: { start: startSlack, user: (n) => `U0${n}`, opened: "users" },
};

/** Every tenth person wrote while the bot was away. */
export async function catchUpOver(channel, count) {
  const platform = PLATFORMS[channel];
  let skipped = 0;
  const clock = {
    now: () => Date.now() + skipped,
    after: (ms, action) => ((skipped += ms), setImmediate(() => action()), () => {}),
  };
  const rig = await platform.start({ limitsBy: clock });
  const users = Array.from({ length: count }, (_, n) => platform.user(n));
  const wrote = users.filter((_, n) => n % 10 === 9);
  for (const user of wrote) rig.dm(user, "missed", { lost: true, at: Date.now() - HOUR / 2 });

  const store = memoryStore();
  const config = { session: { reset: { mode: "none" } } };
  const gateway = createGateway({
    agent: () => "ok",
    config,
    store,
    stateDir: tmpdir(),
    logger: silentLogger,
    api: false,
  });
  await gateway.ready;
  const rowOf = (user, n) => ({
    sessionId: `s${n}`,
    updatedAt: Date.now() - HOUR - n,
    lastInteractionAt: Date.now() - HOUR - n * 1000,
    origin: { from: `${channel}:${user}` },
  });
  await store.commit({
    sessions: users
      .map((user, n) => ({ key: `agent:main:${channel}:direct:${user.toLowerCase()}`, patch: rowOf(user, n) }))
      .reverse(),
    records: [{ table: "heardUntil", id: `${channel}:${rig.botUserId}`, value: Date.now() - HOUR }],
  });

  const client = channel === "discord" ? await unpacedClient(rig) : undefined;
  const adapter = client ? discord(client, { dmPolicy: "open" }) : slack({ ...rig.config, dmPolicy: "open" });
  const listen = adapter.listen.bind(adapter);
  adapter.listen = (host) => listen({ ...host, clock });
  const startedAt = clock.now();
  await gateway.connect(adapter);
  while (rig.sent.length < wrote.length) await sleep(10);
  const platformMinutes = Math.round((clock.now() - startedAt) / 60_000);
  await gateway.close();
  await client?.destroy();
  await rig.close();

  const order = [...new Set(rig.calls.flatMap(({ params }) => params[platform.opened] ?? []))];
  return {
    conversations: count,
    answered: rig.sent.length,
    requests: rig.calls.length,
    refusedForRate: rig.limited.length,
    isLatestFirst: order.join() === users.join(),
    platformMinutes,
  };
}

/** discord.js would keep to 50 requests a second by the real clock. */
async function unpacedClient({ config }) {
  const rest = { api: config.apiRoot, globalRequestsPerSecond: Infinity };
  const client = new Client({ intents: [GatewayIntentBits.DirectMessages], partials: [Partials.Channel], rest });
  await client.login(config.token);
  return client;
}
