// Keeps a sieve with each long transcript, so that a search need not read those that cannot hold its words.
import { setImmediate } from "node:timers/promises";
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { type Entry, spokenText } from "../../sessions/transcript.ts";
import type { StoreHost } from "../port.ts";
import type { Request } from "./call-queue.ts";

// The reply that the search or the reset is for goes first.
const DELAY_MS = 2 * SECOND;
const CHARACTERS_PER_TURN = 20_000;

interface Database {
  call<Result>(request: Request): Promise<Result>;
  entriesOf(transcriptId: number): AsyncIterable<Entry>;
}

/** A missing or old sieve only makes a search slower, so they are made in the background, and nothing waits for them. */
export class Sieves {
  readonly #due = new Set<string>();
  #cancel: (() => void) | undefined;
  #isStopped = false;

  constructor(
    private readonly database: Database,
    private readonly host: StoreHost,
  ) {}

  renewSoon(transcript: string): void {
    this.#due.add(transcript);
    if (!this.#isStopped) this.#cancel ??= this.host.clock.after(DELAY_MS, () => void this.#renewAll(), true);
  }

  stop(): void {
    this.#isStopped = true;
    this.#cancel?.();
  }

  async #renewAll(): Promise<void> {
    try {
      for (const name of this.#due) {
        this.#due.delete(name);
        await this.#renew(name);
      }
    } catch (error) {
      this.#due.clear();
      if (!this.#isStopped) this.host.log.warn(`The search index was not updated: ${messageOf(error)}`);
    }
    this.#cancel = undefined;
  }

  async #renew(name: string): Promise<void> {
    const stale = await this.database.call<{ id: number; last: number } | null>({ do: "unsieved", name });
    if (!stale) return;
    const { Sieve } = await import("../../search/sieve.ts");
    const sieve = new Sieve();
    let sinceLastTurn = 0;
    for await (const entry of this.database.entriesOf(stale.id)) {
      const text = spokenText(entry);
      sieve.add(text);
      sinceLastTurn += text.length;
      if (sinceLastTurn > CHARACTERS_PER_TURN) sinceLastTurn = await setImmediate(0);
    }
    await this.database.call({
      do: "put-sieve",
      name,
      ...stale,
      sieve: Buffer.from(sieve.finish()).toString("base64"),
    });
  }
}
