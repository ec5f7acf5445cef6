import type { Bot, Context, NextFunction } from "grammy";
import type { BotCommand } from "grammy/types";
import {
  backoffMs,
  type ChannelHost,
  type ChannelOptions,
  HawserError,
  messageOf,
  pause,
} from "../../src/channel/index.ts";
import { TelegramAdapter } from "./adapter.ts";
import { handOver, moveIn } from "./incoming.ts";
import { inTime, isPassing, reasonOf, toChannelError } from "./requests.ts";

export interface MountOptions<C extends Context = Context> extends ChannelOptions {
  /** Return `false` to leave an update to the host's later handlers. */
  when?: (ctx: C) => boolean | Promise<boolean>;
}

/** One middleware on a bot that the host starts and stops. */
export class MountedBot<C extends Context> extends TelegramAdapter {
  readonly #bot: Bot<C>;
  readonly #when: MountOptions<C>["when"];
  #published: BotCommand[] = [];
  #closed = false;

  constructor(bot: Bot<C>, { when, ...options }: MountOptions<C>) {
    super(bot.token, options);
    this.#bot = bot;
    this.#when = when;
  }

  async listen(host: ChannelHost): Promise<void> {
    const bot = this.#bot;
    try {
      bot.use((ctx, next) => this.#handle(ctx, next, host));
    } catch {
      throw new HawserError("channel-failed", "grammY takes no handlers once it polls: connect before bot.start().");
    }
    this.connection = { api: bot.api, host };
    try {
      // Not bot.init(), which would wait out an outage.
      this.me = bot.isInited() ? bot.botInfo : await inTime((limit) => bot.api.getMe(limit));
    } catch (error) {
      if (!isPassing(error)) {
        this.close();
        throw toChannelError(error);
      }
      host.log.warn(`Telegram will be answered once the bot gets through to it. ${reasonOf(error)}`);
    }
  }

  close(): void {
    this.#closed = true;
  }

  /** The host's entries come first and keep their descriptions. */
  protected async menuWith(ours: BotCommand[]): Promise<BotCommand[]> {
    const current = await inTime((limit) => this.#bot.api.getMyCommands({}, limit));
    const mine = [...this.#published, ...ours];
    const hosts = current.filter(
      ({ command, description }) => !mine.some((own) => own.command === command && own.description === description),
    );
    this.#published = mine;
    return [...hosts, ...ours.filter((own) => !hosts.some(({ command }) => command === own.command))];
  }

  async #handle(ctx: C, next: NextFunction, host: ChannelHost): Promise<void> {
    const stopped = (): boolean => this.#closed || host.signal.aborted;
    // A chat's sessions follow it even if the filter lets only text through.
    if (stopped() || (this.#when && !moveIn(ctx.update) && !(await this.#when(ctx)))) return next();
    this.me = ctx.me;
    for (let failures = 1; !stopped(); failures++) {
      try {
        if ((await handOver(ctx.update, ctx.me, host)) !== "ignored") return;
        break;
      } catch (error) {
        // An error makes a webhook's update come again, but bot.start() would confirm it and it would be lost.
        if (!this.#bot.isRunning()) throw error;
        host.log.error(`A Telegram update could not be stored and will be tried again: ${messageOf(error)}`);
        await pause(host.clock, backoffMs(failures), host.signal);
      }
    }
    return next();
  }
}
