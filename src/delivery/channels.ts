import type { Policy } from "../identity/policy.ts";
import type { Adapter } from "../channel/adapter.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import type { Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

/** One bot on one channel. */
export interface Connection {
  readonly channel: string;
  readonly accountId: string;
  readonly adapter: Adapter;
  readonly policy: Policy;
  /** It is `failed` for as long as its login, its receiving or its sending fails, and `ready` again afterwards. */
  state: "connecting" | "ready" | "failed";
  /** It has logged in. Stored messages are then still answered while its poll or socket is failing. */
  canSend?: boolean;
  /** It is taking so long to connect that nothing should wait for it. */
  isOverdue?: boolean;
  /** Resolves when its first login has ended or is overdue. */
  firstLogin?: Promise<unknown>;
  /** Why it is `failed`. */
  error?: string;
}

export function botLabel({ channel, accountId }: BotRef): string {
  return accountId === DEFAULT_ACCOUNT ? channel : `${channel} (${accountId})`;
}

function isUsable({ state, canSend = false }: Connection): boolean {
  return canSend || state === "connecting";
}

interface BotRef {
  channel: string;
  accountId: string;
}

export class Channels {
  #connections: readonly Connection[] = [];
  /** The bots that have logged in on any gateway of a shared store. */
  readonly #shared: Table<BotRef>;

  constructor(private readonly store: Store) {
    this.#shared = new Table(store, "bots");
  }

  get all(): readonly Connection[] {
    return this.#connections;
  }

  /** Replaces an earlier connection to the same account. */
  add(connection: Connection): void {
    const earlier = this.get(connection);
    this.#connections = [...this.#connections.filter((other) => other !== earlier), connection];
  }

  get({ channel, accountId }: BotRef): Connection | undefined {
    for (const connection of this.#connections)
      if (connection.channel === channel && connection.accountId === accountId) return connection;
    return undefined;
  }

  /** The connection, if it can send and is still the bot that `botId` names. */
  ready(bot: BotRef, botId?: string): Connection | undefined {
    const connection = this.get(bot);
    return connection?.canSend && (!botId || botId === connection.adapter.botId) ? connection : undefined;
  }

  /** Every bot that a reply may wait for: this gateway's, also while they fail, and then those of other gateways. */
  get known(): readonly BotRef[] {
    return this.store.isShared ? [...this.#connections, ...this.#shared.all.values()] : this.#connections;
  }

  isKnown(bot: BotRef): boolean {
    return this.known.some(({ channel, accountId }) => channel === bot.channel && accountId === bot.accountId);
  }

  /** Lets the other gateways on a shared store send through this bot. */
  async makeKnown({ channel, accountId }: BotRef): Promise<void> {
    const id = `${channel}:${accountId}`;
    if (!this.store.isShared || LOCAL_CHANNELS.includes(channel) || this.#shared.get(id)) return;
    await this.store.commit({ records: [this.#shared.set(id, { channel, accountId })] });
  }

  /** Those that can send, or are logging in for the first time. */
  on(channel: string): Connection[] {
    return this.#connections.filter((connection) => connection.channel === channel && isUsable(connection));
  }

  names(): string[] {
    return [...new Set(this.#connections.filter(isUsable).map(({ channel }) => channel))];
  }
}
