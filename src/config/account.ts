// An account is one person's id on one channel, written `channel:id`.

/** Only the owner can reach these. */
export const LOCAL_CHANNELS: readonly string[] = ["terminal", "web"];
const LOCAL_ACCOUNT = new RegExp(`^(?:${LOCAL_CHANNELS.join("|")}):`);

export function accountOf({ channel, peerId }: { channel: string; peerId: string }): string {
  return `${channel}:${peerId}`;
}

export function splitAccount(account: string): { channel: string; peerId: string } {
  const colon = account.indexOf(":");
  return { channel: account.slice(0, colon), peerId: account.slice(colon + 1) };
}

/** Slack's ids are the same in either case. Other platforms' may not be. */
export function foldId(channel: string, id: string): string {
  return channel === "slack" ? id.toLowerCase() : id;
}

/** The form in which accounts are compared. */
export function foldAccount(account: string): string {
  return account.startsWith("slack:") ? foldId("slack", account) : account;
}

export function isLocalAccount(account: string): boolean {
  return LOCAL_ACCOUNT.test(account);
}

export function channelOf(account: string): string {
  return account.slice(0, account.indexOf(":"));
}
