// The only place that builds adapters from the config.
import { backoffMs, pause, SECOND, systemClock } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import { importOptional } from "../base/optional-import.ts";
import type { Adapter } from "../channel/adapter.ts";
import type { ConfiguredBot } from "../config/bots.ts";
import type { Gateway } from "../gateway/gateway.ts";

/** Loads one platform's code. An adapter connects once, so this returns a way to build them. */
export async function loadBuilder(bot: ConfiguredBot): Promise<() => Adapter> {
  switch (bot.channel) {
    case "telegram": {
      const { telegram } = await import("../../adapters/telegram/index.ts");
      return () => telegram(bot.settings);
    }
    case "discord": {
      const { discord } = await importOptional("discord.js", () => import("../../adapters/discord/index.ts"));
      return () => discord(bot.settings);
    }
    case "slack": {
      const { slack } = await importOptional("@slack/bolt", () => import("../../adapters/slack/index.ts"));
      return () => slack(bot.settings);
    }
  }
}

/** Tries again for as long as the fault may pass. Undefined if it is final; the gateway has logged why. */
export async function connectPatiently(
  gateway: Gateway,
  build: () => Adapter,
  until: AbortSignal,
): Promise<Adapter | undefined> {
  for (let failures = 1; !until.aborted; failures++) {
    const adapter = build();
    const result = await gateway.connect(adapter);
    if (result.ok) return adapter;
    if (result.error instanceof HawserError) return undefined;
    await Promise.allSettled([adapter.close?.()]);
    await pause(systemClock, Math.max(SECOND, backoffMs(failures)), until);
  }
  return undefined;
}
