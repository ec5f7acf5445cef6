// Answers what was written while a bot was away. One time is stored for each bot, and nothing for each message: what
// is fetched although it had arrived is dropped as any duplicate is.
import { setMaxListeners } from "node:events";
import { DAY, MINUTE, pause, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { FetchMissed } from "../channel/missed.ts";
import type { Connection } from "../delivery/channels.ts";
import { Table } from "../store/table.ts";
import { type CatchUpNeeds, Pass } from "./pass.ts";

const NOTE_EVERY = 5 * MINUTE;
// A socket can be dead for this long before its heartbeats show it.
const UNNOTICED_OUTAGE = 2 * MINUTE;
// The platform's clock is not ours, and an event takes a moment to arrive.
const CLOCK_ERROR = 5 * SECOND;

/** One bot's catching up, and its note of the time until which it has heard everything. */
export class CatchUp {
  readonly #heardUntil: Table<number>;
  /** Ends the latest pass. */
  #current = new AbortController();
  #isUpToDate = false;
  #watchedAt = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(
    private readonly services: CatchUpNeeds,
    private readonly connection: Connection,
  ) {
    this.#heardUntil = new Table(services.store, "heardUntil");
  }

  /** Never rejects. A pass that is still under way begins again, since it does not cover the new gap. */
  async begin(fetchMissed: FetchMissed): Promise<void> {
    this.halt();
    const { signal } = (this.#current = new AbortController());
    setMaxListeners(0, signal);
    this.#keepWatch(fetchMissed);
    const startedAt = this.services.clock.now();
    const last = this.#heardUntil.get(this.#bot);
    // A bot that is new here has missed nothing, and must not answer what its predecessor did.
    if (last !== undefined) {
      const gap = { since: Math.max(last, startedAt - DAY), until: startedAt + CLOCK_ERROR };
      await this.#complete(new Pass(this.services, this.connection, fetchMissed, gap, signal), signal);
    }
    // The stored time stays, so the next start does the rest.
    if (signal.aborted) return;
    this.#isUpToDate = true;
    await this.#note(last === undefined ? startedAt : startedAt - CLOCK_ERROR);
  }

  /** For when this gateway no longer hears the bot, and so cannot vouch for it. */
  halt(): void {
    this.#current.abort();
    this.#cancelTimer?.();
    this.#isUpToDate = false;
  }

  /** The last note is made now, or a restart with wider access would answer what was rightly ignored before it. */
  async stop(): Promise<void> {
    // A new bot may be stopped before it has made its first note.
    const isNew = this.#heardUntil.get(this.#bot) === undefined;
    const wasHearing = isNew || (this.#isHearing && !this.#hasSlept);
    this.halt();
    if (wasHearing) await this.#note(this.services.clock.now() - CLOCK_ERROR);
  }

  get #bot(): string {
    const { channel, adapter, accountId } = this.connection;
    return `${channel}:${adapter.botId ?? accountId}`;
  }

  get #isHearing(): boolean {
    return this.#isUpToDate && this.connection.state === "ready";
  }

  /** As on a laptop whose lid was shut. Its socket still looks well, or is renewed as if nothing had happened. */
  get #hasSlept(): boolean {
    return this.services.clock.now() - this.#watchedAt > UNNOTICED_OUTAGE;
  }

  /** It gives up after a day, since duplicates are known for only two. */
  async #complete(pass: Pass, signal: AbortSignal): Promise<void> {
    const { clock } = this.services;
    for (const end = clock.now() + DAY; !signal.aborted && clock.now() < end; await pause(clock, MINUTE, signal)) {
      try {
        return await pass.run();
      } catch (error) {
        if (!signal.aborted) this.#warn(error);
      }
    }
  }

  #keepWatch(fetchMissed: FetchMissed): void {
    const { clock } = this.services;
    const look = (): void => {
      if (this.#hasSlept) {
        this.halt();
        // By then the adapter has a socket that is really alive.
        this.#cancelTimer = clock.after(UNNOTICED_OUTAGE, () => void this.begin(fetchMissed), true);
        return;
      }
      const heardUntil = clock.now() - UNNOTICED_OUTAGE;
      const isDue = heardUntil - (this.#heardUntil.get(this.#bot) ?? 0) >= NOTE_EVERY;
      if (this.#isHearing && isDue) void this.#note(heardUntil);
      this.#keepWatch(fetchMissed);
    };
    this.#watchedAt = clock.now();
    this.#cancelTimer = clock.after(MINUTE, look, true);
  }

  async #note(at: number): Promise<void> {
    if (at <= (this.#heardUntil.get(this.#bot) ?? 0)) return;
    const records = [this.#heardUntil.set(this.#bot, at)];
    await this.services.store.commit({ records }).catch((error: unknown) => this.#warn(error));
  }

  #warn(error: unknown): void {
    this.services.log.warn(`Catching up on ${this.connection.channel}: ${messageOf(error)}`);
  }
}
