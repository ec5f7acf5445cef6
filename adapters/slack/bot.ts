import { type AckFn, type RespondArguments, type SlashCommand, webApi } from "@slack/bolt";
import {
  adapterWords,
  type Address,
  type ChannelHost,
  type Envelope,
  type Incoming,
  messageOf,
  type Missed,
  type Phrase,
  type Receipt,
  within,
} from "../../src/channel/index.ts";
import { UPLOAD_TIME_LIMIT_MS } from "../shared/uploads.ts";
import { History } from "./history.ts";
import { fromCommand, fromMessage, fromStop, mentions, type SlackMessage, type StopEvent } from "./incoming.ts";
import { Names } from "./names.ts";
import { fromPress, type SlackPress } from "./presses.ts";
import { Sender } from "./sender.ts";
import { type Ownership, Threads } from "./threads.ts";
import { loginErrorOf, singleAttempt } from "./web.ts";

// Slack shows an error for a command that is not acknowledged in three seconds, and does not send it again.
const ACK_DEADLINE_MS = 2000;

/** A bot whose token is checked: it hands events to the gateway, and holds what sends the replies. */
export class Bot {
  readonly sender: Sender;
  readonly names: Names;
  readonly history: History;
  readonly #threads: Threads;

  static async logIn(token: string, options: webApi.WebClientOptions, host: ChannelHost): Promise<Bot> {
    const client = new webApi.WebClient(token, singleAttempt(options));
    const { user_id = "", team_id } = await client.auth.test().catch((error: unknown) => {
      throw loginErrorOf(error, "botToken");
    });
    const uploader = new webApi.WebClient(token, singleAttempt({ ...options, timeout: UPLOAD_TIME_LIMIT_MS }));
    return new Bot(user_id, host, client, uploader, (options.fetch ?? fetch) as typeof fetch, team_id);
  }

  private constructor(
    readonly id: string,
    private readonly host: ChannelHost,
    client: webApi.WebClient,
    uploader: webApi.WebClient,
    request: typeof fetch,
    teamId: string | undefined,
  ) {
    this.sender = new Sender(client, uploader, request, host, teamId);
    this.names = new Names(client, id);
    this.#threads = new Threads(client, id);
    this.history = new History(client, this.names, this.#threads, host.clock);
  }

  /** Resolves when the event may be acknowledged, and rejects if Slack should deliver it again. */
  async onEvent(event: { type: string }): Promise<void> {
    if (event.type === "message" || event.type === "app_mention") return this.#onMessage(event as SlackMessage);
    if (event.type === "agent_session_stopped") return this.#onStop(fromStop(event as StopEvent));
    if (event.type !== "channel_id_changed") return;
    const moved = event as typeof event & { old_channel_id: string; new_channel_id: string };
    await this.host.chatMoved(moved.old_channel_id, moved.new_channel_id);
  }

  /** Slack gives up on an event after a few minutes. `handOver` takes a missed message the way of a live one. */
  catchUp(handOver = (event: SlackMessage): Promise<void> => this.onEvent(event)): void {
    this.host.catchUp?.((conversation, since, signal) => this.#missedIn(conversation, since, signal, handOver));
  }

  /** A DM's threads share one session, so each reply in one quotes the message that the thread is under. */
  async complete(envelope: Envelope): Promise<Envelope> {
    const { origin, quotes = [] } = envelope;
    if (origin.chatType !== "direct" || !origin.threadId) return this.names.complete(envelope);
    const root = await this.history
      .root(origin.chatId, origin.threadId)
      .catch((error: unknown) => this.#warn("The first message of a Slack thread was not read", error));
    return this.names.complete(root ? { ...envelope, quotes: [root, ...quotes] } : envelope);
  }

  /** For an event that was acknowledged before it failed to be stored, which a later catch-up may or may not find. */
  async apologise(event: SlackMessage): Promise<void> {
    const incoming = fromMessage(event, this.names);
    if (!incoming) return;
    const direct = incoming.origin.chatType === "direct";
    // A mention comes as two events, and needs one notice.
    const meantForUs = incoming.addressed
      ? event.type === "app_mention"
      : !direct && (await this.#threads.ownerOf(event)) === "ours";
    if (direct || meantForUs) await this.#tell(incoming, adapterWords("notStoredYet"));
  }

  /** A bare acknowledgement means that the command is stored. Any other carries a notice, which only the sender sees. */
  async onCommand(command: SlashCommand, ack: AckFn<RespondArguments>): Promise<void> {
    const incoming = fromCommand(command, this.names);
    const storing = this.#storeCommand(incoming);
    const told = await within(this.host.clock, ACK_DEADLINE_MS, storing, () => adapterWords("slowToStore"));
    const text = told && (await this.#say(incoming, told));
    await ack(text ? { text, response_type: "ephemeral" } : undefined).catch((error: unknown) =>
      this.#warn("A Slack command was not acknowledged", error),
    );
    const notice = await storing;
    if (notice && notice !== told) await this.#tell(incoming, notice);
  }

  /** Slack never sends a press again, so its acknowledgement does not wait for the store. */
  async onPress(press: SlackPress, ack: () => Promise<void>): Promise<void> {
    const acknowledged = ack().catch((error: unknown) => this.#warn("A Slack press was not acknowledged", error));
    const incoming = fromPress(press, this.names);
    try {
      if (incoming) await this.#store(incoming);
    } catch (error) {
      this.host.log.error(`A Slack press was not stored: ${messageOf(error)}`);
      await this.#tell(incoming!, adapterWords("notStored"));
    }
    await acknowledged;
  }

  async *#missedIn(
    conversation: Address,
    since: number,
    signal: AbortSignal,
    handOver: (event: SlackMessage) => Promise<void>,
  ): AsyncIterable<Missed[]> {
    for await (const events of this.history.after(conversation, since, signal))
      yield events.flatMap((event) => {
        const message = fromMessage(event, this.names);
        if (!message) return [];
        // Its turn may read its thread, and would go without if Slack's limit were used up.
        const mayReadThread = event.thread_ts && (message.addressed || message.origin.chatType === "direct");
        const paced = async (): Promise<void> => {
          if (mayReadThread) await this.history.waitToReadThread(signal);
          await handOver(event);
        };
        return { message, handOver: paced };
      });
  }

  /** Returns what to tell the sender, if the gateway will not answer. */
  async #storeCommand(incoming: Incoming): Promise<Phrase | undefined> {
    try {
      return (await this.#store(incoming)) === "ignored" ? adapterWords("notHere") : undefined;
    } catch (error) {
      this.host.log.error(`A Slack command was not stored: ${messageOf(error)}`);
      return adapterWords("notStored");
    }
  }

  async #onMessage(event: SlackMessage): Promise<void> {
    const incoming = fromMessage(event, this.names);
    if (!incoming) return;
    const { chatType, peerId, chatId } = incoming.origin;
    if (chatType === "direct") this.sender.noteDm(peerId, chatId);
    const asked = chatType === "direct" ? "theirs" : this.#threads.ownerOf(event);
    // No `await` without need: it would let a later message overtake this one.
    const owner: Ownership = typeof asked === "string" ? asked : await asked;
    const toSomeoneElse = event.text?.startsWith("<@") && !mentions(event.text, this.id);
    if (owner === "ours" && !toSomeoneElse) incoming.addressed = true;
    const receipt = await this.#store(incoming);
    if (receipt === "ignored" && owner === "unknown") throw new Error("Slack did not say whose thread it is in");
  }

  async #onStop(incoming: Incoming): Promise<void> {
    if ((await this.#store(incoming)) !== "stored") return;
    const { chatId, threadId } = incoming.origin;
    this.sender
      .showIdle(chatId, threadId)
      .catch((error: unknown) => this.#warn("A thread's status was not set", error));
  }

  async #store(incoming: Incoming): Promise<Receipt> {
    incoming.locale = this.names.localeOf(incoming.origin.peerId);
    const receipt = await this.host.receive(incoming);
    if (receipt === "stored") void this.names.learn(incoming.origin.peerId);
    return receipt;
  }

  #say({ origin: { peerId } }: Incoming, notice: Phrase): Promise<string> {
    return this.host.say(notice, { peerId, locale: this.names.localeOf(peerId) });
  }

  async #tell(incoming: Incoming, notice: Phrase): Promise<void> {
    const { origin, replyHandle, private: isPrivate } = incoming;
    const text = await this.#say(incoming, notice);
    await this.sender
      .send({ ...origin, replyHandle, isPrivate }, { text, plain: false })
      .catch((error: unknown) => this.#warn("A notice did not reach Slack", error));
  }

  #warn(what: string, error: unknown): void {
    this.host.log.warn(`${what}: ${messageOf(error)}`);
  }
}
