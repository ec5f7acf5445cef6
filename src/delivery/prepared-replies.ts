import { setTimeout as sleep } from "node:timers/promises";
import { Cancellation } from "../base/cancellation.ts";
import { textIn } from "../base/parts.ts";
import type { Adapter } from "../channel/adapter.ts";
import { askerOf } from "../inbox/backlogs.ts";
import { Slots } from "../inbox/slots.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import type { Delivery } from "./delivery.ts";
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

  constructor(private readonly services: Needs<"store" | "secrets" | "languages">) {}

  async of(adapter: Adapter, { lane, id, body }: QueueItem<Delivery>): Promise<PreparedReply> {
    const known = this.#byLane.get(lane);
    if (known?.id === id && known.adapter === adapter) return known;

    const reply: PreparedReply = { id, adapter, pieces: [], refusals: [] };
    const pieces = new Pieces(this.services, adapter, body, (cause) => reply.refusals.push(cause));
    if (textIn(body.parts).length <= LONG_REPLY) reply.pieces = pieces.list();
    else await this.#inTurn(askerOf(body), () => (reply.pieces = pieces.list()));
    this.#byLane.set(lane, reply);
    return reply;
  }

  forget(lane: string): void {
    this.#byLane.delete(lane);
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
