import { Policy } from "../identity/policy.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { configuredBots, configuredPolicy } from "../config/bots.ts";
import type { Connection } from "../delivery/channels.ts";
import type { Needs } from "../services.ts";

export interface Bot {
  policy: Policy;
  state: Connection["state"] | "stopped";
  error?: string;
}

/** The bots that are connected, a host's included, and those in the config that are not. */
export function botsOf({ config, channels }: Needs<"config" | "channels">): Bot[] {
  const stopped = configuredBots(config)
    .filter((bot) => !channels.get(bot))
    .map(({ channel, accountId }): Bot => ({
      policy: new Policy(channel, accountId, configuredPolicy(config, channel, accountId)),
      state: "stopped",
    }));
  const nameOf = ({ policy }: Bot): string => `${policy.channel} ${policy.accountId}`;
  return [...channels.all.filter(({ channel }) => !LOCAL_CHANNELS.includes(channel)), ...stopped].sort((a, b) =>
    nameOf(a) < nameOf(b) ? -1 : 1,
  );
}
