import type { Policy } from "../identity/policy.ts";
import type { Adapter } from "../channel/adapter.ts";

/** One bot on one channel. */
export interface Connection {
  readonly channel: string;
  readonly accountId: string;
  readonly adapter: Adapter;
  readonly policy: Policy;
  state: "connecting" | "ready" | "failed";
  /** It is taking so long to connect that nothing should wait for it. */
  isOverdue?: boolean;
  error?: string;
}

interface BotRef {
  channel: string;
  accountId: string;
}

export class Channels {
  #connections: readonly Connection[] = [];

  get all(): readonly Connection[] {
    return this.#connections;
  }

  /** Replaces an earlier connection to the same account. */
  add(connection: Connection): void {
    const earlier = this.get(connection);
    this.#connections = [...this.#connections.filter((other) => other !== earlier), connection];
  }

  get({ channel, accountId }: BotRef): Connection | undefined {
    return this.#connections.find((connection) => connection.channel === channel && connection.accountId === accountId);
  }

  /** The connection, if it is up and is still the bot that `botId` names. */
  ready(bot: BotRef, botId?: string): Connection | undefined {
    const connection = this.get(bot);
    return connection?.state === "ready" && (!botId || botId === connection.adapter.botId) ? connection : undefined;
  }

  /** Those that have not failed. */
  on(channel: string): Connection[] {
    return this.#connections.filter((connection) => connection.channel === channel && connection.state !== "failed");
  }

  names(): string[] {
    return [...new Set(this.#connections.filter(({ state }) => state !== "failed").map(({ channel }) => channel))];
  }
}
