import type { Bot, Context, NextFunction } from "grammy";
import { type ChannelHost, type ChannelOptions, HawserError, type Receipt } from "../../src/channel/index.ts";
import { Handback } from "../shared/handback.ts";
import { TelegramAdapter } from "./adapter.ts";
import { HostPolling } from "./host-polling.ts";
import { handOver, moveIn } from "./incoming.ts";
import { askForPresses, isOurPress } from "./presses.ts";
import { inTime, isBadToken, reasonOf, toLoginError } from "./requests.ts";

export interface MountOptions<C extends Context = Context> extends ChannelOptions {
  /** Return `false` to leave an update to the host's later handlers. */
  when?: (ctx: C) => boolean | Promise<boolean>;
}

/** One middleware on a bot that the host starts and stops. */
export class MountedBot<C extends Context> extends TelegramAdapter {
  protected readonly sharesMenus = true;
  readonly #bot: Bot<C>;
  readonly #when: MountOptions<C>["when"];
  readonly #handback = new Handback();

  constructor(bot: Bot<C>, { when, ...options }: MountOptions<C>) {
    super(bot.token, options);
    this.#bot = bot;
    this.#when = when;
  }

  async listen(host: ChannelHost): Promise<void> {
    const bot = this.#bot;
    const polling = new HostPolling(host);
    try {
      bot.use((ctx, next) => this.#handle(ctx, next, host, polling));
    } catch {
      throw new HawserError("channel-failed", "grammY takes no handlers once it polls: connect before bot.start().");
    }
    polling.watch(bot);
    bot.api.config.use(askForPresses);
    this.connection = { api: bot.api, host };
    try {
      // Not bot.init(), which would wait out an outage.
      this.me = bot.isInited() ? bot.botInfo : await inTime((limit) => bot.api.getMe(limit));
    } catch (error) {
      if (isBadToken(error)) {
        this.#handback.now();
        throw toLoginError(error);
      }
      host.log.warn(`Telegram will be answered once the bot gets through to it. ${reasonOf(error)}`);
    }
  }

  close(): void {
    this.#handback.soon(this.connection?.host.clock);
  }

  async #handle(ctx: C, next: NextFunction, host: ChannelHost, polling: HostPolling): Promise<void> {
    const { update, me } = ctx;
    // A chat's sessions follow it even if the filter lets only text through.
    const isOurs = !this.#handback.isDone && (!this.#when || moveIn(update) || (await this.#when(ctx)));
    if (isOurs) this.me = me;
    const store = async (): Promise<Receipt> => (isOurs ? handOver(update, this.#bot.api, me, host) : "ignored");
    const receipt = await polling.confirmAfter(update, store);
    // A press has had its answer, and Telegram would refuse a second one from the host.
    if (receipt === "ignored" && !(isOurs && isOurPress(update))) await next();
  }
}
