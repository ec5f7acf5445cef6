import { type IIdentifyThrottler, SimpleIdentifyThrottler, type WebSocketOptions } from "discord.js";
import { type Clock, pause } from "../../src/channel/index.ts";

type Manager = Parameters<NonNullable<WebSocketOptions["buildIdentifyThrottler"]>>[0];

// This allows 720 logins a day.
const LOGIN_GAP_MS = 2 * 60_000;
const SPARE_LOGINS = 5;

/**
 * Spaces out a bot's logins, both the gateway's retries and those that discord.js makes by itself.
 * Discord resets the token of a bot that logs in more than 1,000 times in a day. Resuming a session does not count.
 */
export class LoginBudget {
  /** Each login moves this on by one gap. The next may be made once it is not too far ahead of the clock. */
  #spentUntil = 0;

  constructor(private readonly clock: Clock) {}

  async throttlerFor(manager: Manager): Promise<IIdentifyThrottler> {
    const { shards, session_start_limit: limit } = await manager.fetchGatewayInformation();
    const sdkThrottler = new SimpleIdentifyThrottler(limit.max_concurrency);
    return {
      waitForIdentify: async (shardId, signal) => {
        await this.spend(shards + SPARE_LOGINS, signal);
        await sdkThrottler.waitForIdentify(shardId, signal);
      },
    };
  }

  /** The first `atOnce` logins of a healthy bot do not wait. */
  async spend(atOnce: number, signal: AbortSignal): Promise<void> {
    const { clock } = this;
    const aheadMs = (): number => this.#spentUntil - clock.now() - (atOnce - 1) * LOGIN_GAP_MS;
    // A clock that has stepped back must not keep the bot away for the length of the step.
    this.#spentUntil = Math.min(this.#spentUntil, clock.now() + atOnce * LOGIN_GAP_MS);
    while (aheadMs() > 0) {
      await pause(clock, aheadMs(), signal);
      signal.throwIfAborted();
    }
    this.#spentUntil = Math.max(this.#spentUntil, clock.now()) + LOGIN_GAP_MS;
  }
}
