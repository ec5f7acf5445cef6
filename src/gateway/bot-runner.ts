import { setMaxListeners } from "node:events";
import { pause, SECOND } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import type { CatchUp } from "../catch-up/catch-up.ts";
import type { ChannelHost } from "../channel/adapter.ts";
import type { FetchMissed } from "../channel/missed.ts";
import type { Connection } from "../delivery/channels.ts";
import type { Needs } from "../services.ts";
import { isFinal, RestartPauses, runExclusively } from "../store/exclusive.ts";
import { BotHealth } from "./bot-health.ts";

export type ConnectResult = { ok: true } | { ok: false; error: Error };

/** What the rest of the gateway does for one bot. */
interface Wiring extends Pick<ChannelHost, "receive" | "chatMoved" | "notes" | "say"> {
  /** Resolves when the store can be used. */
  opened: Promise<void>;
  onLogin(): void;
}

const PATIENCE_MS = 10 * SECOND;

/** Keeps one bot connected. A failed login, poll or socket starts again after a pause, unless its error is final. */
export class BotRunner {
  readonly #health: BotHealth;
  readonly #stop = new AbortController();
  readonly #listening: Promise<void>[] = [];
  /** Ends whatever the latest call of `listen` started. */
  #attempt = new AbortController();
  #reportsReceiving = false;
  #catchingUp: Promise<CatchUp> | undefined;

  constructor(
    private readonly services: Needs<
      "store" | "lanes" | "secrets" | "log" | "clock" | "closing" | "directory" | "channels"
    >,
    readonly connection: Connection,
    private readonly wiring: Wiring,
  ) {
    this.#health = new BotHealth(services, connection, wiring.opened);
  }

  /** Resolves with the outcome of the first login. Later tries go on in the background. */
  start(): Promise<ConnectResult> {
    const stopWaiting = (): void => {
      this.connection.isOverdue = true;
      void this.#wakeLanes();
    };
    const first = this.#logIn();
    this.connection.firstLogin = new Promise<void>((resolve) => {
      const cancel = this.services.clock.after(PATIENCE_MS, () => resolve(stopWaiting()), true);
      void first.finally(cancel).then(() => resolve());
    });
    // With a store that did not open, there is nothing to connect for.
    Promise.all([first, this.wiring.opened])
      .then(([result]) => this.#keepTrying(result))
      .catch(() => {});
    return first;
  }

  /** Resolves when the bot's polls and sockets have ended. */
  async stop(): Promise<void> {
    this.#stop.abort();
    this.#attempt.abort();
    await Promise.all([...this.#listening, this.#catchingUp?.then((catchUp) => catchUp.stop()).catch(() => {})]);
  }

  async #keepTrying(result: ConnectResult): Promise<void> {
    const { clock, closing } = this.services;
    const pauses = new RestartPauses(clock);
    while (!result.ok && !isFinal(result.error)) {
      await pause(clock, pauses.afterFailure(), this.#stop.signal);
      if (this.#stop.signal.aborted || closing.aborted) return;
      pauses.started();
      result = await this.#logIn();
    }
  }

  async #logIn(): Promise<ConnectResult> {
    const attempt = (this.#attempt = new AbortController());
    setMaxListeners(0, attempt.signal);
    try {
      await this.connection.adapter.listen(this.#hostUntil(attempt.signal));
      await this.wiring.opened;
      await this.services.channels.makeKnown(this.connection);
      if (attempt.signal.reason instanceof HawserError) throw attempt.signal.reason;
      await this.#markLoggedIn();
      return { ok: true };
    } catch (cause) {
      return { ok: false, error: this.#markLoggedOut(cause) };
    }
  }

  #hostUntil(signal: AbortSignal): ChannelHost {
    const { clock, log, channels } = this.services;
    const { connection, wiring } = this;
    return {
      signal,
      clock,
      log,
      notes: wiring.notes,
      say: wiring.say,
      chatMoved: wiring.chatMoved,
      catchUp: (fetchMissed) => void this.#catchUp(fetchMissed, signal).catch(() => {}),
      receive: (message) => {
        // An adapter that delivers messages is connected, even if its `listen` is a loop that never returns.
        if (!connection.canSend && !signal.aborted)
          wiring.opened
            .then(() => this.#markLoggedIn())
            .then(() => channels.makeKnown(connection))
            .catch(() => {});
        return wiring.receive(message);
      },
      exclusively: (work) => void this.#listening.push(this.#receiveExclusively(work, signal)),
      report: (part, fault) => {
        if (signal.aborted) return;
        this.#reportsReceiving ||= part === "receiving";
        if (fault === undefined) this.#health.working(part);
        else this.#health.failing(part, fault);
      },
    };
  }

  async #catchUp(fetchMissed: FetchMissed, until: AbortSignal): Promise<void> {
    this.#catchingUp ??= this.wiring.opened.then(async () => {
      const { CatchUp } = await import("../catch-up/catch-up.ts");
      return new CatchUp(this.services, this.connection);
    });
    const catchUp = await this.#catchingUp;
    if (!until.aborted) await catchUp.begin(fetchMissed);
  }

  async #receiveExclusively(work: (signal: AbortSignal) => Promise<void>, until: AbortSignal): Promise<void> {
    const { channel, accountId } = this.connection;
    const recovered = (): void => this.#health.working("receiving");
    const watchedWork = async (signal: AbortSignal): Promise<void> => {
      // Work that never reports is taken to be well once it has lasted a while.
      const cancel = this.services.clock.after(PATIENCE_MS, () => this.#reportsReceiving || recovered(), true);
      try {
        await work(signal);
      } finally {
        cancel();
        // Another gateway may take over, and what has been heard is then for it to note.
        if (!until.aborted) this.#catchingUp?.then((catchUp) => catchUp.halt()).catch(() => {});
      }
    };
    try {
      await this.wiring.opened;
      await runExclusively(this.services, `listen:${channel}:${accountId}`, until, watchedWork, {
        onFailure: (error) => void this.#health.failing("receiving", error),
        onStandby: recovered,
      });
    } catch (cause) {
      this.#markLoggedOut(cause);
    }
  }

  async #markLoggedIn(): Promise<void> {
    for (const secret of this.connection.adapter.secrets ?? []) this.services.secrets.add(secret);
    this.#health.working("login");
    this.wiring.onLogin();
    await this.#wakeLanes();
  }

  /** Returns the error with its secrets blanked. */
  #markLoggedOut(cause: unknown): Error {
    const reason = this.#health.failing("login", cause);
    const error = cause instanceof HawserError ? new HawserError(cause.code, reason) : new Error(reason);
    this.#attempt.abort(error);
    void this.#wakeLanes();
    return error;
  }

  /** Work that waited for this bot can now start, or can go on without it. */
  async #wakeLanes(): Promise<void> {
    const { lanes, closing } = this.services;
    await this.wiring.opened.then(() => (closing.aborted ? undefined : lanes.wakeAll())).catch(() => {});
  }
}
