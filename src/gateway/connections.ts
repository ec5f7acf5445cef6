import { Policy } from "../identity/policy.ts";
import { HawserError } from "../base/errors.ts";
import type { Adapter } from "../channel/adapter.ts";
import { StoredNotes } from "../channel/notes.ts";
import { menuFor } from "../commands/menu.ts";
import type { Registry } from "../commands/registry.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { parseBotSettings } from "../config/parse.ts";
import type { Connection } from "../delivery/channels.ts";
import { KEY_WORDS, SYNTHETIC_CHANNELS, SYSTEM_CHANNEL } from "../identity/keys.ts";
import { moveChat } from "../identity/move-sessions.ts";
import type { Intake } from "../inbox/intake.ts";
import type { Services } from "../services.ts";
import { BotRunner, type ConnectResult } from "./bot-runner.ts";
import { MenuPublisher } from "./menus.ts";

export type { ConnectResult };

/** The gateway's bots: it checks and starts their adapters, passes their messages on, and stops them. */
export class Connections {
  readonly #bots = new Map<Connection, { runner: BotRunner; menu: MenuPublisher }>();
  readonly #storing = new Set<Promise<unknown>>();
  #isClosed = false;
  #isOpen = false;

  constructor(
    private readonly services: Services,
    private readonly registry: Registry,
    private readonly intake: Intake,
    /** Resolves when the store can be used. */
    private readonly opened: Promise<void>,
  ) {
    opened.then(
      () => (this.#isOpen = true),
      () => {},
    );
  }

  /** Throws at once for an adapter that cannot be right. A failure to connect is logged and returned. */
  connect(adapter: Adapter): Promise<ConnectResult> {
    const { services, opened } = this;
    const connection = this.#register(adapter);
    const runner = new BotRunner(services, connection, {
      opened,
      notes: new StoredNotes(services, connection, opened),
      say: (phrase, { peerId = "", locale }) =>
        services.languages.ofAccount(`${connection.channel}:${peerId}`, locale).say(phrase),
      receive: (message) => this.#store(() => this.intake.receive(connection, message)),
      chatMoved: (fromChatId, toChatId) => this.#store(() => moveChat(services, connection, fromChatId, toChatId)),
      onLogin: () => this.publishMenus(),
    });
    const menu = new MenuPublisher(services, connection, () => menuFor(services, this.registry, connection.policy));
    this.#bots.set(connection, { runner, menu });
    return runner.start();
  }

  /** Gives each platform the present list of commands, if it does not have it. */
  publishMenus(): void {
    for (const { menu } of this.#bots.values()) menu.publish();
  }

  /** Stops the polls and sockets of the bots that `isDue` picks. Resolves when what they handed over is stored. */
  async stopListening(isDue: (adapter: Adapter) => boolean = () => true): Promise<void> {
    const due = [...this.#bots].filter(([{ adapter }]) => isDue(adapter));
    await Promise.all(due.map(([, { runner }]) => runner.stop()));
    await Promise.allSettled(this.#storing);
  }

  /** Refuses every later message. Resolves when the earlier ones are stored. */
  async stopStoring(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#storing);
  }

  async closeAdapters(): Promise<void> {
    await Promise.allSettled([...this.#bots.keys()].map(async ({ adapter }) => adapter.close?.()));
  }

  #register(adapter: Adapter): Connection {
    const { config, channels, secrets, closing } = this.services;
    const { channel } = adapter;
    if (closing.aborted) throw new HawserError("closed", "The gateway is closed.");
    if (
      !/^[a-z][a-z0-9]{0,26}$/.test(channel ?? "") ||
      typeof adapter.listen !== "function" ||
      typeof adapter.send !== "function"
    ) {
      throw new HawserError(
        "bad-input",
        "An adapter needs a channel name of lower-case letters and digits, and the functions listen and send.",
      );
    }
    const isReserved = [...SYNTHETIC_CHANNELS, ...KEY_WORDS, SYSTEM_CHANNEL].includes(channel);
    if (isReserved || LOCAL_CHANNELS.includes(channel) !== Boolean(adapter.local)) {
      throw new HawserError(
        "bad-input",
        `The channel name "${channel}" cannot be used: it is reserved, or only the owner's terminal and web chat are local.`,
      );
    }
    const { accountId, settings } = parseBotSettings(config, adapter);
    // The page may connect before a plugin has added its commands, and only the owner can use it.
    if (!adapter.local) this.registry.checkConfig();
    const earlier = channels.all.find(
      (other) => other.channel === channel && other.accountId.toLowerCase() === accountId.toLowerCase(),
    );
    if (earlier && earlier.state !== "failed") {
      throw new HawserError(
        "bad-input",
        `${channel} is already connected as "${accountId}". Give the second bot an accountId of its own.`,
      );
    }
    if (earlier) this.#retire(earlier, adapter);
    for (const secret of adapter.secrets ?? []) secrets.add(secret);
    const policy = new Policy(channel, accountId, settings);
    const connection: Connection = { channel, accountId, adapter, policy, state: "connecting" };
    channels.add(connection);
    return connection;
  }

  /** Stops a failing bot that the host replaces, so that two never poll or log in at once. */
  #retire(connection: Connection, successor: Adapter): void {
    const { adapter } = connection;
    this.#bots
      .get(connection)
      ?.runner.stop()
      .then(() => (adapter === successor ? undefined : adapter.close?.()))
      .catch(() => {});
    this.#bots.delete(connection);
  }

  #store<Result>(write: () => Promise<Result>): Promise<Result> {
    if (this.#isClosed)
      return Promise.reject(new HawserError("closed", "The gateway is closed, so the message was not stored."));
    const storing = this.#isOpen ? write() : this.opened.then(write);
    const forget = (): boolean => this.#storing.delete(storing);
    this.#storing.add(storing);
    storing.then(forget, forget);
    return storing;
  }
}
