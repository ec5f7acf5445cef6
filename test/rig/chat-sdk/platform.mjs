// What the loopback stand-ins for WhatsApp, Teams and Twilio have in common.
import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { listen } from "../../support/ports.mjs";
import { mailbox } from "../mailbox.mjs";

/** `routes` adds the platform's API to a Hono app, and returns the ways in which its users act. */
export async function startPlatform(routes) {
  const { unread, waiters, offer, next } = mailbox();
  const failures = [];
  const sent = [];
  let [last, webhook] = [];

  const rig = {
    /** The bot's messages as they now stand, each with `to` and `text`, `buttons` or `file`. */
    sent,
    next,
    /** When each try to send was made. */
    tries: [],
    /** The HTTP status that the latest delivery got. */
    status: undefined,
    /** Takes a function from a request to a response. */
    postTo: (handler) => void (webhook = handler),
    redeliver: () => deliver(last),
    /** Makes the next send fail as "rate-limit", "server-error", "refusal" or "bad-login". */
    fail: (failure) => void failures.push(failure),
    close() {
      for (const waiter of waiters) clearTimeout(waiter.timer);
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };

  async function deliver(post) {
    last = post;
    const response = await webhook(new Request(WEBHOOK_URL, { method: "POST", ...post }));
    await response.arrayBuffer();
    return (rig.status = response.status);
  }

  function show(entry) {
    sent.push(entry);
    unread.add(entry);
    offer(entry);
    return entry;
  }

  const app = new Hono();
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false, keepAliveTimeout: 120_000 });
  const port = await listen(server);
  const url = `http://127.0.0.1:${port}`;
  const nextFailure = () => (rig.tries.push(Date.now()), failures.shift());
  return Object.assign(rig, routes({ app, url, sent, show, deliver, nextFailure }));
}

/** Only ever a name on a request, which Twilio signs. */
export const WEBHOOK_URL = "http://127.0.0.1/webhook";
