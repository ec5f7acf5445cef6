import { foldId } from "../config/account.ts";
import type { ChannelPolicy } from "../config/channel-schema.ts";

/** An entry of `groups`. */
export interface Room {
  enabled?: boolean;
  requireMention?: boolean;
  historyLimit?: number;
  systemPrompt?: string;
  scope?: "room" | "sender";
  /** The ids in its `allowFrom`, folded. Absent: it has no such list. */
  senders?: ReadonlySet<string>;
  /** It has settings, but none about who is answered or when. Unlike an empty entry, it lets nobody in. */
  onlyTunes: boolean;
}

const TUNING_KEYS = ["historyLimit", "systemPrompt", "scope"];

/** One bot's access settings, with the defaults filled in. */
export class Policy {
  readonly dmPolicy: NonNullable<ChannelPolicy["dmPolicy"]>;
  readonly groupPolicy: NonNullable<ChannelPolicy["groupPolicy"]>;
  readonly streams: boolean;
  /** The ids in `allowFrom`, folded, without the wildcard. */
  readonly named: ReadonlySet<string>;
  /** By folded chat id, or `*`. */
  readonly groups: ReadonlyMap<string, Room>;

  constructor(
    readonly channel: string,
    readonly accountId: string,
    { dmPolicy = "pairing", groupPolicy = "allowlist", allowFrom = [], groups = {}, streaming }: ChannelPolicy,
  ) {
    const bare = (id: string): string =>
      foldId(channel, id.startsWith(`${channel}:`) ? id.slice(channel.length + 1) : id);
    this.dmPolicy = allowFrom.includes("*") && dmPolicy !== "disabled" ? "open" : dmPolicy;
    this.groupPolicy = groupPolicy;
    this.streams = streaming?.mode !== "off";
    this.named = new Set(allowFrom.filter((id) => id !== "*").map(bare));
    this.groups = new Map(
      Object.entries(groups).map(([id, { allowFrom: senders, ...room }]) => [
        bare(id),
        {
          ...room,
          senders: senders && new Set(senders.map(bare)),
          onlyTunes:
            !senders && (room.enabled ?? room.requireMention) === undefined && TUNING_KEYS.some((key) => key in room),
        },
      ]),
    );
  }
}
