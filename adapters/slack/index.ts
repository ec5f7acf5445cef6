import type { App } from "@slack/bolt";
import {
  type Adapter,
  type ChannelOptions,
  HawserError,
  SendError,
  type SlackConfig,
} from "../../src/channel/index.ts";
import type { Bot } from "./bot.ts";
import { built, type SocketOptions } from "./built.ts";
import { MAX_BUTTONS } from "./buttons.ts";
import type { Connection } from "./connection.ts";
import { slackFormat } from "./format.ts";
import { chatTypeOf, type SlackEvent } from "./incoming.ts";
import { mounted } from "./mounted.ts";
import { MAX_FILE_BYTES, type Sender } from "./sender.ts";

export { slackManifest } from "./manifest.ts";
export type { SlackConfig, SlackEvent };

export interface SlackOptions extends ChannelOptions {
  /** Return `false` to leave a message or command to the host's own listeners. A press comes as a message with no text. */
  when?: (event: SlackEvent) => boolean | Promise<boolean>;
}

/** Mounts on an app that the host starts, before or after, and goes on using. */
export function slack(app: App, options?: SlackOptions): Adapter;
/** Builds and runs a receiver of its own, which stores each event before acknowledging it. */
export function slack(config: SlackConfig & SocketOptions): Adapter;
export function slack(source: App | (SlackConfig & SocketOptions), { when, ...options }: SlackOptions = {}): Adapter {
  if (typeof source !== "object" || !source) {
    throw new HawserError("bad-config", "slack() takes a Bolt App, or settings such as { botToken, appToken }.");
  }
  if ("processEvent" in source) return adapterOf(mounted(source, when), options);
  const { botToken, appToken, signingSecret, http, apiRoot, dispatcher, enabled: _, ...policy } = source;
  return adapterOf(built({ botToken, appToken, signingSecret, http, apiRoot, dispatcher }), policy);
}

function adapterOf(connection: Connection, options: ChannelOptions): Adapter {
  let bot: Bot | undefined;

  function connected(): Bot {
    if (!bot) throw new SendError("passing", "Slack is not connected yet");
    return bot;
  }

  const sender = (): Sender => connected().sender;

  return {
    channel: "slack",
    options,
    format: slackFormat,
    maxButtons: MAX_BUTTONS,
    maxFileBytes: MAX_FILE_BYTES,
    showsPrivately: true,
    secrets: connection.secrets,
    get botId() {
      return bot?.id;
    },
    async listen(host) {
      const starting = connection.logIn(host).then((ready) => (bot = ready));
      await Promise.all([starting, connection.receive(host, starting)]);
    },
    send: async (to, message) => sender().send(to, message),
    edit: async (to, messageId, message) => sender().edit(to, messageId, message),
    remove: async (to, messageId) => sender().remove(to, messageId),
    typing: async (to) => sender().typing(to),
    sendFile: async (to, file) => sender().sendFile(to, file),
    download: async (attachment, signal) => sender().download(attachment, signal),
    thread: async (envelope) => connected().history.thread(envelope),
    complete: async (envelope) => connected().complete(envelope),
    chatTypeOf,
    close: () => connection.close?.(),
  };
}
