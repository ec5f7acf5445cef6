import { setImmediate } from "node:timers/promises";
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

  constructor(private readonly services: Needs<"store" | "secrets" | "languages">) {}

  async of(adapter: Adapter, { lane, id, body }: QueueItem<Delivery>): Promise<PreparedReply> {
    const known = this.#byLane.get(lane);
    if (known?.id === id && known.adapter === adapter) return known;

    const reply: PreparedReply = { id, adapter, pieces: [], refusals: [] };
    const pieces = new Pieces(this.services, adapter, body, (cause) => reply.refusals.push(cause));
    if (textIn(body.parts).length <= LONG_REPLY) reply.pieces = pieces.list();
    else
      await this.#oneAtATime.hold(askerOf(body), new Cancellation(), async () => {
        await setImmediate();
        reply.pieces = pieces.list();
      });
    this.#byLane.set(lane, reply);
    return reply;
  }

  forget(lane: string): void {
    this.#byLane.delete(lane);
  }
}
