import type { Cancellation } from "../base/cancellation.ts";

/** Bounds the turns that run at once. Senders take turns, and none may hold more than its `share` of the slots. */
export class Slots {
  #free: number;
  readonly #held = new Map<string, number>();
  /** In the order in which senders are next served. */
  readonly #waiting = new Map<string, (() => void)[]>();

  constructor(
    private readonly limit: number,
    private readonly share = Math.ceil(limit / 4),
  ) {
    this.#free = limit;
  }

  get running(): number {
    return this.limit - this.#free;
  }

  hasRoomFor(sender: string): boolean {
    return this.#free > 0 && (this.#held.get(sender) ?? 0) < this.share;
  }

  /** Runs `work` in a slot. If none is free it calls `onWait` and waits, unless it is cancelled first. */
  async hold(
    sender: string,
    cancellation: Cancellation,
    work: () => Promise<void>,
    onWait?: () => void,
  ): Promise<void> {
    const granted = this.#acquire(sender);
    try {
      if (granted) {
        onWait?.();
        await cancellation.race(granted);
      }
      await work();
    } finally {
      if (granted) void granted.then(() => this.#release(sender));
      else this.#release(sender);
    }
  }

  /** Undefined if a slot was free. */
  #acquire(sender: string): Promise<void> | undefined {
    if (!this.#waiting.has(sender) && this.#take(sender)) return undefined;
    return new Promise((resolve) => {
      const queue = this.#waiting.get(sender) ?? [];
      queue.push(resolve);
      this.#waiting.set(sender, queue);
    });
  }

  #release(sender: string): void {
    const held = this.#held.get(sender)! - 1;
    if (held > 0) this.#held.set(sender, held);
    else this.#held.delete(sender);
    this.#free++;
    for (const [next, queue] of this.#waiting) {
      if (!this.#take(next)) continue;
      queue.shift()!();
      this.#waiting.delete(next);
      if (queue.length > 0) this.#waiting.set(next, queue);
      return;
    }
  }

  #take(sender: string): boolean {
    if (!this.hasRoomFor(sender)) return false;
    this.#free--;
    this.#held.set(sender, (this.#held.get(sender) ?? 0) + 1);
    return true;
  }
}
