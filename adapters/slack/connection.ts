import type { ChannelHost } from "../../src/channel/index.ts";
import type { Bot } from "./bot.ts";

/** Where the token and the events come from: a host's app, or a receiver of our own. */
export interface Connection {
  secrets: (string | undefined)[];
  /** Resolves once the bot can send. */
  open(host: ChannelHost): Promise<Bot>;
  close?(): void;
}
