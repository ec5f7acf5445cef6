import type { ChannelHost } from "../../src/channel/index.ts";
import type { Bot, Login } from "./bot.ts";

/** Where the token and the events come from: a host's client, or one of our own. */
export interface Connection {
  logIn(host: ChannelHost): Promise<Login>;
  /** Called in the same tick as `logIn`, with the bot that will come of it. */
  receive(host: ChannelHost, bot: Promise<Bot>): void;
  close?(): Promise<void> | undefined;
}
