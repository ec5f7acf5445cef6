import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import {
  type App,
  HTTPReceiver,
  type ReceiverEvent,
  type SlashCommand,
  SocketModeReceiver,
  type SocketModeReceiverOptions,
  webApi,
} from "@slack/bolt";
import { type ChannelHost, HawserError, messageOf, type SlackConfig } from "../../src/channel/index.ts";
import { Bot } from "./bot.ts";
import type { Connection } from "./connection.ts";
import type { SlackPress } from "./presses.ts";
import { boltLogger, loginErrorOf, sendErrorOf, singleAttempt } from "./web.ts";

export interface SocketOptions {
  /** undici's dispatcher for the socket, as for a proxy. Unlike requests, the socket ignores the global one. */
  dispatcher?: SocketModeReceiverOptions["dispatcher"];
}

type Settings = Pick<SlackConfig, "botToken" | "appToken" | "signingSecret" | "http" | "apiRoot"> & SocketOptions;

// Slack renews a healthy socket every few hours. One that ends sooner than this is a fault, to back off from.
const SHORTEST_HEALTHY_LIFE_MS = 10_000;

/** Receives on one gateway's socket, or over HTTP on every gateway. */
export function built({ botToken, appToken, signingSecret, http, apiRoot, dispatcher }: Settings): Connection {
  const options = { slackApiUrl: apiRoot };
  let server: Server | undefined;
  return {
    secrets: [botToken, appToken, signingSecret],
    async logIn(host) {
      if (!botToken) throw missing("a `botToken` (xoxb-…)");
      return Bot.logIn(botToken, options, host);
    },

    async receive(host, starting) {
      if (http) {
        if (!signingSecret) throw missing("a `signingSecret` to receive over `http`");
        server = await serve(await starting, signingSecret, http, host);
        return (await starting).catchUp();
      }
      if (!appToken) throw missing("an `appToken` (xapp-…) for Socket Mode, or `http` and a `signingSecret`");
      const [bot] = await Promise.all([starting, checkAppToken(appToken, options)]);
      host.exclusively(async (signal) => {
        // Slack's own retries cover the moment in which a healthy socket is renewed.
        for (let isFirst = true; !signal.aborted; isFirst = false)
          await holdSocket(bot, { appToken, dispatcher }, options, host, signal, isFirst);
      });
    },

    close: () => server?.closeAllConnections(),
  };
}

function missing(what: string): HawserError {
  return new HawserError("bad-config", `Slack needs ${what}.`);
}

/** Takes the place of Bolt's `App`, which would acknowledge an event before anything could store it. */
function storingFirst(bot: Bot): App {
  const app: Pick<App, "processEvent"> = {
    async processEvent({ body, ack }: ReceiverEvent) {
      // The app is all ours, so its slash command may have any name.
      if (body.command) return bot.onCommand(body as SlashCommand, ack);
      if (body.type === "block_actions") return bot.onPress(body as SlackPress, ack);
      if (body.event) await bot.onEvent(body.event as { type: string });
      await ack();
    },
  };
  return app as App;
}

function reportUnacknowledged({ log }: ChannelHost, error: unknown): void {
  log.warn(`A Slack event was not acknowledged, so Slack will send it again: ${messageOf(error)}`);
}

async function checkAppToken(appToken: string, options: webApi.WebClientOptions): Promise<void> {
  await new webApi.WebClient(appToken, singleAttempt(options)).apps.connections.open().catch((error: unknown) => {
    // A passing fault is left to the socket, which tries again.
    if (sendErrorOf(error).kind === "final") throw loginErrorOf(error, "appToken");
  });
}

/** Lasts as long as one connection. The SDK's own reconnection turns a failure into an unhandled rejection. */
async function holdSocket(
  bot: Bot,
  socket: SocketOptions & { appToken: string },
  options: webApi.WebClientOptions,
  host: ChannelHost,
  signal: AbortSignal,
  catchesUp: boolean,
): Promise<void> {
  const { headers: _, ...clientOptions } = singleAttempt(options); // Ours would replace those that hold the token.
  const receiver = new SocketModeReceiver({
    ...socket,
    autoReconnectEnabled: false,
    logger: boltLogger(),
    installerOptions: { clientOptions },
    async processEventErrorHandler({ error }) {
      reportUnacknowledged(host, error);
      return false;
    },
  });
  receiver.init(storingFirst(bot));
  const openedAt = host.clock.now();
  const stop = (): void => void receiver.client.disconnect();
  signal.addEventListener("abort", stop);
  try {
    await new Promise((resolve, reject) => {
      receiver.client.once("disconnected", resolve);
      receiver.start().then(() => {
        host.report("receiving");
        if (catchesUp) bot.catchUp();
      }, reject);
    });
  } catch (error) {
    // The token was accepted at the start, so even a refusal is worth another try.
    throw new Error(loginErrorOf(error, "appToken").message);
  } finally {
    signal.removeEventListener("abort", stop);
  }
  if (!signal.aborted && host.clock.now() - openedAt < SHORTEST_HEALTHY_LIFE_MS) {
    throw new Error("The socket to Slack closed");
  }
}

async function serve(
  bot: Bot,
  signingSecret: string,
  { port, host: address = "127.0.0.1" }: NonNullable<Settings["http"]>,
  host: ChannelHost,
): Promise<Server> {
  const receiver = new HTTPReceiver({
    signingSecret,
    logger: boltLogger((message) => host.log.warn(message)),
    // A slow store is still worth waiting for: Slack times out and retries by itself.
    unhandledRequestHandler: () => {},
    async processEventErrorHandler({ error, response }) {
      reportUnacknowledged(host, error);
      if (!response.headersSent) response.writeHead(503).end();
      return true;
    },
  });
  receiver.init(storingFirst(bot));
  const server = await receiver.start({ port, host: address }).catch((error: unknown) => {
    throw new HawserError("channel-failed", `Cannot receive Slack events on ${address}:${port}: ${messageOf(error)}`);
  });
  host.log.info(
    `Slack events are received at http://${address}:${(server.address() as AddressInfo).port}/slack/events`,
  );
  if (host.signal.aborted) server.close();
  else host.signal.addEventListener("abort", () => server.close());
  return server;
}
