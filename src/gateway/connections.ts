import { Policy } from "../identity/policy.ts";
import { SECOND } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Adapter, ChannelHost, Receipt } from "../channel/adapter.ts";
import type { Incoming } from "../channel/envelope.ts";
import type { Registry } from "../commands/registry.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { DEFAULT_ACCOUNT } from "../config/bots.ts";
import { parseBotSettings } from "../config/parse.ts";
import type { Connection } from "../delivery/channels.ts";
import { KEY_WORDS, SYNTHETIC_CHANNELS, SYSTEM_CHANNEL } from "../identity/keys.ts";
import { runExclusively } from "../store/exclusive.ts";
import { moveChat } from "../identity/move-sessions.ts";
import type { Services } from "../services.ts";
import type { Intake } from "../inbox/intake.ts";

export type ConnectResult = { ok: true } | { ok: false; error: Error };

const PATIENCE_MS = 10 * SECOND;

/** Starts adapters, is the host that they talk to, and keeps their menus current. */
export class Connections {
  readonly #listening = new Set<Promise<unknown>>();
  readonly #publishedMenus = new WeakMap<Connection, string>();
  readonly #publishing = new WeakMap<Connection, Promise<void>>();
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
    const connection = this.#register(adapter);
    const listen = async (): Promise<void> => adapter.listen(this.#hostFor(connection));
    const stopWaiting = (): void => {
      connection.isOverdue = true;
      this.services.lanes.wakeAll().catch(() => {});
    };
    return listen()
      .finally(this.services.clock.after(PATIENCE_MS, stopWaiting, true))
      .then(async (): Promise<ConnectResult> => {
        await this.opened;
        await this.#markReady(connection);
        return { ok: true };
      })
      .catch((error: unknown) => ({ ok: false, error: this.#markFailed(connection, error) }));
  }

  /** Gives each platform the present list of commands, if it does not have it. */
  publishMenus(): void {
    for (const connection of this.services.channels.all) {
      const publish = async (): Promise<void> => {
        const menu = this.registry.menu();
        const version = JSON.stringify(menu);
        if (
          connection.state !== "ready" ||
          this.services.closing.aborted ||
          this.#publishedMenus.get(connection) === version
        )
          return;
        await connection.adapter.publishCommands?.(menu);
        this.#publishedMenus.set(connection, version);
      };
      const warn = (error: unknown): void => {
        if (!this.services.closing.aborted)
          this.services.log.warn(`${nameOf(connection)} did not take the command menu: ${messageOf(error)}`);
      };
      this.#publishing.set(
        connection,
        (this.#publishing.get(connection) ?? Promise.resolve()).then(publish).catch(warn),
      );
    }
  }

  /** Resolves when every poll and socket has ended, which they do once the gateway is closing. */
  async stopped(): Promise<void> {
    await Promise.all(this.#listening);
  }

  async closeAdapters(): Promise<void> {
    await Promise.allSettled(this.services.channels.all.map(async ({ adapter }) => adapter.close?.()));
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
    if (channels.on(channel).some((other) => other.accountId.toLowerCase() === accountId.toLowerCase())) {
      throw new HawserError(
        "bad-input",
        `${channel} is already connected as "${accountId}". Give the second bot an accountId of its own.`,
      );
    }
    for (const secret of adapter.secrets ?? []) secrets.add(secret);
    const policy = new Policy(channel, accountId, settings);
    const connection: Connection = { channel, accountId, adapter, policy, state: "connecting" };
    channels.add(connection);
    return connection;
  }

  #hostFor(connection: Connection): ChannelHost {
    const { services, opened } = this;
    return {
      signal: services.closing,
      clock: services.clock,
      log: services.log,
      receive: (message) =>
        this.#isOpen ? this.#receive(connection, message) : opened.then(() => this.#receive(connection, message)),
      chatMoved: (fromChatId, toChatId) => opened.then(() => moveChat(services, connection, fromChatId, toChatId)),
      exclusively: (work) => {
        const name = `listen:${connection.channel}:${connection.accountId}`;
        const listening = opened
          .then(() => runExclusively(services, name, services.closing, (signal) => work(signal)))
          .catch((error: unknown) => this.#markFailed(connection, error));
        this.#listening.add(listening);
      },
    };
  }

  #receive(connection: Connection, message: Incoming): Promise<Receipt> {
    if (this.services.lanes.stopped.aborted)
      return Promise.reject(new HawserError("closed", "The gateway is closed, so the message was not stored."));
    // An adapter that delivers messages is connected, even if its `listen` is a loop that never returns.
    if (connection.state === "connecting") void this.#markReady(connection).catch(() => {});
    return this.intake.receive(connection, message);
  }

  async #markReady(connection: Connection): Promise<void> {
    if (connection.state === "failed") throw new HawserError("channel-failed", connection.error!);
    connection.state = "ready";
    for (const secret of connection.adapter.secrets ?? []) this.services.secrets.add(secret);
    this.publishMenus();
    if (!this.services.closing.aborted) await this.services.lanes.wakeAll();
  }

  #markFailed(connection: Connection, cause: unknown): Error {
    const { secrets, log, lanes, closing } = this.services;
    const message = secrets.redact(messageOf(cause));
    const isNews = connection.state !== "failed" && !closing.aborted;
    connection.state = "failed";
    connection.error = message;
    if (isNews) {
      // A store that did not open has been reported already.
      this.opened
        .then(() => (log.error(`${nameOf(connection)} is not connected: ${message}`), lanes.wakeAll()))
        .catch(() => {});
    }
    return cause instanceof HawserError ? new HawserError(cause.code, message) : new Error(message);
  }
}

function nameOf({ channel, accountId }: Connection): string {
  return accountId === DEFAULT_ACCOUNT ? channel : `${channel} (${accountId})`;
}
