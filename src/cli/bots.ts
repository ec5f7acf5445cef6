// The only place that builds adapters from the config.
import { HawserError, messageOf } from "../base/errors.ts";
import { importOptional } from "../base/optional-import.ts";
import type { Adapter } from "../channel/adapter.ts";
import type { ConfiguredBot } from "../config/bots.ts";
import { useProxy } from "./proxy/index.ts";

/** Loads one platform's code, and no other's. */
export async function buildAdapter(bot: ConfiguredBot): Promise<Adapter> {
  const proxy = await useProxy();
  switch (bot.channel) {
    case "telegram": {
      const { telegram } = await import("../../adapters/telegram/index.ts");
      return telegram({
        ...bot.settings,
        httpAgent: proxy?.agentFor(bot.settings.apiRoot ?? "https://api.telegram.org"),
      });
    }
    case "discord": {
      const { discord } = await importOptional("discord.js", () => import("../../adapters/discord/index.ts"));
      return discord(bot.settings);
    }
    case "slack": {
      const { slack } = await importOptional("@slack/bolt", () => import("../../adapters/slack/index.ts"));
      return slack({ ...bot.settings, dispatcher: proxy?.socketDispatcher });
    }
  }
}

/** Takes the place of an adapter that could not be built, so that `status` and `/health` count its bot as failed. */
export function failedAdapter({ channel, accountId }: ConfiguredBot, cause: unknown): Adapter {
  const fail = (): Promise<never> => Promise.reject(new HawserError("channel-failed", messageOf(cause)));
  return { channel, options: { accountId }, listen: fail, send: fail };
}
