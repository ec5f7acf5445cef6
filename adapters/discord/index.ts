import type { Client } from "discord.js";
import {
  type Adapter,
  type ChannelHost,
  type ChannelOptions,
  type DiscordConfig,
  HawserError,
  messageOf,
  SendError,
} from "../../src/channel/index.ts";
import { Bot } from "./bot.ts";
import { built } from "./built.ts";
import { MAX_BUTTONS } from "./buttons.ts";
import type { Connection } from "./connection.ts";
import { discordFormat } from "./format.ts";
import type { DiscordEvent } from "./incoming.ts";
import { mounted } from "./mounted.ts";
import { MAX_FILE_BYTES } from "./sender.ts";

export type { DiscordConfig, DiscordEvent };

export interface DiscordOptions extends ChannelOptions {
  /** Return `false` to leave a message, command or press to the host's own handlers. */
  when?: (event: DiscordEvent) => boolean | Promise<boolean>;
}

/** Mounts on a client that the host logs in, before or after, and goes on using. */
export function discord(client: Client, options?: DiscordOptions): Adapter;
/** Builds and runs a client of its own. */
export function discord(config: DiscordConfig): Adapter;
export function discord(source: Client | DiscordConfig, { when, ...options }: DiscordOptions = {}): Adapter {
  if (typeof source !== "object" || !source) {
    throw new HawserError("bad-config", "discord() takes a discord.js Client, or settings such as { token }.");
  }
  if ("login" in source) return adapterOf(mounted(source), options, () => source.token, when);
  const { token, apiRoot, messageContent, enabled: _, ...policy } = source;
  return adapterOf(built({ token, apiRoot, messageContent }), policy, () => token);
}

function adapterOf(
  connection: Connection,
  options: ChannelOptions,
  token: () => string | null | undefined,
  when?: DiscordOptions["when"],
): Adapter {
  let bot: Bot | undefined;

  async function start(host: ChannelHost): Promise<Bot> {
    bot = new Bot(await connection.logIn(host), host, when);
    // Commands from the last run are in the menu already, and may be used before `publishCommands`.
    await bot.menu.read().catch((error: unknown) => host.log.warn(`Discord's commands: ${messageOf(error)}`));
    return bot;
  }

  function connected(): Bot {
    if (!bot) throw new SendError("passing", "Discord is not connected yet");
    return bot;
  }

  return {
    channel: "discord",
    options,
    format: discordFormat,
    maxButtons: MAX_BUTTONS,
    maxFileBytes: MAX_FILE_BYTES,
    showsPrivately: true,
    get botId() {
      return bot?.login.botId;
    },
    get secrets() {
      return [bot?.login.token ?? token() ?? undefined];
    },
    async listen(host) {
      const starting = start(host);
      connection.receive(host, starting);
      await starting;
    },
    send: async (to, message) => connected().sender.send(to, message),
    edit: async (to, messageId, message) => connected().sender.edit(to, messageId, message),
    remove: async (to, messageId) => connected().sender.remove(to, messageId),
    typing: async (to) => connected().sender.typing(to),
    sendFile: async (to, file) => connected().sender.sendFile(to, file),
    thread: async (envelope) => connected().history.thread(envelope),
    // The address is signed, and needs no token.
    download: ({ ref }, signal) => fetch(ref, { signal }),
    publishCommands: async (commands) => connected().menu.publish(commands),
    async close() {
      await connection.close?.();
      bot?.login.rest.clearHashSweeper();
      bot?.login.rest.clearHandlerSweeper();
    },
  };
}
