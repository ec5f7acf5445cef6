import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { systemClock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { ChannelHost, Outgoing, Receipt } from "../channel/adapter.ts";
import type { Address, Incoming } from "../channel/envelope.ts";
import { notesInMemory } from "../channel/notes.ts";
import { sayInEnglish } from "../language/language.ts";
import type { AdapterHarness, HarnessUser } from "./adapter-harness.ts";

const POLL_MS = 5;

type Place = HarnessUser | "room";

/** Plays the gateway for one check. */
export class Trial implements ChannelHost {
  readonly #stop = new AbortController();
  readonly #work: Promise<void>[] = [];
  readonly #logged: string[] = [];
  readonly #log = (line: string): void => void this.#logged.push(line);
  #sends = 0;
  readonly received: Incoming[] = [];
  /** While it is set, `receive` rejects. */
  isDiskFull = false;
  readonly signal: AbortSignal = this.#stop.signal;
  readonly clock = systemClock;
  readonly notes = notesInMemory();
  readonly log = { info: this.#log, warn: this.#log, error: this.#log };

  constructor(
    private readonly harness: AdapterHarness,
    private readonly patienceMs: number,
  ) {}

  readonly receive = (message: Incoming): Promise<Receipt> => {
    const seen = this.received.some(({ id }) => id === message.id);
    this.received.push(message);
    if (this.isDiskFull) return Promise.reject(new Error("The disk is full."));
    return Promise.resolve(seen ? "duplicate" : "stored");
  };

  readonly exclusively = (work: (signal: AbortSignal) => Promise<void>): void => {
    this.#work.push(work(this.signal).catch((error) => this.#log(messageOf(error))));
  };

  readonly report = (part: string, fault?: Error): void => fault && this.#log(`${part}: ${fault.message}`);

  readonly say = sayInEnglish;

  readonly chatMoved = (): Promise<void> => Promise.resolve();

  /** A harness for one user gets no name, since a further parameter of its own may mean something else. */
  nameOf(user: HarnessUser): HarnessUser {
    return (namesUsers(this.harness) ? user : undefined) as HarnessUser;
  }

  /** Waits until `text` has been received `times` times. */
  async heard(text: string, times = 1): Promise<Incoming> {
    const what = `receive() to be called with ${JSON.stringify(text)}`;
    return this.until(what, () => this.received.filter((message) => message.text === text)[times - 1]);
  }

  async says(text: string, user: HarnessUser = "ann"): Promise<Incoming> {
    const earlier = this.received.filter((message) => message.text === text).length;
    await this.harness.write(text, this.nameOf(user));
    return this.heard(text, earlier + 1);
  }

  /** Has the user write, and returns where the answer goes. */
  async openChat(user: HarnessUser = "ann"): Promise<Address> {
    return this.addressOf(await this.says("hello", user));
  }

  addressOf({ origin, replyHandle }: Incoming): Address {
    return { ...origin, channel: this.harness.adapter.channel, accountId: "default", replyHandle };
  }

  outgoing(text: string, plain = false): Outgoing {
    return { text, plain, nonce: `contract-${++this.#sends}` };
  }

  /** Waits until each place shows exactly one message for each of its texts, holding it, and the others show none. */
  async shows(wanted: Partial<Record<Place, string[]>>): Promise<void> {
    const byPlace: typeof wanted = namesUsers(this.harness) ? wanted : { ann: Object.values(wanted).flat() };
    await this.until(`the platform to show just ${JSON.stringify(wanted)}`, async () =>
      (await this.#shown()).every(([place, shown]) => {
        const texts = byPlace[place] ?? [];
        return shown.length === texts.length && texts.every((text, i) => shown[i]?.includes(text));
      }),
    );
  }

  async until<Found>(what: string, look: () => Found | Promise<Found>): Promise<NonNullable<Found>> {
    for (let waited = 0; waited < this.patienceMs; waited += POLL_MS) {
      const found = await look();
      if (found) return found;
      await sleep(POLL_MS);
    }
    const received = this.received.map(({ text }) => text);
    const state = { received, shown: Object.fromEntries(await this.#shown()), logged: this.#logged };
    return assert.fail(`Gave up waiting for ${what}. ${JSON.stringify(state)}`);
  }

  /** Stops the adapter's listening, and waits for its exclusive work to end. */
  async stop(): Promise<void> {
    this.#stop.abort();
    let ended = false;
    void Promise.all(this.#work).then(() => (ended = true));
    await this.until("exclusive work to end once its signal aborts", () => ended);
  }

  async #shown(): Promise<[Place, string[]][]> {
    const { harness } = this;
    if (!namesUsers(harness)) return [["ann", await (harness.shown as () => string[] | Promise<string[]>)()]];
    const places: Place[] = harness.mention ? ["ann", "bob", "room"] : ["ann", "bob"];
    return Promise.all(places.map(async (place): Promise<[Place, string[]]> => [place, await harness.shown(place)]));
  }
}

export function namesUsers(harness: AdapterHarness): boolean {
  return harness.shown.length > 0;
}
