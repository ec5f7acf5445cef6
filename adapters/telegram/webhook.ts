import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { createAdaptorServer } from "@hono/node-server";
import type { Api } from "grammy";
import type { Update, UserFromGetMe } from "grammy/types";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { type ChannelHost, HawserError, messageOf, pause, type TelegramConfig } from "../../src/channel/index.ts";
import { handOver, WANTED_UPDATES } from "./incoming.ts";
import { inTime, reasonOf, refusalIn, toFault, toLoginError } from "./requests.ts";

type Webhook = NonNullable<TelegramConfig["webhook"]>;

const LARGEST_BODY = 1024 * 1024;
const CHECK_EVERY_MS = 60_000;
const RECENT_ERROR_MS = 5 * 60_000;

/** Listens, then tells Telegram where to post. Resolves with a function that stops listening. */
export async function serveWebhook(
  { url, secret, port, host: address = "127.0.0.1" }: Webhook,
  api: Api,
  me: UserFromGetMe,
  host: ChannelHost,
): Promise<() => Promise<void>> {
  if (!/^[\w-]{1,256}$/.test(secret ?? "")) {
    throw new HawserError("bad-config", "Telegram's webhook.secret must be 1 to 256 letters, digits, - or _.");
  }
  const server = createAdaptorServer({
    fetch: receiver(secret, api, me, host).fetch,
    overrideGlobalObjects: false,
  }) as Server;
  await once(server.listen(port, address), "listening").catch((error) => {
    throw new HawserError("channel-failed", `Telegram's webhook cannot listen: ${messageOf(error)}`);
  });

  // The webhook stays set, so that Telegram holds updates until the next start.
  const stop = async (): Promise<void> => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  const register = (): Promise<true> =>
    inTime((limit) => api.setWebhook(url, { secret_token: secret, allowed_updates: WANTED_UPDATES }, limit));
  try {
    await register();
  } catch (error) {
    await stop();
    // Telegram also answers 400 when it cannot resolve the host just now, which is worth another try.
    const isBadUrl = refusalIn(error)?.error_code === 400 && /url|https|port/i.test(reasonOf(error));
    throw isBadUrl ? new HawserError("bad-config", reasonOf(error)) : toLoginError(error);
  }
  void keepChecking(api, url, register, host);
  return stop;
}

/** A webhook that is removed or cannot be reached looks, from here, just like one that nobody writes to. */
async function keepChecking(api: Api, url: string, register: () => Promise<unknown>, host: ChannelHost): Promise<void> {
  const findFault = async (): Promise<Error | undefined> => {
    const info = await inTime((limit) => api.getWebhookInfo(limit));
    if (!info.url) return register().then(() => undefined);
    if (info.url !== url) return new Error("Another program has taken this Telegram bot's webhook.");
    // Telegram goes on naming its last error long after it has passed.
    const isRecent = host.clock.now() - (info.last_error_date ?? 0) * 1000 < RECENT_ERROR_MS;
    if (!isRecent || info.pending_update_count === 0) return undefined;
    return new Error(`Telegram cannot post to the webhook: ${info.last_error_message}`);
  };
  for (;;) {
    await pause(host.clock, CHECK_EVERY_MS, host.signal);
    if (host.signal.aborted) return;
    host.report("receiving", await findFault().catch(toFault));
  }
}

/** Telegram posts an update again until it gets a 200. Any path is taken, since a proxy may rewrite it. */
function receiver(secret: string, api: Api, me: UserFromGetMe, host: ChannelHost): Hono {
  const expected = digest(secret);
  return new Hono()
    .use(async (c, next) => {
      const given = digest(c.req.header("x-telegram-bot-api-secret-token") ?? "");
      return timingSafeEqual(given, expected) ? next() : c.text("Wrong secret token", 401);
    })
    .use(bodyLimit({ maxSize: LARGEST_BODY, onError: (c) => c.text("The body is over 1 MiB", 413) }))
    .post("*", async (c) => {
      const update = await c.req.json<Update | null>().catch(() => null);
      if (typeof update?.update_id !== "number") return c.text("Expected a Telegram update as JSON", 400);
      if (host.signal.aborted) return c.text("Stopping", 503);
      await handOver(update, api, me, host);
      return c.body(null, 200);
    })
    .onError((error, c) => {
      host.log.error(`A Telegram update was not stored, so Telegram will post it again: ${error.message}`);
      return c.text("Not stored", 500);
    });
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
