import type { Bot, Context } from "grammy";
import { type Adapter, HawserError, type TelegramConfig } from "../../src/channel/index.ts";
import { BuiltBot, type BuiltBotSettings } from "./built-bot.ts";
import "./keep-signal-name.ts";
import { MountedBot, type MountOptions } from "./mounted-bot.ts";

export type { MountOptions, TelegramConfig };

/** Mounts on the host's bot, after the handlers that it has so far. The host still starts and stops it. */
export function telegram<C extends Context>(bot: Bot<C>, options?: MountOptions<C>): Adapter;
/** Runs a bot of its own, by polling or on a webhook. */
export function telegram(config: BuiltBotSettings): Adapter;
export function telegram<C extends Context>(source: Bot<C> | BuiltBotSettings, options: MountOptions<C> = {}): Adapter {
  if (typeof source !== "object" || !source) {
    throw new HawserError("bad-config", "telegram() takes a grammY Bot, or settings such as { botToken }.");
  }
  return "api" in source ? new MountedBot(source, options) : new BuiltBot(source);
}
