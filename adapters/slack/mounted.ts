import type { App } from "@slack/bolt";
import { HawserError, messageOf } from "../../src/channel/index.ts";
import { Bot } from "./bot.ts";
import type { Connection } from "./connection.ts";
import type { SlackEvent, SlackMessage } from "./incoming.ts";
import { SLASH_COMMAND } from "./manifest.ts";

const NO_TOKEN = "The Bolt app has no `token`. Hawser serves one workspace for each app, so it needs that bot token.";

/** Listens on an app that the host starts and stops. Its global middleware runs first, and may keep an event. */
export function mounted(app: App, when: (event: SlackEvent) => boolean = () => true): Connection {
  const { token } = app.client;
  return {
    secrets: [token],
    async logIn(host) {
      if (!token) throw new HawserError("bad-config", NO_TOKEN);
      return Bot.logIn(token, app.webClientOptions, host);
    },

    receive(host, starting) {
      const started = starting.catch(() => undefined);
      // Bolt cannot remove a listener, so ours fall silent instead.
      const listening = (): Promise<Bot | undefined> | undefined => (host.signal.aborted ? undefined : started);

      app.event(/^(?:message|app_mention)$/, async ({ event }) => {
        const message = event as unknown as SlackMessage;
        const bot = await listening();
        if (!bot || !when(message)) return;
        try {
          await bot.onEvent(message);
        } catch (error) {
          // Bolt has acknowledged the event already, so Slack will not send it again.
          host.log.error(`A Slack message was not stored: ${messageOf(error)}`);
          await bot.apologise(message);
        }
      });
      app.event("channel_id_changed", async ({ event }) => (await listening())?.onEvent(event));
      app.command(SLASH_COMMAND, async ({ command, ack }) => {
        const bot = await listening();
        if (bot && when(command)) await bot.onCommand(command, () => ack());
      });
    },
  };
}
