import {
  type APIMessage,
  type APIRequest,
  type Client,
  Events,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  type Interaction,
  type Message,
  RESTEvents,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { type ChannelHost, messageOf } from "../../src/channel/index.ts";
import { Outage } from "../shared/outage.ts";
import type { Bot } from "./bot.ts";
import { WRONG_TOKEN } from "./rest.ts";

const CLOSE_REASONS: Record<number, string> = {
  [GatewayCloseCodes.AuthenticationFailed]: WRONG_TOKEN,
  [GatewayCloseCodes.DisallowedIntents]:
    "Discord refused the Message Content intent. Turn it on in the Developer Portal, or remove `messageContent`.",
};

export function closeReasonOf(code: number): Error {
  return new Error(CLOSE_REASONS[code] ?? `Discord closed the socket with code ${code}.`);
}

/** Passes a client's events to the bot in the order they came, and tells the gateway how its sockets are doing. */
export class ClientEvents {
  readonly #inHand = new Set<Promise<unknown>>();
  readonly #shardsDown = new Set<number>();
  readonly #outage: Outage;
  /** By id: messages as Discord sent them, until discord.js has made its own of them. */
  readonly #payloads = new LRUCache<string, APIMessage>({ max: 5000 });

  constructor(
    private readonly client: Client,
    private readonly bot: Promise<Bot>,
    private readonly host: ChannelHost,
  ) {
    this.#outage = new Outage(host, "The socket to Discord is down, and discord.js is trying to open it again.");
    this.#switch("on");
    if (client.isReady()) this.#onNewSession();
  }

  /** Resolves when each event so far is stored, or its sender has been told that it is not. */
  async stop(): Promise<void> {
    this.#switch("off");
    this.#outage.forget();
    await Promise.all(this.#inHand);
  }

  #switch(state: "on" | "off"): void {
    const { client } = this;
    client.ws[state](GatewayDispatchEvents.MessageCreate, this.#onPayload);
    client[state](Events.ShardReady, this.#onNewSession);
    client[state](Events.MessageCreate, this.#onMessage);
    client[state](Events.InteractionCreate, this.#onInteraction);
    client[state](Events.ShardReconnecting, this.#onShardDown);
    client[state](Events.ShardDisconnect, this.#onShardEnded);
    client[state](Events.ShardReady, this.#onShardUp);
    client[state](Events.ShardResume, this.#onShardUp);
    client.rest[state](RESTEvents.Response, this.#onResponse);
  }

  readonly #onPayload = (payload: APIMessage): void => void this.#payloads.set(payload.id, payload);

  readonly #onMessage = (message: Message): void => {
    const payload = this.#payloads.get(message.id);
    this.#payloads.delete(message.id);
    if (payload) this.#withBot((bot) => bot.onMessage(message, payload));
  };

  readonly #onNewSession = (): void => this.#withBot(async (bot) => bot.catchUp(this.client));

  readonly #onInteraction = (event: Interaction): void => this.#withBot((bot) => bot.onInteraction(event));

  readonly #onResponse = (request: APIRequest, { status }: { status: number }): void => {
    if (status < 300) this.#withBot(({ menu }) => menu.follow(request));
  };

  readonly #onShardDown = (shardId: number): void => {
    this.#shardsDown.add(shardId);
    this.#outage.begin();
  };

  readonly #onShardEnded = ({ code }: { code: number }, shardId: number): void => {
    this.#shardsDown.add(shardId);
    this.#outage.forget();
    this.host.report("receiving", closeReasonOf(code));
  };

  readonly #onShardUp = (shardId: number): void => {
    this.#shardsDown.delete(shardId);
    if (this.#shardsDown.size === 0) this.#outage.end();
  };

  /** Never rejects: discord.js would turn that into an `error` event, which ends a host that has no listener for it. */
  #withBot(work: (bot: Bot) => Promise<void>): void {
    const handling = this.bot
      .then(work)
      .catch((error: unknown) => this.host.log.warn(`Discord: ${messageOf(error)}`))
      .finally(() => this.#inHand.delete(handling));
    this.#inHand.add(handling);
  }
}
