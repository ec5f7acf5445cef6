import { setTimeout as sleep } from "node:timers/promises";
import { Cancellation } from "../base/cancellation.ts";
import { textIn, textPart } from "../base/parts.ts";
import type { Adapter } from "../channel/adapter.ts";
import { channelName } from "../commands/channel-name.ts";
import { askerOf } from "../inbox/backlogs.ts";
import { Slots } from "../inbox/slots.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import type { Delivery } from "./delivery.ts";
import { words } from "./messages/index.ts";
import { type Piece, Pieces } from "./pieces.ts";

const LONG_REPLY = 8000;

export interface PreparedReply {
  id: string;
  adapter: Adapter;
  pieces: Piece[];
  /** Why files did not arrive, although the rest did. */
  refusals: unknown[];
}

/** Laying out a long reply holds up every chat. So it is done once for all tries, and for one reply at a time. */
export class PreparedReplies {
  readonly #byLane = new Map<string, PreparedReply>();
  readonly #oneAtATime = new Slots(1);
  #restUntil = 0;

  constructor(private readonly services: Needs<"store" | "clock" | "directory" | "secrets" | "languages">) {}

  async of(adapter: Adapter, { lane, id, body }: QueueItem<Delivery>): Promise<PreparedReply> {
    const known = this.#byLane.get(lane);
    if (known?.id === id && known.adapter === adapter) return known;

    const reply: PreparedReply = { id, adapter, pieces: [], refusals: [] };
    const delivery = body.divertedFrom ? await this.#withNote(body) : body;
    const pieces = new Pieces(this.services, adapter, delivery, (cause) => reply.refusals.push(cause));
    if (textIn(body.parts).length <= LONG_REPLY) {
      reply.pieces = pieces.list();
      return reply;
    }
    await this.#inTurn(askerOf(body), () => (reply.pieces = pieces.list()));
    this.#byLane.set(lane, reply);
    return reply;
  }

  forget(lane: string): void {
    this.#byLane.delete(lane);
  }

  async #withNote(delivery: Delivery): Promise<Delivery> {
    const { channel, cause } = delivery.divertedFrom!;
    const note = words("diverted", {
      channel: channelName(channel),
      cause: typeof cause === "string" ? words(cause) : cause.platformSaid.replace(/\.$/, ""),
    });
    const text = await this.services.languages.at(delivery.to).say(note);
    return { ...delivery, parts: [textPart(`${text}\n`), ...delivery.parts] };
  }

  /** Leaves other work as much time as the last `work` took. The host's clock cannot measure that. */
  #inTurn(sender: string, work: () => void): Promise<void> {
    return this.#oneAtATime.hold(sender, new Cancellation(), async () => {
      await sleep(Math.max(0, this.#restUntil - performance.now()));
      const began = performance.now();
      work();
      this.#restUntil = 2 * performance.now() - began;
    });
  }
}
