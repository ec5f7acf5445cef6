import { MINUTE } from "../base/clock.ts";
import type { Needs } from "../services.ts";
import { asDeliveries } from "./delivery.ts";

/**
 * Finds docked replies that wait for a bot which this gateway does not have, such as one taken out of the config. The bot
 * may be about to connect, or be another gateway's, so a reply is abandoned only once two looks have found it waiting.
 */
export class AbandonedDocks {
  /** By lane: the first docked reply that the last look found. */
  readonly #watched = new Map<string, string | undefined>();
  readonly #abandoned = new Map<string, string>();
  #isLookDue = false;

  constructor(private readonly services: Needs<"store" | "lanes" | "clock" | "closing">) {}

  /** The id of the abandoned reply in a lane that has no bot here. If one is found later, the lane is woken. */
  firstIn(lane: string): string | undefined {
    if (!this.#watched.has(lane)) this.#watch(lane);
    return this.#abandoned.get(lane);
  }

  forget(lane: string): void {
    this.#abandoned.delete(lane);
    this.#watched.delete(lane);
  }

  #watch(lane: string, firstDocked?: string): void {
    this.#watched.set(lane, firstDocked);
    if (this.#isLookDue) return;
    this.#isLookDue = true;
    this.services.clock.after(MINUTE, () => void this.#look(), true);
  }

  async #look(): Promise<void> {
    const { store, lanes, closing } = this.services;
    this.#isLookDue = false;
    for (const [lane, foundBefore] of Array.from(this.#watched)) {
      if (closing.aborted) return;
      // A failing store reports that itself.
      const items = await store.queue(lane).catch(() => undefined);
      const found = items && asDeliveries(items).find(({ body }) => body.fallback)?.id;
      this.forget(lane);
      if (found || !items) this.#watch(lane, found);
      if (!found || found !== foundBefore) continue;
      this.#abandoned.set(lane, found);
      lanes.wake(lane);
    }
  }
}
