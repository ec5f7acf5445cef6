// A program that runs one bot on the built package, and stops on SIGTERM: node host-process.mjs <settings as JSON>
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createGateway } from "hawser";

const { platform, kind, config, stateDir, port, botStopsFirst } = JSON.parse(process.argv[2]);
const policy = { dmPolicy: "open", streaming: { mode: "off" } };
const { [platform]: adapterOf } = await import(`hawser/${platform}`);
const gateway = createGateway({ stateDir, agent: ({ text }) => sleep(200, `re: ${text}`) });

async function connect(adapter) {
  const result = await gateway.connect(adapter);
  if (!result.ok) throw result.error;
}

async function mountedGrammy() {
  const { Bot } = await import("grammy");
  const bot = new Bot(config.botToken, { client: { apiRoot: config.apiRoot } });
  // A host's own middleware takes time, as one that loads a session does.
  bot.use((_, next) => sleep(5).then(next));
  await connect(adapterOf(bot, policy));
  return bot;
}

/** Each starts a bot, and returns the way to stop it. */
const KINDS = {
  async built() {
    await connect(adapterOf({ ...config, ...policy }));
    return () => {};
  },
  async "bot.start()"() {
    const bot = await mountedGrammy();
    void bot.start();
    return () => bot.stop();
  },
  async runner() {
    const { run } = await import("@grammyjs/runner");
    const runner = run(await mountedGrammy());
    return () => runner.stop();
  },
  async webhookCallback() {
    const { webhookCallback } = await import("grammy");
    const handle = webhookCallback(await mountedGrammy(), "http");
    const server = createServer((req, res) => void handle(req, res).catch(() => res.writeHead(500).end()));
    await once(server.listen(port, "127.0.0.1"), "listening");
    return () => (server.close(), server.closeAllConnections());
  },
  async client() {
    const { Client, Partials } = await import("discord.js");
    const intents = ["Guilds", "GuildMessages", "DirectMessages"];
    const client = new Client({ intents, partials: [Partials.Channel], rest: { api: config.apiRoot } });
    await Promise.all([connect(adapterOf(client, policy)), client.login(config.token)]);
    return () => client.destroy();
  },
  async app() {
    const { App } = await import("@slack/bolt");
    const { botToken: token, appToken, apiRoot: slackApiUrl, signingSecret } = config;
    const receiving = port ? { signingSecret } : { appToken, socketMode: true };
    const app = new App({ token, ...receiving, clientOptions: { slackApiUrl } });
    await connect(adapterOf(app, policy));
    await (port ? app.start({ port, host: "127.0.0.1" }) : app.start());
    return () => void app.stop();
  },
};

const stopBot = await KINDS[kind]();
process.send("ready");
await once(process, "SIGTERM");
if (botStopsFirst) await stopBot();
const closed = gateway.close({ drainMs: 1000 });
process.send("draining");
await closed;
if (!botStopsFirst) await stopBot();
process.exit(0);
