import { randomUUID } from "node:crypto";
import type { Bot } from "./bot.ts";

interface Lock {
  threadId: string;
  token: string;
  expiresAt: number;
}

/** Ends a conditional write that finds another value in the note. */
class NotDue extends Error {}

/** Where Chat SDK's own class keeps a thread's messages, and adapters look for them. */
const HISTORY_PREFIX = "msg-history:";

/** Anyone can write to a bot, so what is kept about someone who is not let in must expire. */
const STRANGER_STATE_MS = 24 * 60 * 60 * 1000;

/** Chat SDK's state store, on the bot's notes. It has no queues, which only the `Chat` class uses. */
export class SdkState {
  constructor(private readonly bot: Pick<Bot, "platform" | "host" | "recent" | "writes" | "routes">) {}

  async connect(): Promise<void> {}

  async disconnect(): Promise<void> {}

  async get(key: string): Promise<unknown> {
    return (await this.bot.host.notes.get(`value:${key}`)) ?? null;
  }

  set(key: string, value: unknown, ttlMs?: number): Promise<void> {
    const kept = this.bot.platform.isNeedlessState?.(value) ? undefined : value;
    const sender = ttlMs || kept === undefined ? undefined : this.bot.platform.senderOfState?.(key, kept);
    if (!sender) return this.#update(`value:${key}`, () => kept, ttlMs);
    const writing = this.#setAbout(sender, `value:${key}`, kept);
    void this.bot.writes.watch(writing);
    return writing;
  }

  /** The sender has been let in, so what was kept about them as a stranger no longer expires. */
  async keepForGood(sender: string): Promise<void> {
    const { notes } = this.bot.host;
    const keys = (await notes.get(`expiring:${sender}`)) as string[] | undefined;
    if (!keys) return;
    await Promise.all(keys.map((key) => notes.update(key, (value) => value)));
    await notes.update(`expiring:${sender}`, () => undefined);
  }

  delete(key: string): Promise<void> {
    return this.set(key, undefined);
  }

  setIfNotExists(key: string, value: unknown, ttlMs?: number): Promise<boolean> {
    return this.#setIf(`value:${key}`, (old) => old === undefined, value, ttlMs);
  }

  async getList(key: string): Promise<unknown[]> {
    const last = key.startsWith(HISTORY_PREFIX) && this.bot.recent.lastReceived.get(key.slice(HISTORY_PREFIX.length));
    return last ? [last.toJSON()] : (((await this.get(key)) as unknown[] | null) ?? []);
  }

  appendToList(key: string, value: unknown, options: { maxLength?: number; ttlMs?: number } = {}): Promise<void> {
    const append = (list: unknown = []): unknown[] => [...(list as unknown[]), value].slice(-(options.maxLength ?? 0));
    return this.#update(`value:${key}`, append, options.ttlMs);
  }

  subscribe(threadId: string, ttlMs?: number): Promise<void> {
    return this.#update(`subscribed:${threadId}`, () => true, ttlMs);
  }

  unsubscribe(threadId: string): Promise<void> {
    return this.#update(`subscribed:${threadId}`, () => undefined);
  }

  async isSubscribed(threadId: string): Promise<boolean> {
    return (await this.bot.host.notes.get(`subscribed:${threadId}`)) === true;
  }

  async acquireLock(threadId: string, ttlMs: number): Promise<Lock | null> {
    const lock = { threadId, token: randomUUID(), expiresAt: this.bot.host.clock.now() + ttlMs };
    return (await this.#setIf(`lock:${threadId}`, (holder) => !holder, lock.token, ttlMs)) ? lock : null;
  }

  extendLock({ threadId, token }: Lock, ttlMs: number): Promise<boolean> {
    return this.#setIf(`lock:${threadId}`, (holder) => holder === token, token, ttlMs);
  }

  async releaseLock({ threadId, token }: Lock): Promise<void> {
    await this.#setIf(`lock:${threadId}`, (holder) => holder === token, undefined);
  }

  forceReleaseLock(threadId: string): Promise<void> {
    return this.#update(`lock:${threadId}`, () => undefined);
  }

  async #setAbout(sender: string, key: string, value: unknown): Promise<void> {
    const { host, routes } = this.bot;
    if (await routes.isKnown(sender)) return host.notes.update(key, () => value);
    const withKey = (keys: unknown = []): string[] => [...new Set([...(keys as string[]), key])];
    await host.notes.update(`expiring:${sender}`, withKey, STRANGER_STATE_MS);
    await host.notes.update(key, () => value, STRANGER_STATE_MS);
  }

  /** Adapters pass over a write that fails, and would acknowledge the request that brought it. */
  #update(key: string, change: (old: unknown) => unknown, ttlMs?: number): Promise<void> {
    const writing = this.bot.host.notes.update(key, change, ttlMs);
    void this.bot.writes.watch(writing.catch((error) => error instanceof NotDue || Promise.reject(error)));
    return writing;
  }

  async #setIf(key: string, isDue: (old: unknown) => boolean, value: unknown, ttlMs?: number): Promise<boolean> {
    // Handing the old value back would give it a new lifetime.
    const change = (old: unknown): unknown => {
      if (isDue(old)) return value;
      throw new NotDue();
    };
    try {
      await this.#update(key, change, ttlMs);
      return true;
    } catch (error) {
      if (error instanceof NotDue) return false;
      throw error;
    }
  }
}
