import { splitAccount } from "../config/account.ts";
import type { Bot } from "./bots.ts";
import { accountIn, platformNamed } from "./ids.ts";
import type { Setting } from "./setting.ts";
import type { Source } from "./source.ts";

export type Links = Record<string, string[]>;

export function linksOf(source: Source): Links {
  const linked = new Set<string>();
  const names = new Set<string>();
  const entries = source.config.get("session", "identityLinks").entries();
  const links = entries.flatMap(([typedName, list]) => {
    const accounts = list.items().flatMap((item) => {
      const account = accountIn(item.text() ?? "");
      if (!account) return item.note("expected an id on Telegram, Discord or Slack, such as telegram:123") ?? [];
      if (linked.has(account)) return item.note("this account is in an earlier link") ?? [];
      linked.add(account);
      return account;
    });
    const name = typedName.trim().toLowerCase();
    if (!name || name.startsWith("~") || names.has(name)) return list.note("Hawser cannot use this name") ?? [];
    names.add(name);
    return accounts.length > 0 ? [[name, accounts] as const] : [];
  });
  return Object.fromEntries(links);
}

/**
 * The owner is let in everywhere and reads the main session, so it is set only when OpenClaw's settings point to one
 * person, all of whose accounts could already send DMs.
 */
export function ownerOf(source: Source, bots: Bot[], links: Links): string[] {
  const setting = source.config.get("commands", "ownerAllowFrom");
  const [onlyPlatform, another] = new Set(bots.map(({ platform }) => platform));
  const named = setting
    .items()
    .flatMap((item) => accountIn(item.text() ?? "", another ? undefined : onlyPlatform) ?? []);
  const admitted = bots.flatMap((bot) => namedBy(bot).map((id) => `${bot.platform}:${id}`));
  const candidates = [...new Set(setting.items().length > 0 ? named : mayHaveOthers(source, bots) ? [] : admitted)];

  const [first] = candidates;
  const accounts = first ? (Object.values(links).find((link) => link.includes(first)) ?? [first]) : [];
  const isOnePerson = first !== undefined && candidates.every((account) => accounts.includes(account));
  if (isOnePerson && accounts.every((account) => mayWriteToAll(bots, account))) {
    if (bots.some(({ policy }) => policy.groupPolicy !== "disabled"))
      source.note(
        "owner",
        `${first} can call the bot in every room that is on, since no list of senders keeps the owner out`,
      );
    return candidates;
  }
  if (bots.length > 0)
    source.note(
      "owner",
      "it is not clear who you are. Set your own ids, to continue the main session and get MEMORY.md",
    );
  return [];
}

/** Then the only id that is left after the import may be a guest's. */
function mayHaveOthers({ config, agentId }: Source, bots: Bot[]): boolean {
  const channels = config.get("channels").entries();
  const bindings = config.get("bindings").items();
  return (
    bots.some(({ policy, hasUnknownPeople }) => policy.dmPolicy === "open" || hasUnknownPeople) ||
    channels.some(([name, channel]) => name !== "defaults" && !platformNamed(name) && !channel.get("enabled").isOff) ||
    bindings.some((binding) => isForDm(binding) && binding.get("agentId").agentId() !== agentId)
  );
}

function isForDm(binding: Setting): boolean {
  return ["direct", "dm"].includes(binding.get("match", "peer", "kind").word() ?? "");
}

export function namedBy({ policy, paired }: Bot): string[] {
  return [...policy.allowFrom, ...paired];
}

function mayWriteToAll(bots: Bot[], account: string): boolean {
  const { channel, peerId } = splitAccount(account);
  return bots.every(
    (bot) => bot.platform !== channel || bot.policy.dmPolicy === "open" || namedBy(bot).includes(peerId),
  );
}
