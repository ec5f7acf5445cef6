import { type Client, Events, GatewayIntentBits, Partials } from "discord.js";
import { type ChannelHost, HawserError } from "../../src/channel/index.ts";
import { ClientEvents } from "./client-events.ts";
import type { Connection } from "./connection.ts";
import { singleAttemptRest } from "./rest.ts";

const LOGIN_PATIENCE_MS = 10_000;

/** Listens on a client that the host logs in and destroys. */
export function mounted(client: Client): Connection {
  let events: ClientEvents | undefined;
  return {
    async logIn(host) {
      for (const gap of gapsOf(client)) host.log.warn(gap);
      const { token, user, application } = await whenReady(client, host);
      const rest = singleAttemptRest(token, client.rest.options);
      return { rest, token, botId: user.id, applicationId: application.id };
    },

    receive(host, bot) {
      events = new ClientEvents(client, bot, host);
    },

    // The client is heard past the host's signal: it is still connected, and Discord delivers nothing twice.
    close: () => events?.stop(),
  };
}

/** discord.js drops these messages without a word. */
function gapsOf({ options: { intents, partials = [] } }: Client): string[] {
  const lacking = (...names: (keyof typeof GatewayIntentBits)[]): string[] =>
    names.filter((name) => !intents.has(name)).map((name) => `GatewayIntentBits.${name} to its intents`);
  const needs = {
    DMs: [
      ...lacking("DirectMessages"),
      ...(partials.includes(Partials.Channel) ? [] : ["Partials.Channel to its partials"]),
    ],
    "messages in servers": lacking("Guilds", "GuildMessages"),
  };
  return Object.entries(needs)
    .filter(([, fixes]) => fixes.length > 0)
    .map(([what, fixes]) => `The Discord client will not receive ${what}: add ${fixes.join(" and ")}.`);
}

function whenReady(client: Client, { clock, log, signal }: ChannelHost): Client<true> | Promise<Client<true>> {
  if (client.isReady()) return client;
  return new Promise((resolve, reject) => {
    const hint = "Waiting for the Discord client to log in. Call client.login() before awaiting gateway.connect().";
    const cancelHint = clock.after(LOGIN_PATIENCE_MS, () => log.warn(hint), true);
    const onReady = (ready: Client<true>): void => {
      cancelHint();
      resolve(ready);
    };
    client.once(Events.ClientReady, onReady);
    signal.addEventListener("abort", () => {
      cancelHint();
      client.off(Events.ClientReady, onReady);
      reject(new HawserError("closed", "The gateway closed before the Discord client logged in."));
    });
  });
}
