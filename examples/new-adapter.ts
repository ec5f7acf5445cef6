// A complete adapter for a service that posts messages to us and takes replies by POST, as SMS gateways do.
//   gateway.connect(bridge({ port: 8080, replyUrl: "https://sms.example.com/send", token }, { dmPolicy: "open" }));
import { once } from "node:events";
import { serve, type ServerType } from "@hono/node-server";
import { type Adapter, type ChannelOptions, SendError } from "hawser";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";

const posted = z.object({ id: z.string().min(1), from: z.string().min(1), text: z.string() });

export function bridge(service: { port: number; replyUrl: string; token: string }, options?: ChannelOptions): Adapter {
  const { port, replyUrl, token } = service;
  let server: ServerType | undefined;
  return {
    channel: "bridge",
    options,
    secrets: [token],
    // No styles and nothing to escape, so Markdown becomes plain text.
    format: { maxLength: 1600, escape: (text) => text },

    async listen(host) {
      const app = new Hono().post("/", bearerAuth({ token }), bodyLimit({ maxSize: 512 * 1024 }), async (c) => {
        const { data } = posted.safeParse(await c.req.json().catch(() => null));
        if (!data) return c.text("Expected { id, from, text }", 400);
        const { id, from, text } = data;
        // Acknowledge only once the message is stored.
        return c.text(await host.receive({ id, text, origin: { chatType: "direct", peerId: from, chatId: from } }));
      });
      server = serve({ fetch: app.fetch, port, hostname: "127.0.0.1", overrideGlobalObjects: false });
      await once(server, "listening");
    },

    // One attempt: the gateway splits, retries and keeps the order.
    async send(to, { text, nonce }) {
      const response = await fetch(replyUrl, {
        method: "POST",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json", "idempotency-key": nonce },
        body: JSON.stringify({ to: to.chatId ?? to.peerId, text }),
        signal: AbortSignal.timeout(30_000),
      });
      await response.body?.cancel();
      if (response.ok) return;
      const kind = response.status === 429 || response.status >= 500 ? "passing" : "final";
      const waitMs = Number(response.headers.get("retry-after")) * 1000 || undefined;
      throw new SendError(kind, `The service answered ${response.status}`, waitMs);
    },

    close: () => void server?.close(),
  };
}
