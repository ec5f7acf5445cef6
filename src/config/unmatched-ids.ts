import { splitAccount } from "./account.ts";
import type { ChannelPolicy } from "./channel-schema.ts";
import { faultOnRealPlatform, type IdKind } from "./platform-ids.ts";
import type { Config } from "./schema.ts";

/** The ids for `channel` that its real platform never sends, such as user names, each as `path: what is wrong`. */
export function unmatchedIds(config: Config, channel: string, { allowFrom, groups = {} }: ChannelPolicy): string[] {
  const check = (path: string, kind: IdKind, ids: string[] = []): string[] =>
    ids.flatMap((id) => faultOnRealPlatform(channel, kind, id) ?? []).map(({ fault }) => `${path}: ${fault}`);
  const idsHere = (accounts: string[]): string[] =>
    accounts.map(splitAccount).flatMap((account) => (account.channel === channel ? [account.peerId] : []));
  const checkRecipient = (path: string, to: string | undefined): string[] =>
    idsHere(to ? [to] : []).flatMap((recipient) => {
      const [id = "", roomId] = recipient.split(":");
      const isRoom = roomId !== undefined || !faultOnRealPlatform(channel, "room", id);
      // Slack also takes the id of a DM.
      return channel === "slack" && /^D[A-Z\d]+$/.test(id) ? [] : check(path, isRoom ? "room" : "user", [roomId ?? id]);
    });

  return [
    ...check("owner", "user", idsHere(config.owner)),
    ...Object.entries(config.session.identityLinks).flatMap(([name, accounts]) =>
      check(`session.identityLinks.${name}`, "user", idsHere(accounts)),
    ),
    ...Object.entries(config.commands.allow).flatMap(([name, rule]) =>
      Array.isArray(rule) ? check(`commands.allow.${name}`, "user", idsHere(rule)) : [],
    ),
    ...Object.entries(config.approvals).flatMap(([tool, to]) => checkRecipient(`approvals.${tool}`, to)),
    ...check("allowFrom", "user", allowFrom),
    ...check("groups", "room", Object.keys(groups)),
    ...Object.entries(groups).flatMap(([id, group]) => check(`groups.${id}.allowFrom`, "user", group.allowFrom)),
    ...checkRecipient("agents.defaults.heartbeat.to", config.agents.defaults.heartbeat?.to),
    ...config.cron.jobs.flatMap(({ to }, index) => checkRecipient(`cron.jobs[${index}].to`, to)),
    ...Object.entries(config.hooks.routes).flatMap(([name, { to }]) => checkRecipient(`hooks.routes.${name}.to`, to)),
  ];
}
