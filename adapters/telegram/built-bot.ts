import type { Agent } from "node:http";
import { type ChannelHost, HawserError, notInstalled, type TelegramConfig } from "../../src/channel/index.ts";
import { UPLOAD_TIME_LIMIT_MS } from "../shared/uploads.ts";
import { TelegramAdapter } from "./adapter.ts";
import { POLL_SECONDS, Poller } from "./polling.ts";
import { inTime, toLoginError } from "./requests.ts";

export interface BuiltBotSettings extends TelegramConfig {
  /** Makes the connections to the Bot API, as through a proxy. */
  httpAgent?: Agent;
}

/** A bot that the gateway runs by itself, from a token. */
export class BuiltBot extends TelegramAdapter {
  protected readonly sharesMenus = false;
  readonly platformKeepsMessages = true;
  readonly #settings: Pick<BuiltBotSettings, "botToken" | "apiRoot" | "webhook" | "enabled" | "httpAgent">;
  #stopWebhook: (() => Promise<void>) | undefined;

  constructor({ botToken, apiRoot, webhook, enabled, httpAgent, ...options }: BuiltBotSettings) {
    botToken = botToken?.trim();
    super(botToken, options);
    this.secrets.push(webhook?.secret);
    this.#settings = { botToken, apiRoot: apiRoot?.replace(/\/+$/, ""), webhook, enabled, httpAgent };
  }

  async listen(host: ChannelHost): Promise<void> {
    const { botToken, apiRoot, webhook, enabled, httpAgent } = this.#settings;
    if (enabled === false) throw new HawserError("bad-config", "This Telegram bot is set to enabled: false.");
    if (!botToken) throw new HawserError("bad-config", "Telegram needs a botToken. Get one from @BotFather.");

    const { Api } = await import("grammy").catch(notInstalled("grammy"));
    const baseFetchConfig = httpAgent && { agent: httpAgent };
    const api = new Api(botToken, { apiRoot, baseFetchConfig, timeoutSeconds: POLL_SECONDS * 2 });
    this.connection = { api, host };
    this.uploader = new Api(botToken, { ...api.options, timeoutSeconds: UPLOAD_TIME_LIMIT_MS / 1000 });
    const me = (this.me = await inTime((limit) => api.getMe(limit)).catch((error: unknown) => {
      throw toLoginError(error);
    }));

    if (webhook) {
      const { serveWebhook } = await import("./webhook.ts");
      this.#stopWebhook = await serveWebhook(webhook, api, me, host);
    } else {
      const poller = new Poller(api, me, host);
      host.exclusively((signal) => poller.run(signal));
    }
  }

  async close(): Promise<void> {
    await this.#stopWebhook?.();
  }
}
