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
  /** Ends the latest pass, and the notes that follow it. */
  #current = new AbortController();
  #isUpToDate = false;
  #cancelNote: (() => void) | undefined;

  constructor(
    private readonly services: CatchUpNeeds,
    private readonly connection: Connection,
  ) {
    this.#heardUntil = new Table(services.store, "heardUntil");
  }

  /** Never rejects. A pass that is still under way begins again, since it does not cover the new gap. */
  async begin(fetchMissed: FetchMissed): Promise<void> {
    const { clock } = this.services;
    this.#halt();
    const { signal } = (this.#current = new AbortController());
    setMaxListeners(0, signal);
    const startedAt = clock.now();
    const last = this.#heardUntil.get(this.#bot);
    // A bot that is new here has missed nothing, and must not answer what its predecessor did.
    while (last !== undefined && !signal.aborted) {
      const gap = { since: Math.max(last, startedAt - DAY), until: startedAt + CLOCK_ERROR };
      try {
        await new Pass(this.services, this.connection, fetchMissed, gap, signal).run();
        break;
      } catch (error) {
        if (!signal.aborted) this.#warn(error);
        await pause(clock, MINUTE, signal);
      }
    }
    // The stored time stays, so the next start does the rest.
    if (signal.aborted) return;
    this.#isUpToDate = true;
    this.#keepNoting();
    await this.#note(last === undefined ? startedAt : startedAt - CLOCK_ERROR);
  }

  /** The last note is made now, or a restart with wider access would answer what was rightly ignored before it. */
  async stop(): Promise<void> {
    // A new bot may be stopped before it has made its first note.
    const isNew = this.#heardUntil.get(this.#bot) === undefined;
    const wasHearing = isNew || (this.#isUpToDate && this.connection.state === "ready");
    this.#halt();
    if (wasHearing) await this.#note(this.services.clock.now() - CLOCK_ERROR);
  }

  get #bot(): string {
    const { channel, adapter, accountId } = this.connection;
    return `${channel}:${adapter.botId ?? accountId}`;
  }

  #halt(): void {
    this.#current.abort();
    this.#cancelNote?.();
    this.#isUpToDate = false;
  }

  #keepNoting(): void {
    const { clock } = this.services;
    const note = (): void => {
      if (this.connection.state === "ready") void this.#note(clock.now() - UNNOTICED_OUTAGE);
      this.#keepNoting();
    };
    this.#cancelNote = clock.after(NOTE_EVERY, note, true);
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
