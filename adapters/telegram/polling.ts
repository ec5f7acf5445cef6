import type { Api } from "grammy";
import type { Update, UserFromGetMe } from "grammy/types";
import { type ChannelHost, pause } from "../../src/channel/index.ts";
import { handOver, moveIn, WANTED_UPDATES } from "./incoming.ts";
import { checkPresses } from "./presses.ts";
import { type ApiSignal, inTime, refusalIn, retryAfterMs, toFault } from "./requests.ts";
import { groupParts } from "./split-messages.ts";

export const POLL_SECONDS = 30;
// A proxy may answer at once with nothing, where Telegram would wait.
const SHORTEST_IDLE_POLL_MS = 1000;

/** Fetches a bot's updates by long polling. */
export class Poller {
  #hasFailed = false;

  constructor(
    private readonly api: Api,
    private readonly me: UserFromGetMe,
    private readonly host: ChannelHost,
  ) {}

  /** Asking with a higher offset makes Telegram forget a batch, so the offset moves only once all of it is stored. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.host;
    let offset: number | undefined;
    while (!signal.aborted) {
      const [asked, askedAt] = [offset, clock.now()];
      offset = await this.#poll(offset, signal);
      const isIdle = offset === undefined || offset === asked;
      if (isIdle && clock.now() - askedAt < SHORTEST_IDLE_POLL_MS) await pause(clock, SHORTEST_IDLE_POLL_MS, signal);
    }
  }

  /** Returns the next offset. */
  async #poll(offset: number | undefined, signal: AbortSignal): Promise<number | undefined> {
    const { api, me, host } = this;
    // After a failure the poll does not wait for news, so that the bot shows at once that it works again.
    const query = { offset, timeout: this.#hasFailed ? 0 : POLL_SECONDS, allowed_updates: WANTED_UPDATES };
    this.#hasFailed = true;
    let updates: Update[];
    try {
      updates = await api.getUpdates(query, signal as ApiSignal);
    } catch (error) {
      if (!signal.aborted) await recover(error, api, host, signal);
      return offset;
    }
    await store(updates, api, me, host);
    this.#hasFailed = false;
    host.report("receiving");
    // No offset is kept past an empty batch: after a quiet week Telegram numbers updates afresh.
    const last = updates.at(-1);
    return last && last.update_id + 1;
  }
}

/** Hands the batch over without waiting in between, so that it shares one sync of the disk. */
async function store(updates: readonly Update[], api: Api, me: UserFromGetMe, host: ChannelHost): Promise<void> {
  groupParts(updates);
  await checkPresses(updates, api, host);
  const storing: Promise<unknown>[] = [];
  for (const update of updates) {
    // Messages before a chat's move belong under its old id, and those after it need the move done.
    const isMove = moveIn(update);
    if (isMove) await Promise.all(storing);
    storing.push(handOver(update, api, me, host));
    if (isMove) await Promise.all(storing);
  }
  await Promise.all(storing);
}

/** Returns if polling can go on. If it throws, the gateway starts polling again after a pause. */
async function recover(error: unknown, api: Api, host: ChannelHost, signal: AbortSignal): Promise<void> {
  const wait = retryAfterMs(error);
  if (wait) {
    host.report("receiving", toFault(error));
    return pause(host.clock, wait, signal);
  }

  const refusal = refusalIn(error);
  if (refusal?.error_code !== 409) throw toFault(error);
  if (!/webhook is active/i.test(refusal.description)) {
    throw new Error("Another program is polling this Telegram bot (409). Stop it, or give each a bot of its own.");
  }
  host.log.warn("Removing this Telegram bot's webhook in order to poll. To keep one, set channels.telegram.webhook.");
  await inTime((limit) => api.deleteWebhook({}, limit));
}
