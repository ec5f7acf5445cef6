import { unescape } from "node:querystring";
import {
  BUILT_IN_CHANNELS,
  type ChannelPolicy,
  type DiscordConfig,
  policyKeys,
  type SlackConfig,
  type TelegramConfig,
} from "./channel-schema.ts";
import type { Config } from "./schema.ts";

export const DEFAULT_ACCOUNT = "default";

export type ConfiguredBot =
  | { channel: "telegram"; accountId: string; settings: TelegramConfig }
  | { channel: "discord"; accountId: string; settings: DiscordConfig }
  | { channel: "slack"; accountId: string; settings: SlackConfig };

/** The bots that the config describes. Named accounts inherit the policies and `apiRoot`, never the tokens. */
export function configuredBots(config: Config): ConfiguredBot[] {
  return BUILT_IN_CHANNELS.flatMap((channel) => {
    const section = config.channels[channel];
    if (!section || section.enabled === false) return [];
    const { accounts = {}, ...own } = section;
    const hasOwnBot = "botToken" in own || "token" in own || Object.keys(accounts).length === 0;
    return Object.entries({ ...(hasOwnBot && { [DEFAULT_ACCOUNT]: own }), ...accounts })
      .filter(([, account]) => account.enabled !== false)
      .map(([accountId, account]) => {
        const settings = {
          apiRoot: own.apiRoot,
          ...account,
          ...configuredPolicy(config, channel, accountId),
          accountId,
        };
        return { channel, accountId, settings } as ConfiguredBot;
      });
  });
}

export function configuredPolicy(config: Config, channel: string, accountId: string): ChannelPolicy {
  const section = Object.hasOwn(config.channels, channel) ? config.channels[channel] : undefined;
  return mergePolicies(section, section?.accounts?.[accountId]);
}

/** Later ones win, key by key. */
export function mergePolicies(...policies: (ChannelPolicy | undefined)[]): ChannelPolicy {
  const entries = policies.flatMap((policy) => policyKeys.map((key) => [key, policy?.[key]]));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as ChannelPolicy;
}

/** Every token, key and password in the config. */
export function secretsIn(value: unknown, key = ""): string[] {
  if (typeof value === "string") {
    if (/(url|apiRoot)$/i.test(key)) return passwordsIn(value);
    return /(token|secret|apiKey)$/i.test(key) ? [value] : [];
  }
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) => secretsIn(item, name));
}

/** PostgreSQL takes addresses that `URL` refuses, such as one with no host, so patterns are used here. */
export function passwordsIn(address: string): string[] {
  const beforeHost = /:\/\/[^:/]*:([^/]*)@/.exec(address)?.[1];
  const inQuery = address.match(/(?<=[?&][\w-]*(?:password|key|token)=)[^&#]+/gi) ?? [];
  return [...(beforeHost ? [beforeHost] : []), ...inQuery].map((password) => unescape(password));
}
