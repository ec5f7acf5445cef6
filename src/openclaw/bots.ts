import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { httpUrl, port } from "../config/fields.ts";
import { type Access, accessOf } from "./access.ts";
import { type Platform, PLATFORMS, platformNamed } from "./ids.ts";
import { secretInFile, secretOf, variableFor } from "./secrets.ts";
import { asName, definedIn, section, type Setting } from "./setting.ts";
import type { Source } from "./source.ts";

export interface BotSettings {
  platform: Platform;
  accountId: string;
  /** Its entry under `accounts`, and its platform's section. */
  own: Setting;
  shared: Setting;
  /** Its own setting, or else its platform's. */
  get: (...keys: string[]) => Setting;
}

export interface Bot extends Access {
  platform: Platform;
  accountId: string;
  /** Its keys in Hawser's config. */
  config: object;
}

const TELEGRAM_WEBHOOK_PORT = 8787;
const SLACK_PORT = 3000;

export function botsOf(source: Source): Bot[] {
  for (const [name, channel] of source.config.get("channels").entries())
    if (name !== "defaults" && !platformNamed(name)) channel.note("`hawser start` has no adapter for this channel");
  return PLATFORMS.flatMap((platform) => settingsOn(source, platform)).map((bot) => {
    const access = accessOf(source, bot);
    if (bot.get("proxy").exists) bot.get("proxy").note("set HTTPS_PROXY instead");
    const config = definedIn({
      ...connectionOf(source, bot, access),
      apiRoot: bot.get("apiRoot").as(httpUrl),
      ...access.policy,
      streaming: streamingOf(bot),
    });
    return { platform: bot.platform, accountId: bot.accountId, ...access, config };
  });
}

/** The config's `channels`. */
export function channelsOf(bots: Bot[]): object | undefined {
  const sections = PLATFORMS.map((platform) => {
    const configs = bots.filter((bot) => bot.platform === platform).map((bot) => [bot.accountId, bot.config] as const);
    const { [DEFAULT_ACCOUNT]: main, ...accounts } = Object.fromEntries(configs);
    return [platform, section({ ...main, accounts: section(accounts) })];
  });
  return section(Object.fromEntries(sections) as object);
}

function settingsOn(source: Source, platform: Platform): BotSettings[] {
  const shared = source.config.get("channels", platform).or(source.config.get(platform));
  if (!shared.exists) return [];
  if (shared.get("enabled").isOff || source.config.get("plugins", "entries", platform, "enabled").isOff)
    return shared.note("it is switched off") ?? [];

  const accounts = shared.get("accounts").entries();
  const hasOwnBot = accounts.length === 0 || ["botToken", "token", "tokenFile"].some((key) => shared.get(key).exists);
  if (hasOwnBot && !accounts.some(([name]) => name.toLowerCase() === DEFAULT_ACCOUNT))
    accounts.unshift([DEFAULT_ACCOUNT, shared.get("accounts", DEFAULT_ACCOUNT)]);
  return accounts.flatMap(([name, own]) => {
    const accountId = asName(name)?.toLowerCase();
    if (!accountId) return own.note("a bot's name needs Latin letters or digits") ?? [];
    if (own.get("enabled").isOff) return own.note("it is switched off") ?? [];
    const agentId = agentBoundTo(source, platform, accountId);
    if (agentId !== source.agentId) return own.note(`this bot belongs to the agent ${agentId}`) ?? [];
    const get = (...keys: string[]): Setting => own.get(...keys).or(shared.get(...keys));
    return { platform, accountId, own, shared, get };
  });
}

/** The agent that answers a bot, apart from bindings for single chats. */
function agentBoundTo(source: Source, platform: Platform, accountId: string): string {
  const bindings = source.config.get("bindings").items();
  const wholeBots = bindings.filter((binding) => {
    const keys = binding
      .get("match")
      .entries()
      .map(([key]) => key);
    if (keys.every((key) => key === "channel" || key === "accountId"))
      return binding.get("match", "channel").word() === platform;
    return binding.note("one agent answers all of a bot's chats") ?? false;
  });
  const bindingFor = (id: string): Setting | undefined =>
    wholeBots.find((binding) => (binding.get("match", "accountId").word() ?? DEFAULT_ACCOUNT) === id);
  return (bindingFor(accountId) ?? bindingFor("*"))?.get("agentId").agentId() ?? source.defaultAgentId;
}

function connectionOf(source: Source, bot: BotSettings, { policy }: Access): object {
  const { platform, accountId, own, shared, get } = bot;
  const isDefault = accountId === DEFAULT_ACCOUNT;
  const tokenAt = (key: string): Setting => (isDefault ? own.get(key).or(shared.get(key)) : own.get(key));
  // These are also the variables in which OpenClaw looks for a token that the config lacks.
  const variable = (name: string): string => variableFor(platform, ...(isDefault ? [] : [accountId]), name);
  const secret = (setting: Setting, name: string): string => secretOf(setting, variable(name)) ?? variable(name);
  const token = secret(tokenAt("botToken").or(tokenAt("token")), "bot_token");

  switch (platform) {
    case "telegram": {
      const url = tokenAt("webhookUrl").as(httpUrl);
      const webhook = url && {
        url,
        secret: secret(get("webhookSecret"), "webhook_secret"),
        port: get("webhookPort").as(port) ?? TELEGRAM_WEBHOOK_PORT,
        host: get("webhookHost").text(),
      };
      return { botToken: secretInFile(source, tokenAt("tokenFile"), variable("bot_token")) ?? token, webhook };
    }
    case "discord":
      return { token, messageContent: policy.groupPolicy !== "disabled" || undefined };
    case "slack": {
      if (get("mode").word() !== "http") return { botToken: token, appToken: secret(tokenAt("appToken"), "app_token") };
      get("mode").note(`Slack's events now arrive at port ${SLACK_PORT}, apart from webhooks. Point your proxy there`);
      return {
        botToken: token,
        signingSecret: secret(get("signingSecret"), "signing_secret"),
        http: { port: SLACK_PORT },
      };
    }
  }
}

/** It has been `streamMode`, then `streaming` as a switch or a word, then `streaming.mode`. */
function streamingOf({ get }: BotSettings): { mode: string } | undefined {
  const mode = get("streaming", "mode").word() ?? get("streaming").word() ?? get("streamMode").word();
  get("streamMode").read();
  return mode ? { mode: mode === "off" || mode === "false" ? "off" : "partial" } : undefined;
}
