import { LRUCache } from "lru-cache";
import { MINUTE } from "../base/clock.ts";
import type { Receipt } from "../channel/adapter.ts";
import type { Envelope } from "../channel/envelope.ts";
import { contentOf } from "../commands/answer.ts";
import { accountOf } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import { outboxItem, outboxLane } from "../delivery/delivery.ts";
import { originRoute } from "../delivery/routes.ts";
import type { Needs } from "../services.ts";
import type { Change } from "../store/port.ts";
import type { Refusal } from "./admission.ts";
import { type Backlogs, MAX_BACKLOG } from "./backlogs.ts";

// Past these a chat is being flooded, and more refusals would only flood it back.
const MAX_WAITING_REFUSALS = 200;
const MAX_ROOM_REFUSALS_A_MINUTE = 10;

/** Tells senders why their message was not taken. */
export class Refusals {
  readonly #inRooms = new LRUCache<string, { since: number; count: number }>({ max: 1000 });

  constructor(
    private readonly services: Needs<"clock" | "lanes" | "languages">,
    private readonly backlogs: Backlogs,
  ) {}

  async send({ adapter }: Connection, envelope: Envelope, once: Change["once"], refusal: Refusal): Promise<Receipt> {
    const sender = accountOf(envelope.origin);
    const route = originRoute(envelope, adapter.botId, { isPrivate: true });
    if (envelope.origin.chatType !== "direct" && this.#isFlooding(`${outboxLane(route)} ${sender}`)) return "ignored";
    const item = outboxItem(route, await contentOf(refusal.text, this.services.languages.ofSender(envelope), adapter));
    void this.backlogs.recount(sender).catch(() => {});
    if (this.backlogs.sizeOf(sender) > 1.5 * MAX_BACKLOG) return "ignored";
    this.backlogs.add(sender, item);
    const outcome = await this.services.lanes.commit({
      once,
      atMost: [{ lane: item.lane, items: MAX_WAITING_REFUSALS }],
      enqueue: [item],
      records: refusal.records,
    });
    return outcome === "committed" ? "refused" : outcome === "duplicate" ? "duplicate" : "ignored";
  }

  #isFlooding(memberOfRoom: string): boolean {
    const now = this.services.clock.now();
    const known = this.#inRooms.get(memberOfRoom);
    const recent = known && Math.abs(now - known.since) < MINUTE ? known : { since: now, count: 0 };
    this.#inRooms.set(memberOfRoom, recent);
    return ++recent.count > MAX_ROOM_REFUSALS_A_MINUTE;
  }
}
