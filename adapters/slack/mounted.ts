import type { EventEmitter } from "node:events";
import type { App } from "@slack/bolt";
import { type ChannelHost, HawserError } from "../../src/channel/index.ts";
import { Handback } from "../shared/handback.ts";
import { type Filter, inOrder, wantsMissed } from "../shared/in-order.ts";
import { Outage } from "../shared/outage.ts";
import { Bot } from "./bot.ts";
import { OUR_ACTIONS } from "./buttons.ts";
import type { Connection } from "./connection.ts";
import type { SlackEvent, SlackMessage } from "./incoming.ts";
import { SLASH_COMMAND } from "./manifest.ts";
import { asMessage, type SlackPress } from "./presses.ts";
import { storeBeforeAck } from "./store-before-ack.ts";

const NO_TOKEN = "The Bolt app has no `token`. Hawser serves one workspace for each app, so it needs that bot token.";

/** Listens on an app that the host starts and stops. Its global middleware runs first, and may keep an event. */
export function mounted(app: App, filter?: Filter<SlackEvent>): Connection {
  const when = inOrder(filter, (event) => ("user_id" in event ? event.user_id : event.user));
  const { token } = app.client;
  const handback = new Handback();
  let latest: { host: ChannelHost; starting: Promise<Bot> } | undefined;
  let passesMiddleware: Filter<SlackMessage>;

  /** Rejects while the login fails. Bolt cannot remove a listener, so ours do nothing once this gives no bot. */
  async function botFor(event: SlackEvent | undefined): Promise<Bot | undefined> {
    return handback.isDone || (event && !(await when(event))) ? undefined : latest?.starting;
  }

  async function handOverMissed(event: SlackMessage): Promise<void> {
    const isOurs = async (): Promise<boolean> => (await passesMiddleware(event)) && when(event);
    if (await wantsMissed(isOurs, event, latest!.host)) await (await botFor(undefined))?.onEvent(event);
  }

  function addListeners(host: ChannelHost): void {
    passesMiddleware = storeBeforeAck(app, host, {
      async store(event) {
        const message = ["message", "app_mention"].includes(event.type) ? (event as SlackMessage) : undefined;
        await (await botFor(message))?.onEvent(event);
      },
      apologise: async (event) => (await latest?.starting)?.apologise(event as SlackMessage),
    });
    app.command(SLASH_COMMAND, async ({ command, ack }) => {
      await (await botFor(command))?.onCommand(command, ack);
    });
    app.action(OUR_ACTIONS, async ({ body, ack }) => {
      const press = body as SlackPress;
      await (await botFor(asMessage(press)))?.onPress(press, ack);
    });
  }

  return {
    secrets: [token],
    async logIn(host) {
      if (!token) throw new HawserError("bad-config", NO_TOKEN);
      return Bot.logIn(token, app.webClientOptions, host);
    },

    receive(host, starting) {
      if (!latest) addListeners(host);
      latest = { host, starting };
      starting.catch((error: unknown) => error instanceof HawserError && handback.now());
      const catchUp = (): void => void starting.then((bot) => bot.catchUp(handOverMissed)).catch(() => {});
      catchUp();
      watchSocket(app, host, catchUp);
    },

    close: () => handback.soon(latest?.host.clock),
  };
}

/** Only an app in Socket Mode has a client here. Bolt's types do not show the receiver. */
function watchSocket(app: App, host: ChannelHost, afterOutage: () => void): void {
  const socket = (app as unknown as { receiver: { client?: EventEmitter } }).receiver.client;
  const outage = new Outage(host, "The Bolt app has lost its socket to Slack.");
  const [begin, end] = [(): void => outage.begin(), (): void => (outage.end() ? afterOutage() : undefined)];
  socket?.on("reconnecting", begin).on("disconnected", begin).on("connected", end);
  host.signal.addEventListener("abort", () => {
    socket?.off("reconnecting", begin).off("disconnected", begin).off("connected", end);
  });
}
