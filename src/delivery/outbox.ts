import { backoffMs, DAY, MINUTE, pause } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Adapter } from "../channel/adapter.ts";
import { SendError } from "../channel/send-error.ts";
import { mayBeSent, noteToRoom, outOfTheRoom } from "../replies/confidential.ts";
import { words } from "../replies/messages/index.ts";
import { fileErasures } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import type { Lane, LaneWorker } from "../store/lanes.ts";
import type { Change, QueueItem } from "../store/port.ts";
import type { Table } from "../store/table.ts";
import { AbandonedDocks } from "./abandoned-docks.ts";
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
import { progressRemovals, type Retries, retriesIn, sentChunksIn } from "./progress.ts";
import { describeAddress, dockFault } from "./routes.ts";
import { isPassing } from "./show.ts";
import { following } from "./take-back.ts";
import { WithdrawnReplies } from "./withdrawn-replies.ts";

type OutboxNeeds = Needs<
  | "store"
  | "lanes"
  | "channels"
  | "directory"
  | "failures"
  | "clock"
  | "log"
  | "secrets"
  | "closing"
  | "languages"
  | "replyHooks"
>;

type Outdated = (item: QueueItem<Delivery>) => boolean;

const GIVE_UP_AFTER_MS = DAY;

/** Sends each chat's replies in order. It is the only layer that retries. */
export class Outbox implements LaneWorker {
  readonly #sentChunks: Table<number>;
  readonly #retries: Table<Retries>;
  readonly #withdrawn: WithdrawnReplies;
  readonly #abandonedDocks: AbandonedDocks;
  readonly #prepared: PreparedReplies;

  constructor(private readonly services: OutboxNeeds) {
    this.#sentChunks = sentChunksIn(services.store);
    this.#retries = retriesIn(services.store);
    this.#withdrawn = new WithdrawnReplies(services.store);
    this.#abandonedDocks = new AbandonedDocks(services);
    this.#prepared = new PreparedReplies(services);
  }

  serves(lane: string): boolean {
    if (!lane.startsWith(OUTBOX_PREFIX)) return false;
    return this.#adapterOf(lane) !== undefined || this.#hasFailed(lane) || !!this.#abandonedDocks.firstIn(lane);
  }

  work(lane: Lane): Promise<void> {
    return this.#sendAll(lane).finally(() => {
      this.#prepared.forget(lane.name);
      this.#abandonedDocks.forget(lane.name);
    });
  }

  async #sendAll(lane: Lane): Promise<void> {
    const { clock, log, closing, directory, replyHooks } = this.services;
    let unnotedMs = 0;
    for (let tries = 1; !lane.isLost; tries++) {
      const { people } = directory;
      // An unlink or a `forget` may come after this reading, and take a reply back or end its dock.
      const isOutdated: Outdated = (item) => directory.people !== people || this.#withdrawn.has(item);
      const items = asDeliveries(await lane.items());
      const escaped = items.find((item) => this.#withdrawn.has(item));
      if (escaped) return this.#withdrawn.clearAway(lane, escaped);
      const adapter = this.#adapterOf(lane.name);
      if (!adapter) return this.#divertDocked(lane, items);
      let sent = 0;
      try {
        for (const item of items) {
          if (isOutdated(item)) return lane.nudge();
          if (replyHooks.areDue(item.body)) return await this.#passHooks(lane, item);
          if (!(await this.#deliver(lane, adapter, item, isOutdated))) return;
          sent++;
          tries = 1;
          unnotedMs = 0;
        }
        return;
      } catch (error) {
        if (tries === 1) log.warn(`A send on ${adapter.channel} failed and will be tried again: ${messageOf(error)}`);
        const pauseMs = (error instanceof SendError && error.retryAfterMs) || backoffMs(tries);
        unnotedMs += pauseMs;
        if (unnotedMs >= MINUTE) {
          await this.#noteWait(lane, items[sent]!, unnotedMs, error);
          unnotedMs = 0;
        }
        await pause(clock, pauseMs, closing);
        // What is left goes out at the next start.
        if (closing.aborted) return;
      }
    }
  }

  /** The wait is stored, so that restarts do not keep a reply which can never be sent at the head of its chat. */
  async #noteWait(lane: Lane, item: QueueItem<Delivery>, ms: number, cause: unknown): Promise<void> {
    const reason = excerpt(this.services.secrets.redact(messageOf(cause)), 200);
    const wait = this.#retries.set(item.id, { waitedMs: this.#waitedMs(item.id) + ms, reason });
    await this.#withdrawn.commitUnlessAny(lane, [item], { records: [wait] });
  }

  #waitedMs(id: string): number {
    return this.#retries.get(id)?.waitedMs ?? 0;
  }

  /** False if the lane was lost, or must be read again. Throws if the delivery should be tried again. */
  async #deliver(lane: Lane, adapter: Adapter, item: QueueItem<Delivery>, isOutdated: Outdated): Promise<boolean> {
    const { store, directory, channels, failures, secrets } = this.services;
    const delivery = item.body;
    const done: Change = { dequeue: [{ lane: item.lane, id: item.id }] };
    let fault: DivertCause | undefined = dockFault(directory, channels, delivery);
    const isShowable = mayBeSent(adapter, delivery.to);
    try {
      if (!fault && isShowable && !(await this.#send(lane, adapter, item, done, isOutdated))) return false;
    } catch (error) {
      if (isPassing(error) && this.#waitedMs(item.id) < GIVE_UP_AFTER_MS) throw error;
      fault = { platformSaid: secrets.redact(messageOf(error)) };
      if (!delivery.to.isConfidential) done.records = failures.record("send", describeAddress(delivery.to), error);
    }
    for (const record of progressRemovals(store, item.id)) (done.records ??= []).push(record);
    if (fault && delivery.fallback) {
      done.enqueue = [following(item, diverted(delivery, fault))];
      if (delivery.replaces) done.enqueue.push(removal({ ...delivery, messageId: delivery.replaces }));
      lane.nudge();
    } else if (delivery.to.isConfidential && (fault || !isShowable)) {
      const next = await outOfTheRoom(this.services, delivery);
      done.enqueue = [following(item, next)];
      if (!next.body.filesOf) done.transcripts = fileErasures(delivery);
      lane.nudge();
    } else {
      if (delivery.filesOf) done.transcripts = fileErasures(delivery);
      if (delivery.askedAt) done.enqueue = [following(item, await noteToRoom(this.services, delivery.askedAt, !fault))];
    }
    if (done.enqueue || done.records) return this.#withdrawn.commitUnlessAny(lane, [item], done);
    return (await lane.commit(done)) === "committed";
  }

  async #send(
    lane: Lane,
    adapter: Adapter,
    item: QueueItem<Delivery>,
    done: Change,
    isOutdated: Outdated,
  ): Promise<boolean> {
    const { failures } = this.services;
    const { pieces, refusals } = await this.#prepared.of(adapter, item);
    // The reply may have been taken back while it waited to be laid out.
    if (isOutdated(item)) lane.nudge();
    if (isOutdated(item) || lane.isLost) return false;
    for (let index = this.#sentChunks.get(item.id) ?? item.body.sent ?? 0; index < pieces.length; index++) {
      await pieces[index]!(`${item.id}-${index}`);
      for (const cause of refusals.splice(0))
        (done.records ??= []).push(...failures.record("send", describeAddress(item.body.to), cause));
      const progress = index + 1 < pieces.length && { records: [this.#sentChunks.set(item.id, index + 1)] };
      if (progress && !(await this.#withdrawn.commitUnlessAny(lane, [item], progress))) return false;
    }
    return true;
  }

  /** Stores the reply as the host's hooks leave it. If one fails, nothing that it should have seen is sent. */
  async #passHooks(lane: Lane, item: QueueItem<Delivery>): Promise<void> {
    const { replyHooks, failures, languages } = this.services;
    const change: Change = {};
    let body: Delivery;
    try {
      body = await replyHooks.apply(item);
    } catch (error) {
      if (error instanceof HawserError && error.code === "store-failed") throw error;
      const { to, botId, fallback, replaces } = item.body;
      const apology = await languages.at(to).say(words("hookFailed"));
      body = { to, botId, fallback, replaces, hasPassedHooks: true, ...notice(apology) };
      change.records = failures.record("send", describeAddress(to), error);
    }
    if (body.filesOf !== item.body.filesOf) change.transcripts = fileErasures(item.body);
    await this.#withdrawn.commitUnlessAny(lane, [item], { ...change, enqueue: [{ ...item, body }] });
    // The hooks may have stored files.
    if (this.#withdrawn.has(item)) await this.#withdrawn.clearAway(lane, { ...item, body });
    lane.nudge();
  }

  /** Other replies wait for their bot to come back. */
  async #divertDocked(lane: Lane, items: readonly QueueItem<Delivery>[]): Promise<void> {
    // Another gateway may have sent the abandoned reply by now, and would send these too.
    const abandoned = this.#abandonedDocks.firstIn(lane.name);
    const isBotGone = this.#hasFailed(lane.name) || items.some(({ id }) => id === abandoned);
    const docked = isBotGone ? items.filter(({ body }) => body.fallback) : [];
    if (docked.length === 0) return;
    await this.#withdrawn.commitUnlessAny(lane, docked, {
      enqueue: docked.map((item) => following(item, diverted(item.body, "notConnected"))),
      dequeue: docked.map(({ id }) => ({ lane: lane.name, id })),
      records: docked.flatMap(({ id }) => progressRemovals(this.services.store, id)),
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
