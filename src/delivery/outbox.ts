import type { Directory } from "../identity/directory.ts";
import { backoffMs, type Clock, pause } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Logger, Secrets } from "../base/log.ts";
import type { Adapter } from "../channel/adapter.ts";
import { SendError } from "../channel/send-error.ts";
import { layOut } from "../markup/lay-out.ts";
import type { Lane, LaneWorker } from "../store/lanes.ts";
import type { Change, QueueItem } from "../store/port.ts";
import type { Channels } from "./channels.ts";
import { botOfLane, type Delivery, diverted, OUTBOX_PREFIX, removal } from "./delivery.ts";
import type { Failures } from "./failures.ts";
import { isPassing, showChunk, withdraw } from "./show.ts";
import { describeAddress, dockFault } from "./routes.ts";

interface OutboxServices {
  channels: Channels;
  directory: Directory;
  failures: Failures;
  clock: Clock;
  log: Logger;
  secrets: Secrets;
  /** Aborts when the gateway begins to close. */
  closing: AbortSignal;
}

// At a minute apart, about a day.
const MAX_TRIES = 1500;

/** Sends each chat's replies in order. It is the only layer that retries. */
export class Outbox implements LaneWorker {
  constructor(private readonly services: OutboxServices) {}

  serves(lane: string): boolean {
    if (!lane.startsWith(OUTBOX_PREFIX)) return false;
    return this.#adapterOf(lane) !== undefined || this.#hasFailed(lane);
  }

  async work(lane: Lane): Promise<void> {
    const { clock, log, closing } = this.services;
    for (let tries = 1; !lane.isLost; tries++) {
      const items = await lane.items<Delivery>();
      const adapter = this.#adapterOf(lane.name);
      if (!adapter) return this.#divertDocked(lane, items);
      try {
        for (const item of items) {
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

  /** False if the lane was lost. Throws if the delivery should be tried again. */
  async #deliver(lane: Lane, adapter: Adapter, item: QueueItem<Delivery>, isLastTry: boolean): Promise<boolean> {
    const { directory, channels, failures, secrets } = this.services;
    const delivery = item.body;
    const done: Change = { dequeue: [{ lane: item.lane, id: item.id }] };
    let fault = dockFault(directory, channels, delivery);
    try {
      if (!fault && !(await this.#send(lane, adapter, item))) return false;
    } catch (error) {
      if (isPassing(error) && !isLastTry) throw error;
      fault = secrets.redact(messageOf(error));
      done.records = failures.record("delivery", describeAddress(delivery.to), fault);
    }
    if (fault && delivery.fallback) {
      done.enqueue = [diverted(delivery, delivery, fault)];
      if (delivery.replaces) done.enqueue.push(removal({ ...delivery, messageId: delivery.replaces }));
      lane.nudge();
    }
    return (await lane.commit(done)) === "committed";
  }

  async #send(lane: Lane, adapter: Adapter, item: QueueItem<Delivery>): Promise<boolean> {
    const { to, fileName, literal = false, sent = 0, replaces } = item.body;
    const text = this.services.secrets.redact(item.body.text);
    if (lane.isLost) return false;
    if (fileName && adapter.sendFile) {
      await adapter.sendFile(to, { name: fileName, text, nonce: item.id });
      return true;
    }
    const chunks = layOut(text, adapter.format, literal);
    if (chunks.length === 0 && replaces) await withdraw(adapter, to, replaces, item.id);
    for (let index = sent; index < chunks.length; index++) {
      const nonce = `${item.id}-${index}`;
      const preview = index === 0 ? replaces : undefined;
      try {
        await showChunk(adapter, to, chunks[index]!, nonce, preview);
      } catch (error) {
        if (!preview || isPassing(error)) throw error;
        // The preview was deleted or can no longer be edited.
        await showChunk(adapter, to, chunks[index]!, nonce);
      }
      const progress = index + 1 < chunks.length && { enqueue: [{ ...item, body: { ...item.body, sent: index + 1 } }] };
      if (progress && (await lane.commit(progress)) !== "committed") return false;
    }
    return true;
  }

  /** Other replies wait for their bot to come back. */
  async #divertDocked(lane: Lane, items: readonly QueueItem<Delivery>[]): Promise<void> {
    const docked = this.#hasFailed(lane.name) ? items.filter(({ body }) => body.fallback) : [];
    if (docked.length === 0) return;
    await lane.commit({
      enqueue: docked.map(({ body }) => diverted(body, body, "it is not connected")),
      dequeue: docked.map(({ id }) => ({ lane: lane.name, id })),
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
