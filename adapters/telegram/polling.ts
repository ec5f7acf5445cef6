import type { Api } from "grammy";
import type { Update, UserFromGetMe } from "grammy/types";
import { type ChannelHost, pause } from "../../src/channel/index.ts";
import { handOver, moveIn, WANTED_UPDATES } from "./incoming.ts";
import { type ApiSignal, inTime, refusalIn, retryAfterMs, toChannelError } from "./requests.ts";

export const POLL_SECONDS = 30;

/** Asking with a higher offset makes Telegram forget a batch, so the offset moves only once all of it is stored. */
export async function poll(api: Api, me: UserFromGetMe, host: ChannelHost, signal: AbortSignal): Promise<void> {
  let offset: number | undefined;
  while (!signal.aborted) {
    let updates: Update[];
    try {
      const query = { offset, timeout: POLL_SECONDS, allowed_updates: WANTED_UPDATES };
      updates = await api.getUpdates(query, signal as ApiSignal);
    } catch (error) {
      if (!signal.aborted) await recover(error, api, host, signal);
      continue;
    }
    await store(updates, me, host);
    // No offset is kept past an empty batch: after a quiet week Telegram numbers updates afresh.
    const last = updates.at(-1);
    offset = last && last.update_id + 1;
  }
}

/** Hands the batch over without waiting in between, so that it shares one sync of the disk. */
async function store(updates: readonly Update[], me: UserFromGetMe, host: ChannelHost): Promise<void> {
  const storing: Promise<unknown>[] = [];
  for (const update of updates) {
    // Messages before a chat's move belong under its old id, and those after it need the move done.
    const isMove = moveIn(update);
    if (isMove) await Promise.all(storing);
    storing.push(handOver(update, me, host));
    if (isMove) await Promise.all(storing);
  }
  await Promise.all(storing);
}

/** Returns if polling can go on at once. The gateway starts it again after any error but a `HawserError`. */
async function recover(error: unknown, api: Api, host: ChannelHost, signal: AbortSignal): Promise<void> {
  const wait = retryAfterMs(error);
  if (wait) return pause(host.clock, wait, signal);

  const refusal = refusalIn(error);
  if (refusal?.error_code !== 409) throw toChannelError(error);
  if (!/webhook is active/i.test(refusal.description)) {
    throw new Error("Another program is polling this Telegram bot (409). Stop it, or give each a bot of its own.");
  }
  host.log.warn("Removing this Telegram bot's webhook in order to poll. To keep one, set channels.telegram.webhook.");
  await inTime((limit) => api.deleteWebhook({}, limit));
}
