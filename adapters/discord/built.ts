import {
  type APIApplication,
  type APIUser,
  Client,
  Events,
  GatewayIntentBits,
  Options,
  Partials,
  type RESTOptions,
  Routes,
  SimpleShardingStrategy,
} from "discord.js";
import { type ChannelHost, type DiscordConfig, HawserError, messageOf, pause } from "../../src/channel/index.ts";
import type { Bot } from "./bot.ts";
import { ClientEvents, closeReasonOf } from "./client-events.ts";
import type { Connection } from "./connection.ts";
import { LoginBudget } from "./login-budget.ts";
import { hasStatus, singleAttemptRest, WRONG_TOKEN } from "./rest.ts";

type Settings = Pick<DiscordConfig, "token" | "apiRoot" | "messageContent">;

const HANDSHAKE_GRACE_MS = 3000;

/** Checks the token on every gateway, and holds the socket on one. */
export function built(settings: Settings): Connection {
  return {
    async logIn() {
      const token = settings.token?.trim().replace(/^Bot\s+/i, "");
      if (!token) throw new HawserError("bad-config", "Discord needs a `token`: the bot's, from the Developer Portal.");
      const rest = singleAttemptRest(token, restOptionsOf(settings));
      try {
        const [user, application] = await Promise.all([rest.get(Routes.user()), rest.get(Routes.currentApplication())]);
        return { rest, token, botId: (user as APIUser).id, applicationId: (application as APIApplication).id };
      } catch (error) {
        if (hasStatus(error, 401)) throw new HawserError("channel-failed", WRONG_TOKEN);
        throw new Error(`Could not reach Discord: ${messageOf(error)}`);
      }
    },

    receive(host, bot) {
      const logins = new LoginBudget(host.clock);
      bot.then(
        (ready) => host.exclusively((signal) => holdSocket(settings, ready, host, logins, signal)),
        () => {}, // `listen` reports it.
      );
    },
  };
}

async function holdSocket(
  settings: Settings,
  bot: Bot,
  host: ChannelHost,
  logins: LoginBudget,
  signal: AbortSignal,
): Promise<void> {
  if (signal.aborted) return;
  const stopped = new AbortController();
  const client = clientOf(settings, logins, stopped.signal);
  const events = new ClientEvents(client, Promise.resolve(bot), host);
  client.on(Events.Error, (error) => host.log.warn(`Discord: ${error.message}`));
  const loginSettled = new AbortController();
  const login = client.login(bot.login.token).finally(() => loginSettled.abort());
  try {
    await new Promise<void>((resolve, reject) => {
      // The SDK resumes by itself after any close that can be recovered from.
      client.on(Events.ShardDisconnect, ({ code }) => reject(closeReasonOf(code)));
      login.catch(reject);
      signal.addEventListener("abort", () => resolve(), { signal: stopped.signal });
    });
    // Destroying a client in mid-handshake leaves its socket open.
    await pause(host.clock, HANDSHAKE_GRACE_MS, loginSettled.signal);
  } finally {
    stopped.abort();
    await Promise.all([client.destroy(), events.stop()]);
  }
}

function clientOf(settings: Settings, logins: LoginBudget, stopped: AbortSignal): Client {
  const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
  const recentPeople = {
    maxSize: 200,
    keepOverLimit: ({ id, client }: { id: string; client: Client }) => id === client.user?.id,
  };
  return new Client({
    intents: [Guilds, GuildMessages, DirectMessages, ...(settings.messageContent ? [MessageContent] : [])],
    partials: [Partials.Channel],
    shards: "auto",
    rest: restOptionsOf(settings),
    makeCache: Options.cacheWithLimits({
      MessageManager: 0,
      UserManager: recentPeople,
      GuildMemberManager: recentPeople,
    }),
    ws: {
      buildIdentifyThrottler: (manager) => logins.throttlerFor(manager),
      // A shard that is between two connections outlives `destroy`. It asks for its session first, so park it there.
      buildStrategy(manager) {
        const retrieve = manager.options.retrieveSessionInfo.bind(manager.options);
        manager.options.retrieveSessionInfo = (shardId) =>
          stopped.aborted ? new Promise(() => {}) : retrieve(shardId);
        return new SimpleShardingStrategy(manager);
      },
    },
  });
}

function restOptionsOf({ apiRoot }: Settings): Partial<RESTOptions> {
  return apiRoot ? { api: apiRoot.replace(/(\/v10)?\/?$/, "") } : {};
}
