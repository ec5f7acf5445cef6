import { backoffMs, pause } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Adapter } from "../channel/adapter.ts";
import { SendError } from "../channel/send-error.ts";
import { mayBeSent, noteToRoom, outOfTheRoom } from "../replies/confidential.ts";
import { words } from "../replies/messages/index.ts";
import { fileErasures } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import type { Lane, LaneWorker } from "../store/lanes.ts";
import type { Change, QueueItem } from "../store/port.ts";
import { Table } from "../store/table.ts";
import {
  asDeliveries,
  botOfLane,
  type Delivery,
  type DivertCause,
  diverted,
  notice,
  OUTBOX_PREFIX,
  removal,
} from "./delivery.ts";
import { PreparedReplies } from "./prepared-replies.ts";
import { describeAddress, dockFault } from "./routes.ts";
import { isPassing } from "./show.ts";

type OutboxNeeds = Needs<
  "store" | "channels" | "directory" | "failures" | "clock" | "log" | "secrets" | "closing" | "languages" | "replyHooks"
>;

// At a minute apart, about a day.
const MAX_TRIES = 1500;

/** Sends each chat's replies in order. It is the only layer that retries. */
export class Outbox implements LaneWorker {
  /** By item: how many chunks of a long reply the platform has taken. Storing the item again would copy all its text. */
  readonly #sentChunks: Table<number>;
  readonly #prepared: PreparedReplies;

  constructor(private readonly services: OutboxNeeds) {
    this.#sentChunks = new Table(services.store, "sentChunks");
    this.#prepared = new PreparedReplies(services);
  }

  serves(lane: string): boolean {
    if (!lane.startsWith(OUTBOX_PREFIX)) return false;
    return this.#adapterOf(lane) !== undefined || this.#hasFailed(lane);
  }

  work(lane: Lane): Promise<void> {
    return this.#sendAll(lane).finally(() => this.#prepared.forget(lane.name));
  }

  async #sendAll(lane: Lane): Promise<void> {
    const { clock, log, closing, directory, replyHooks } = this.services;
    for (let tries = 1; !lane.isLost; tries++) {
      const { people } = directory;
      const items = asDeliveries(await lane.items());
      const adapter = this.#adapterOf(lane.name);
      if (!adapter) return this.#divertDocked(lane, items);
      try {
        for (const item of items) {
          // An unlink may have taken replies out of the lane, so it is read again.
          if (directory.people !== people) return lane.nudge();
          if (replyHooks.areDue(item.body)) return await this.#passHooks(lane, item);
          if (!(await this.#deliver(lane, adapter, item, tries >= MAX_TRIES))) return;
          tries = 1;
        }
        return;
      } catch (error) {
        if (tries === 1) log.warn(`A send on ${adapter.channel} failed and will be tried again: ${messageOf(error)}`);
        await pause(clock, (error instanceof SendError && error.retryAfterMs) || backoffMs(tries), closing);
        // What is left goes out at the next start.
        if (closing.aborted) return;
      }
    }
  }

  /** False if the lane was lost, or must be read again. Throws if the delivery should be tried again. */
  async #deliver(lane: Lane, adapter: Adapter, item: QueueItem<Delivery>, isLastTry: boolean): Promise<boolean> {
    const { directory, channels, failures, secrets } = this.services;
    const delivery = item.body;
    const done: Change = { dequeue: [{ lane: item.lane, id: item.id }] };
    let fault: DivertCause | undefined = dockFault(directory, channels, delivery);
    const isShowable = mayBeSent(adapter, delivery.to);
    try {
      if (!fault && isShowable && !(await this.#send(lane, adapter, item, done))) return false;
    } catch (error) {
      if (isPassing(error) && !isLastTry) throw error;
      fault = { platformSaid: secrets.redact(messageOf(error)) };
      if (!delivery.to.isConfidential) done.records = failures.record("send", describeAddress(delivery.to), error);
    }
    if (this.#sentChunks.get(item.id)) (done.records ??= []).push(this.#sentChunks.set(item.id, null));
    if (fault && delivery.fallback) {
      done.enqueue = [diverted(delivery, fault)];
      if (delivery.replaces) done.enqueue.push(removal({ ...delivery, messageId: delivery.replaces }));
      lane.nudge();
    } else if (delivery.to.isConfidential && (fault || !isShowable)) {
      const next = await outOfTheRoom(this.services, delivery);
      done.enqueue = [next];
      if (!next.body.filesOf) done.transcripts = fileErasures(delivery);
      lane.nudge();
    } else {
      if (delivery.filesOf) done.transcripts = fileErasures(delivery);
      if (delivery.askedAt) done.enqueue = [await noteToRoom(this.services, delivery.askedAt, !fault)];
    }
    return (await lane.commit(done)) === "committed";
  }

  async #send(lane: Lane, adapter: Adapter, item: QueueItem<Delivery>, done: Change): Promise<boolean> {
    const { directory, failures } = this.services;
    const { people } = directory;
    const { pieces, refusals } = await this.#prepared.of(adapter, item);
    // An unlink may have taken the reply back while it waited to be laid out.
    if (directory.people !== people) lane.nudge();
    if (directory.people !== people || lane.isLost) return false;
    for (let index = this.#sentChunks.get(item.id) ?? item.body.sent ?? 0; index < pieces.length; index++) {
      await pieces[index]!(`${item.id}-${index}`);
      for (const cause of refusals.splice(0))
        (done.records ??= []).push(...failures.record("send", describeAddress(item.body.to), cause));
      const progress = index + 1 < pieces.length && { records: [this.#sentChunks.set(item.id, index + 1)] };
      if (progress && (await lane.commit(progress)) !== "committed") return false;
    }
    return true;
  }

  /** Stores the reply as the host's hooks leave it. If one fails, nothing that it should have seen is sent. */
  async #passHooks(lane: Lane, item: QueueItem<Delivery>): Promise<void> {
    const { replyHooks, failures, languages, store } = this.services;
    const change: Change = {};
    let body: Delivery;
    try {
      body = await replyHooks.apply(item.body);
    } catch (error) {
      if (error instanceof HawserError && error.code === "store-failed") throw error;
      const { to, botId, fallback, replaces } = item.body;
      const apology = await languages.at(to).say(words("hookFailed"));
      body = { to, botId, fallback, replaces, hasPassedHooks: true, ...notice(apology) };
      change.records = failures.record("send", describeAddress(to), error);
    }
    if (body.filesOf !== item.body.filesOf) change.transcripts = fileErasures(item.body);
    // An unlink may have taken the reply back while a hook ran.
    if ((await store.queue(item.lane)).some(({ id }) => id === item.id))
      await lane.commit({ ...change, enqueue: [{ ...item, body }] });
    lane.nudge();
  }

  /** Other replies wait for their bot to come back. */
  async #divertDocked(lane: Lane, items: readonly QueueItem<Delivery>[]): Promise<void> {
    const docked = this.#hasFailed(lane.name) ? items.filter(({ body }) => body.fallback) : [];
    if (docked.length === 0) return;
    await lane.commit({
      enqueue: docked.map(({ body }) => diverted(body, "notConnected")),
      dequeue: docked.map(({ id }) => ({ lane: lane.name, id })),
      records: docked.map(({ id }) => this.#sentChunks.set(id, null)),
    });
  }

  #hasFailed(lane: string): boolean {
    return this.services.channels.get(botOfLane(lane))?.state === "failed";
  }

  #adapterOf(lane: string): Adapter | undefined {
    const bot = botOfLane(lane);
    return this.services.channels.ready(bot, bot.botId)?.adapter;
  }
}
