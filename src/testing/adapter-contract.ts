import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { systemClock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Adapter, ChannelHost, Outgoing, Receipt } from "../channel/adapter.ts";
import type { Address, Incoming } from "../channel/envelope.ts";
import { notesInMemory } from "../channel/notes.ts";
import { SendError } from "../channel/send-error.ts";
import { channelOptionsSchema } from "../config/channel-schema.ts";
import { layOut } from "../markup/lay-out.ts";

/** A new adapter, not yet listening, and a way to play its platform. Checks that need a missing part are skipped. */
export interface AdapterHarness {
  adapter: Adapter;
  /** One user, always the same, writes a direct message. */
  write(text: string): unknown;
  /** The texts of the bot's messages as they now stand on the platform, oldest first. */
  shown(): string[] | Promise<string[]>;
  /** The user writes in a room and mentions the bot. */
  mention?(text: string): unknown;
  /** The platform delivers the last message again. */
  redeliver?(): unknown;
  /** The next send gets a rate limit that asks for a wait, a server error, or a refusal for good. */
  failNextSend?(failure: "rate-limit" | "server-error" | "refusal"): unknown;
  /** Called after the adapter has closed. */
  close?(): unknown;
}

const PATIENCE_MS = 10_000;
const POLL_MS = 5;

/** Plays the gateway for one check. */
class Trial implements ChannelHost {
  readonly #stop = new AbortController();
  readonly #work: Promise<void>[] = [];
  readonly #received: Incoming[] = [];
  #sends = 0;
  readonly logged: string[] = [];
  readonly signal = this.#stop.signal;
  readonly clock = systemClock;
  readonly notes = notesInMemory();
  readonly #log = (line: string): void => void this.logged.push(line);
  readonly log = { info: this.#log, warn: this.#log, error: this.#log };

  constructor(readonly harness: AdapterHarness) {}

  readonly receive = (message: Incoming): Promise<Receipt> => {
    const seen = this.#received.some(({ id }) => id === message.id);
    this.#received.push(message);
    return Promise.resolve(seen ? "duplicate" : "stored");
  };

  readonly exclusively = (work: (signal: AbortSignal) => Promise<void>): void => {
    this.#work.push(work(this.signal).catch((error) => this.#log(messageOf(error))));
  };

  readonly report = (part: string, fault?: Error): void => fault && this.#log(`${part}: ${fault.message}`);

  readonly chatMoved = (): Promise<void> => Promise.resolve();

  /** Waits until `text` has been received `times` times. */
  async heard(text: string, times = 1): Promise<Incoming> {
    const what = `receive() to be called with ${JSON.stringify(text)}`;
    return this.#until(what, () => this.#received.filter((message) => message.text === text)[times - 1]);
  }

  async says(text: string): Promise<Incoming> {
    await this.harness.write(text);
    return this.heard(text);
  }

  /** Has the user write, and returns where the answer goes. */
  async openChat(): Promise<Address> {
    return this.addressOf(await this.says("hello"));
  }

  addressOf({ origin, replyHandle }: Incoming): Address {
    return { ...origin, channel: this.harness.adapter.channel, accountId: "default", replyHandle };
  }

  outgoing(text: string, plain = false): Outgoing {
    return { text, plain, nonce: `contract-${++this.#sends}` };
  }

  /** Waits until the platform shows exactly one message for each of `texts`, holding it. */
  async shows(...texts: string[]): Promise<void> {
    await this.#until(`the platform to show just ${JSON.stringify(texts)}`, async () => {
      const shown = await this.harness.shown();
      return shown.length === texts.length && texts.every((text, i) => shown[i]?.includes(text));
    });
  }

  async close(): Promise<void> {
    this.#stop.abort();
    let ended = false;
    void Promise.all(this.#work).then(() => (ended = true));
    try {
      await this.#until("exclusive work to end once its signal aborts", () => ended);
      await this.harness.adapter.close?.();
    } finally {
      await this.harness.close?.();
    }
  }

  async #until<Found>(what: string, look: () => Found | Promise<Found>): Promise<NonNullable<Found>> {
    for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
      const found = await look();
      if (found) return found;
      await sleep(POLL_MS);
    }
    const received = this.#received.map(({ text }) => text);
    const state = JSON.stringify({ received, shown: await this.harness.shown(), logged: this.logged });
    return assert.fail(`Gave up waiting for ${what}. ${state}`);
  }
}

type Check = (trial: Trial, adapter: Adapter, harness: AdapterHarness) => void | Promise<void>;

function failedSend(failure: "rate-limit" | "server-error" | "refusal", isRight: (error: unknown) => boolean): Check {
  return async (trial, adapter, harness) => {
    if (!harness.failNextSend) return;
    const to = await trial.openChat();
    await harness.failNextSend(failure);
    await assert.rejects(adapter.send(to, trial.outgoing("failed")), isRight);
    await adapter.send(to, trial.outgoing("next"));
    await trial.shows("next");
  };
}

const CHECKS: Record<string, Check> = {
  "has a legal name and options": (_, adapter) => {
    assert.match(adapter.channel, /^[a-z][a-z0-9]*$/);
    channelOptionsSchema.parse(adapter.options ?? {});
  },

  "hands over a direct message as plain JSON with no secret in it": async (trial, adapter) => {
    const message = await trial.says("a < b && ünï 🙂");
    const { chatType, peerId, chatId } = message.origin;
    assert.equal(chatType, "direct");
    for (const id of [message.id, peerId, chatId]) assert.match(id, /./);
    const stored = JSON.stringify(message, function (this: Record<string, unknown>, key, value: unknown) {
      const isJson = Object.is(this[key], value) && typeof value !== "function" && !(value instanceof Map);
      assert.ok(isJson, `${key} would not survive being stored`);
      return value;
    });
    for (const secret of adapter.secrets ?? []) assert.ok(!secret || !stored.includes(secret), "it holds a secret");
  },

  "gives each message its own id, and one user one peer id": async (trial) => {
    const first = await trial.says("same");
    await trial.harness.write("same");
    const second = await trial.heard("same", 2);
    assert.notEqual(second.id, first.id);
    assert.equal(second.origin.peerId, first.origin.peerId);
  },

  "gives a redelivery the same id": async (trial, _, harness) => {
    if (!harness.redeliver) return;
    const first = await trial.says("once");
    await harness.redeliver();
    assert.equal((await trial.heard("once", 2)).id, first.id);
  },

  "leaves commands to the gateway": async (trial) => {
    await trial.says("!new model-b hello");
    await trial.shows();
  },

  "marks a mention in a room, removes it and answers there": async (trial, adapter, harness) => {
    if (!harness.mention) return;
    await harness.mention("in a room");
    const message = await trial.heard("in a room");
    assert.notEqual(message.origin.chatType, "direct");
    assert.equal(message.addressed, true);
    await adapter.send(trial.addressOf(message), trial.outgoing("answer"));
    await trial.shows("answer");
  },

  "sends in order, formatted or plain": async (trial, adapter) => {
    const to = await trial.openChat();
    await adapter.typing?.(to);
    await adapter.send(to, trial.outgoing("first"));
    await adapter.send(to, trial.outgoing("second", true));
    await trial.shows("first", "second");
  },

  "sends to a user by id alone": async (trial, adapter) => {
    const { channel, accountId, chatType, peerId = "" } = await trial.openChat();
    assert.equal(adapter.chatTypeOf?.(peerId) ?? "direct", "direct");
    await adapter.send({ channel, accountId, chatType, peerId }, trial.outgoing("by id"));
    await trial.shows("by id");
  },

  "has a format whose longest messages the platform takes": async (trial, adapter) => {
    const to = await trial.openChat();
    const chunks = layOut(`**mark** \`a < b\` ${"mark ".repeat(2000)}`, adapter.format, false);
    for (const { text } of chunks) await adapter.send(to, trial.outgoing(text));
    await trial.shows(...chunks.map(() => "mark"));
  },

  "edits a message in place, even to the same text": async (trial, adapter) => {
    if (!adapter.edit) return;
    const to = await trial.openChat();
    const id = await adapter.send(to, trial.outgoing("draft"));
    assert.ok(id, "an adapter that edits must return the message's id from send()");
    await adapter.edit(to, id, trial.outgoing("final"));
    await adapter.edit(to, id, trial.outgoing("final"));
    await trial.shows("final");
  },

  "removes a message": async (trial, adapter) => {
    if (!adapter.remove) return;
    const to = await trial.openChat();
    await adapter.send(to, trial.outgoing("kept"));
    const id = await adapter.send(to, trial.outgoing("draft"));
    assert.ok(id, "an adapter that removes must return the message's id from send()");
    await adapter.remove(to, id);
    await trial.shows("kept");
  },

  "publishes commands": async (_, adapter) => {
    const commands = [
      { name: "new", description: "Start afresh", usage: "[model]", choices: ["fast"] },
      { name: "dock-web", description: "Move replies" },
    ];
    await assert.doesNotReject(async () => adapter.publishCommands?.(commands));
  },

  "reports a rate limit with its wait, and does not retry": failedSend(
    "rate-limit",
    (error) => error instanceof SendError && error.kind === "passing" && (error.retryAfterMs ?? 0) > 0,
  ),

  "reports a server error as passing, and does not retry": failedSend(
    "server-error",
    (error) => !(error instanceof SendError) || error.kind === "passing",
  ),

  "reports a refusal as final": failedSend("refusal", (error) => error instanceof SendError && error.kind === "final"),
};

/** What every adapter must do, for any test runner: `for (const { name, run } of adapterContract(make)) it(name, run)`. */
export function adapterContract(
  makeHarness: () => AdapterHarness | Promise<AdapterHarness>,
): { name: string; run: () => Promise<void> }[] {
  return Object.entries(CHECKS).map(([name, check]) => ({
    name,
    async run() {
      const harness = await makeHarness();
      const trial = new Trial(harness);
      try {
        await harness.adapter.listen(trial);
        await check(trial, harness.adapter, harness);
      } finally {
        await trial.close();
      }
    },
  }));
}
