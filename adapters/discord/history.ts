// Reads what was said before: a thread's earlier messages, and what the bot missed.
import {
  type APIChannel,
  type APIDMChannel,
  type APIMessage,
  type Client,
  Message,
  MessageType,
  type REST,
  Routes,
  SnowflakeUtil,
} from "discord.js";
import type { Address, Clock, Envelope, Quote } from "../../src/channel/index.ts";
import { Budget } from "../shared/budget.ts";
import { asQuote, isWritten } from "./content.ts";
import { sendErrorOf } from "./rest.ts";

const PAGE = 100;
const THREAD_MESSAGES = 50;

export class History {
  /** A fifth of the 50 requests a second that a bot has for everything. */
  readonly #reads: Budget;
  /** Discord refuses a bot that opens DMs quickly, and does not say how quickly. */
  readonly #dmOpenings: Budget;

  constructor(
    private readonly rest: REST,
    private readonly botId: string,
    clock: Clock,
  ) {
    this.#reads = new Budget(clock, 600, 10);
    this.#dmOpenings = new Budget(clock, 120, 5);
  }

  /** The message that the thread is about, and its latest messages before this one. */
  async thread({ origin: { chatId }, messageId }: Envelope): Promise<Quote[]> {
    const messages = await this.#page(chatId, { before: messageId, limit: THREAD_MESSAGES });
    if (messages.length === THREAD_MESSAGES) {
      const [first] = await this.#page(chatId, { after: 0, limit: 1 });
      if (first && first.id !== messages[0]!.id) messages.unshift(first);
    }
    const reader = { botId: this.botId };
    return messages
      .flatMap((message) => {
        const root = message.type === MessageType.ThreadStarterMessage && message.referenced_message;
        // A forum's post has the id of its first message.
        if (root || message.id === chatId) return asQuote("reply", root || message, reader);
        return isWritten(message) ? asQuote("earlier", message, reader) : [];
      })
      .filter(({ text, attachments }) => text || attachments);
  }

  /** What was written after `since`, a page at a time: in a DM, or in a channel and its threads. */
  async *after(
    client: Client,
    to: Address,
    since: number,
    signal: AbortSignal,
  ): AsyncIterable<[Message, APIMessage][]> {
    const start = SnowflakeUtil.generate({ timestamp: since, increment: 0n, workerId: 0n, processId: 0n }) - 1n;
    try {
      for (const { id, lastMessageId, guildId } of await this.#channelsOf(client, to, signal)) {
        if (BigInt(lastMessageId ?? 0) <= start) continue;
        for (let after: string | undefined = String(start); after;) {
          await this.#reads.turn(signal);
          const page = await this.#page(id, { after, limit: PAGE });
          // discord.js has no public way to make a `Message`, which a host's `when` expects.
          yield page.map((payload) => [
            Reflect.construct(Message, [client, { ...payload, guild_id: guildId }]) as Message,
            payload,
          ]);
          after = page.length === PAGE ? page.at(-1)!.id : undefined;
        }
      }
    } catch (error) {
      throw sendErrorOf(error);
    }
  }

  /** Each knows its last message, so a quiet one needs no request. A thread with a new message is active, and cached. */
  async #channelsOf(
    client: Client,
    { chatType, peerId, chatId }: Address,
    signal: AbortSignal,
  ): Promise<{ id: string; lastMessageId?: string | null; guildId?: string }[]> {
    if (chatType === "direct") {
      await this.#dmOpenings.turn(signal);
      const dm = (await this.rest.post(Routes.userChannels(), { body: { recipient_id: peerId } })) as APIChannel;
      return [{ id: dm.id, lastMessageId: (dm as APIDMChannel).last_message_id }];
    }
    const channel = client.channels.cache.get(chatId!);
    if (!channel || channel.isDMBased()) return [];
    const threads = "threads" in channel ? [...channel.threads.cache.values()] : [];
    return channel.isTextBased() ? [channel, ...threads] : threads;
  }

  /** Oldest first. Discord gives the newest first. */
  async #page(channelId: string, range: Record<string, string | number | undefined>): Promise<APIMessage[]> {
    const given = Object.entries(range).filter(([, value]) => value !== undefined);
    const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
    return ((await this.rest.get(Routes.channelMessages(channelId), { query })) as APIMessage[]).reverse();
  }
}
