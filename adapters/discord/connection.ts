import { type Client, Events, type Interaction, type Message } from "discord.js";
import { type ChannelHost, type Logger, messageOf } from "../../src/channel/index.ts";
import type { Bot, Login } from "./bot.ts";

/** Where the token and the events come from: a host's client, or one of our own. */
export interface Connection {
  logIn(host: ChannelHost): Promise<Login>;
  /** Called in the same tick as `logIn`, with the bot that will come of it. */
  receive(host: ChannelHost, bot: Promise<Bot>): void;
}

/** Passes the client's events to the bot in the order they came, until `signal` aborts. */
export function forwardEvents(client: Client, bot: Promise<Bot>, log: Logger, signal: AbortSignal): void {
  const onMessage = (message: Message): void => withBot(bot, log, (ready) => ready.onMessage(message));
  const onInteraction = (event: Interaction): void => withBot(bot, log, (ready) => ready.onInteraction(event));
  client.on(Events.MessageCreate, onMessage).on(Events.InteractionCreate, onInteraction);
  signal.addEventListener("abort", () => {
    client.off(Events.MessageCreate, onMessage).off(Events.InteractionCreate, onInteraction);
  });
}

/** Never rejects: discord.js would turn that into an `error` event, which ends a host that has no listener for it. */
export function withBot(bot: Promise<Bot>, log: Logger, work: (bot: Bot) => Promise<void>): void {
  bot.then(work).catch((error: unknown) => log.warn(`Discord: ${messageOf(error)}`));
}
