// A complete adapter for direct messages on XMPP. It needs: npm install @xmpp/client
//   gateway.connect(xmpp({ service: "xmpps://example.org", domain: "example.org", username: "bot", password }));
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, client, type Options, xml } from "@xmpp/client";
import { type Adapter, type ChannelOptions, SendError } from "hawser";

/** XML cannot hold these, and the server hangs up on a message that has one. */
const withoutControls = (text: string): string => text.replace(/(?![\t\n\r])\p{Cc}|[\uFFFE\uFFFF]/gu, "");
const BUSY = xml("error", { type: "wait" }, xml("resource-constraint", "urn:ietf:params:xml:ns:xmpp-stanzas"));

export function xmpp(account: Options, options?: ChannelOptions): Adapter {
  let bot: Client | undefined;
  return {
    channel: "xmpp",
    options,
    secrets: [account.password],
    // With `escape` and no styles, Markdown becomes plain text.
    format: { maxLength: 8000, escape: withoutControls, escapePlain: withoutControls },
    platformKeepsMessages: true,

    async listen(host) {
      await bot?.stop().catch(() => {});
      const session = (bot = client(account));
      const report = (fault?: Error): void => host.report("receiving", fault);
      session.on("error", report).on("online", () => report());
      session.on("nonza", (element) => element.is("resumed") && report());
      session.on("stanza", (stanza) => {
        const text = stanza.is("message") && stanza.attrs.type === "chat" && stanza.getChildText("body");
        // A person is their address, without the device after the slash.
        const peerId = stanza.attrs.from?.split("/")[0];
        if (!text || !peerId || peerId === session.jid?.bare().toString()) return;
        // Some clients count a stanza's own id up from 1, so a new message would pass for a repeat.
        const id = `${peerId} ${stanza.getChild("origin-id")?.attrs.id ?? randomUUID()}`;
        const storing = host.receive({ id, text, origin: { chatType: "direct", peerId, chatId: peerId } });
        // The server delivers a message only once, so its sender is told if it could not be stored.
        const bounce = { to: stanza.attrs.from, id: stanza.attrs.id, type: "error" };
        storing.catch(() => session.send(xml("message", bounce, BUSY))).catch(report);
      });
      await session.start();

      // The server delivers only to a session that is present, and keeps messages while none is.
      host.exclusively(async (signal) => {
        // @xmpp/client miscounts what arrives before stream management is on, and the server then hangs up.
        async function appear(): Promise<void> {
          for (let tries = 0; tries < 100 && !session.streamManagement.enabled; tries++) await sleep(20);
          if (!signal.aborted) await session.send(xml("presence")).catch(report);
        }
        const reappear = (): void => void appear();
        session.on("online", reappear);
        await appear();
        if (!signal.aborted) await once(signal, "abort");
        await session.off("online", reappear).send(xml("presence", { type: "unavailable" }));
      });
    },

    // One attempt: the gateway splits, retries and keeps the order.
    async send(to, { text, nonce }) {
      if (bot?.status !== "online") throw new SendError("passing", "The XMPP server is not connected.");
      await bot.send(xml("message", { to: to.peerId, type: "chat", id: nonce }, xml("body", {}, text)));
    },

    close: () => bot?.stop().then(() => {}),
  };
}
