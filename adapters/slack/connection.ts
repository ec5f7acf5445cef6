import type { ChannelHost } from "../../src/channel/index.ts";
import type { Bot } from "./bot.ts";

/** Where the token and the events come from: a host's app, or a receiver of our own. */
export interface Connection {
  secrets: (string | undefined)[];
  logIn(host: ChannelHost): Promise<Bot>;
  /** Called in the same tick as `logIn`, with the bot that will come of it. */
  receive(host: ChannelHost, bot: Promise<Bot>): void | Promise<void>;
  close?(): void;
}
