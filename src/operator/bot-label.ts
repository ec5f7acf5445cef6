import { DEFAULT_ACCOUNT } from "../config/bots.ts";

export function botLabel({ channel, accountId }: { channel: string; accountId: string }): string {
  return accountId === DEFAULT_ACCOUNT ? channel : `${channel} (${accountId})`;
}
