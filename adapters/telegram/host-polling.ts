import type { Bot, Context } from "grammy";
import type { Update } from "grammy/types";
import { backoffMs, type ChannelHost, messageOf, pause, type Receipt, within } from "../../src/channel/index.ts";
import { HANDBACK_MS } from "../shared/handback.ts";
import { toFault } from "./requests.ts";
import { groupParts } from "./split-messages.ts";

// While an update is unconfirmed, Telegram answers each poll at once. This is the pause between such polls.
const POLL_PAUSE_MS = 500;
// A handler may itself be waiting for `bot.stop()`, so that cannot wait for handlers without end.
const STOP_PATIENCE_MS = 10_000;
const MOST_UPDATES_IN_A_POLL = 100;

/**
 * Keeps a host's polling from confirming an update that is not stored yet. A poll with a higher offset confirms it,
 * and both `bot.stop()` and `@grammyjs/runner` make that poll while handlers are still running.
 */
export class HostPolling {
  /** By update id: the updates that the host's earlier handlers have, each with the way to say that they are done. */
  readonly #approaching = new Map<number, { passed: Promise<void>; pass: () => void }>();
  readonly #storing = new Set<Promise<unknown>>();
  /** Any other update came by webhook. */
  readonly #polled = new WeakSet<Update>();
  readonly #unstoredIds = new Set<number>();
  /** The latest poll's signal, which aborts when the host stops. */
  #polling: AbortSignal | undefined;

  constructor(private readonly host: ChannelHost) {}

  watch<C extends Context>(bot: Bot<C>): void {
    const handleUpdate = bot.handleUpdate.bind(bot);
    bot.handleUpdate = (update, ...rest) => {
      if (this.#polled.has(update)) this.#approach(update.update_id);
      return handleUpdate(update, ...rest).finally(() => this.#pass(update.update_id));
    };
    bot.api.config.use(async (call, method, payload, signal) => {
      if (method !== "getUpdates") return call(method, payload, signal);
      const asked = payload as { offset?: number; limit?: number };
      const offset = await this.#safeOffset(asked.offset, signal as AbortSignal | undefined);
      // The host has had the updates before its own offset. Only unstored ones must go through its handlers again.
      const repeats = offset !== asked.offset && this.#unstoredIds.size === 0;
      const limit = repeats ? MOST_UPDATES_IN_A_POLL : asked.limit;
      const answer = await call(method, { ...payload, offset, limit }, signal).catch((error: unknown) => {
        if (!signal?.aborted) this.host.report("receiving", toFault(error));
        throw error;
      });
      // Unstored updates are in this answer again, unless it is only that of `bot.stop()`.
      if (answer.ok && signal) {
        this.#unstoredIds.clear();
        groupParts(answer.result as Update[]);
        if (repeats) Object.assign(answer, { result: this.#newAmong(answer.result as Update[], asked) });
        for (const update of answer.result as Update[]) this.#polled.add(update);
      }
      this.host.report("receiving", answer.ok ? undefined : toFault(Object.assign(new Error(), answer)));
      return answer;
    });
  }

  /** Under a webhook a failure is thrown, which makes Telegram post the update again. */
  async confirmAfter(update: Update, store: () => Promise<Receipt>): Promise<Receipt | "unstored"> {
    const storing = this.#polled.has(update) ? this.#keepTrying(update.update_id, store) : store();
    this.#storing.add(storing);
    this.#pass(update.update_id);
    return storing.finally(() => this.#storing.delete(storing));
  }

  async #keepTrying(id: number, store: () => Promise<Receipt>): Promise<Receipt | "unstored"> {
    const { clock, log, signal } = this.host;
    for (let failures = 1; ; failures++) {
      try {
        return await store();
      } catch (error) {
        if (signal.aborted || this.#polling?.aborted) break;
        log.error(`A Telegram update could not be stored and will be tried again: ${messageOf(error)}`);
        await pause(clock, backoffMs(failures), this.#polling);
      }
    }
    this.#unstoredIds.add(id);
    return "unstored";
  }

  async #safeOffset(offset: number | undefined, signal: AbortSignal | undefined): Promise<number | undefined> {
    const { clock } = this.host;
    this.#polling = signal ?? this.#polling;
    const approaching = [...this.#approaching.values()].map(({ passed }) => passed);
    if (signal) await within(clock, POLL_PAUSE_MS, Promise.all(approaching), () => {});
    else await within(clock, STOP_PATIENCE_MS, Promise.all(approaching), () => this.#approaching.clear());
    // An update may begin to be stored while the others are awaited.
    while (this.#storing.size > 0) await Promise.allSettled(this.#storing);
    const firstUnsafe = (): number => Math.min(...this.#unstoredIds, ...this.#approaching.keys());
    if (this.#unstoredIds.size === 0) return this.#approaching.size > 0 ? firstUnsafe() : offset;
    // The gateway has closed. Telegram would return the same updates at once, before the host can take them.
    if (signal) await pause(clock, HANDBACK_MS, signal);
    return firstUnsafe();
  }

  #newAmong(updates: Update[], { offset = 0, limit }: { offset?: number; limit?: number }): Update[] {
    const fresh = updates.filter(({ update_id }) => update_id >= offset);
    // No new update can be fetched past the oldest one, and a handler that never ends must not stop the bot.
    if (fresh.length === 0 && updates.length >= MOST_UPDATES_IN_A_POLL) this.#pass(updates[0]!.update_id);
    return fresh.slice(0, limit);
  }

  #approach(id: number): void {
    let pass!: () => void;
    const passed = new Promise<void>((resolve) => (pass = resolve));
    this.#approaching.set(id, { passed, pass });
  }

  #pass(id: number): void {
    this.#approaching.get(id)?.pass();
    this.#approaching.delete(id);
  }
}
