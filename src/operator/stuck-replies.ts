import { MINUTE } from "../base/clock.ts";
import { plural } from "../base/text.ts";
import { asDeliveries, OUTBOX_PREFIX } from "../delivery/delivery.ts";
import { retriesIn } from "../delivery/progress.ts";
import { describeAddress } from "../delivery/routes.ts";
import type { Needs } from "../services.ts";

const STUCK_MINUTES = 5;

/** A fault, in words, if a connected bot cannot get its replies out. Nothing else shows it until they are given up. */
export async function stuckReplies({ store, channels }: Needs<"store" | "channels">): Promise<string[]> {
  const retries = retriesIn(store);
  if (retries.all.size === 0) return [];
  const causes: string[] = [];
  for (const lane of await store.lanes()) {
    const [first] = lane.startsWith(OUTBOX_PREFIX) ? asDeliveries(await store.queue(lane)) : [];
    const failing = first && channels.ready(first.body.to, first.body.botId) && retries.get(first.id);
    if (failing && failing.waitedMs > STUCK_MINUTES * MINUTE)
      causes.push(`${describeAddress(first.body.to)}: ${failing.reason}`);
  }
  if (causes.length === 0) return [];
  const chats = plural(causes.length, "chat");
  return [`Replies to ${chats} are held up for over ${STUCK_MINUTES} minutes, and are still tried. ${causes[0]}`];
}
