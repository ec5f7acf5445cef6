import type { Bot, Context } from "grammy";
import type { Update } from "grammy/types";
import { backoffMs, type ChannelHost, messageOf, pause, type Receipt, within } from "../../src/channel/index.ts";
import { HANDBACK_MS } from "../shared/handback.ts";
import { toFault } from "./requests.ts";

// A slow handler of the host's must not hold up the runner's next poll for longer than this.
const EARLIER_HANDLERS_MS = 1000;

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
      const offset = await this.#safeOffset((payload as { offset?: number }).offset, signal as AbortSignal | undefined);
      const answer = await call(method, { ...payload, offset }, signal).catch((error: unknown) => {
        if (!signal?.aborted) this.host.report("receiving", toFault(error));
        throw error;
      });
      // Unstored updates are in this answer again, unless it is only that of `bot.stop()`.
      if (answer.ok && signal) {
        this.#unstoredIds.clear();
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
    await within(clock, EARLIER_HANDLERS_MS, Promise.all(approaching), () => this.#approaching.clear());
    await Promise.allSettled(this.#storing);
    if (this.#unstoredIds.size === 0) return offset;
    // The gateway has closed. Telegram would return the same updates at once, before the host can take them.
    if (signal) await pause(clock, HANDBACK_MS, signal);
    return Math.min(...this.#unstoredIds);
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
