import type { Api } from "grammy";
import type { BotCommand, UserFromGetMe } from "grammy/types";
import {
  backoffMs,
  type ChannelHost,
  HawserError,
  importOptional,
  pause,
  type TelegramConfig,
} from "../../src/channel/index.ts";
import { TelegramAdapter } from "./adapter.ts";
import { poll, POLL_SECONDS } from "./polling.ts";
import { inTime, isPassing, toChannelError } from "./requests.ts";

const LOGIN_ATTEMPTS = 4;

/** A bot that the gateway runs by itself, from a token. */
export class BuiltBot extends TelegramAdapter {
  readonly #settings: Pick<TelegramConfig, "botToken" | "apiRoot" | "webhook" | "enabled">;
  #stopWebhook: (() => Promise<void>) | undefined;

  constructor({ botToken, apiRoot, webhook, enabled, ...options }: TelegramConfig) {
    botToken = botToken?.trim();
    super(botToken, options);
    this.secrets.push(webhook?.secret);
    this.#settings = { botToken, apiRoot: apiRoot?.replace(/\/+$/, ""), webhook, enabled };
  }

  async listen(host: ChannelHost): Promise<void> {
    const { botToken, apiRoot, webhook, enabled } = this.#settings;
    if (enabled === false) throw new HawserError("bad-config", "This Telegram bot is set to enabled: false.");
    if (!botToken) throw new HawserError("bad-config", "Telegram needs a botToken. Get one from @BotFather.");

    const { Api } = await importOptional("grammy", () => import("grammy"));
    const api = new Api(botToken, { apiRoot, timeoutSeconds: POLL_SECONDS * 2 });
    this.connection = { api, host };
    const me = (this.me = await logIn(api, host));

    if (webhook) {
      const { serveWebhook } = await import("./webhook.ts");
      this.#stopWebhook = await serveWebhook(webhook, api, me, host);
    } else {
      host.exclusively((signal) => poll(api, me, host, signal));
    }
  }

  async close(): Promise<void> {
    await this.#stopWebhook?.();
  }

  /** Nothing else handles commands here, so any other entry would only reach the agent. */
  protected menuWith(ours: BotCommand[]): BotCommand[] {
    return ours;
  }
}

async function logIn(api: Api, host: ChannelHost): Promise<UserFromGetMe> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await inTime((limit) => api.getMe(limit));
    } catch (error) {
      if (!isPassing(error) || attempt === LOGIN_ATTEMPTS || host.signal.aborted) throw toChannelError(error);
      await pause(host.clock, backoffMs(attempt), host.signal);
    }
  }
}
