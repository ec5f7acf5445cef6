// Needs a real XMPP server: scripts/with-prosody.sh npm test
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { client, xml } from "@xmpp/client";
import { createGateway } from "hawser";
import { telegram } from "hawser/telegram";
import { adapterContract, scriptedModel } from "hawser/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { xmpp } from "../../examples/new-adapter.ts";
import { mailbox } from "../rig/mailbox.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { silentLogger } from "../support/loggers.mjs";
import { listenForTest } from "../support/servers.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";

const { HAWSER_TEST_XMPP: service, HAWSER_TEST_XMPP_PASSWORD: password } = process.env;
const accountOf = (username) => ({ service, domain: "localhost", username, password });

/** A person with a real client, who is online until the test ends. */
async function person(name) {
  const session = client(accountOf(name));
  const { unread, offer, next } = mailbox();
  const shown: string[] = [];
  const bounced: string[] = [];
  session.on("stanza", (stanza) => {
    const entry = { text: stanza.getChildText("body") };
    if (stanza.attrs.type === "error") return void bounced.push(stanza.attrs.id);
    // A delayed message is one that the server kept from an earlier test.
    if (!entry.text || stanza.getChild("delay")) return;
    shown.push(entry.text);
    unread.add(entry);
    offer(entry);
  });
  await session.start();
  onTestFinished(async () => {
    // The client's own timer may write to the socket while that closes.
    await session.on("error", () => {}).stop();
  });
  await eventually(() => expect(session.streamManagement.enabled).toBe(true));
  await session.send(xml("presence"));
  // The server answers in order, so it has then taken all that was sent before.
  const caughtUp = () => session.iqCaller.get(xml("query", "jabber:iq:roster"));
  await caughtUp();
  async function write(text, id = randomUUID()) {
    const originId = xml("origin-id", { xmlns: "urn:xmpp:sid:0", id });
    await session.send(xml("message", { to: "bot@localhost", type: "chat", id }, xml("body", {}, text), originId));
    await caughtUp();
    return id;
  }
  return { write, shown, bounced, next };
}

async function gatewayWith(settings, ...adapters) {
  const gateway = createGateway({ stateDir: tempDir(), api: false, logger: silentLogger, ...settings });
  onTestFinished(() => gateway.close());
  for (const adapter of adapters) expect(await gateway.connect(adapter)).toEqual({ ok: true });
  return gateway;
}

const openBot = () => xmpp(accountOf("bot"), { dmPolicy: "open" });
const saying = (on, pattern) => on.next(({ text }) => pattern.test(text), 30_000);

describe.skipIf(!service)("the XMPP adapter, on a real server,", () => {
  const checks = adapterContract(async () => {
    const people = { ann: await person("ann"), bob: await person("bob") };
    let again;
    return {
      adapter: openBot(),
      async write(text, user) {
        const id = await people[user].write(text);
        again = () => people[user].write(text, id);
      },
      shown: (user) => people[user].shown,
      redeliver: () => again(),
    };
  });
  for (const { name, run } of checks) it(name, run);

  it("answers what was written while it was away, with signs that XML cannot hold left out", async () => {
    const ann = await person("ann");
    await ann.write("<early> & bright");
    await gatewayWith({ agent: ({ text }) => `**re:** \u001B${text}` }, openBot());
    expect((await ann.next()).text).toBe("re: <early> & bright");
  });

  it("does not answer itself", async () => {
    const [ann, asked] = [await person("ann"), [] as string[]];
    const gateway = await gatewayWith({ agent: ({ text }) => (asked.push(text), "re") }, openBot());
    await ann.write("before");
    await ann.next();
    await gateway.send("xmpp:bot@localhost", "a note to self");
    for (const text of ["after", "last"]) await ann.write(text).then(() => ann.next());
    expect(asked).toEqual(["before", "after", "last"]);
  });

  it("goes on after its connection is cut", async () => {
    const sockets: Socket[] = [];
    const relay = createServer((socket) => {
      const server = connect(Number(new URL(service!).port), "127.0.0.1");
      sockets.push(socket);
      pipeline(socket, server, socket, () => {});
    });
    const port = await listenForTest(relay);
    const account = { ...accountOf("bot"), service: `xmpp://127.0.0.1:${port}` };
    const ann = await person("ann");
    await gatewayWith({ agent: ({ text }) => `re: ${text}` }, xmpp(account, { dmPolicy: "open" }));
    await ann.write("before");
    await ann.next();
    sockets[0]!.destroy();
    await ann.write("meanwhile");
    await eventually(() => expect(ann.shown).toEqual(["re: before", "re: meanwhile"]));
  });

  it("tells the sender of a message that could not be stored", async () => {
    const [ann, adapter] = [await person("ann"), openBot()];
    const listen = adapter.listen.bind(adapter);
    adapter.listen = (host) => listen({ ...host, receive: () => Promise.reject(new Error("The disk is full.")) });
    await gatewayWith({ agent: () => "" }, adapter);
    const id = await ann.write("lost");
    await eventually(() => expect(ann.bounced).toEqual([id]));
  });

  it("is linked with Telegram and docked to, and takes an approval in text", async () => {
    const [ann, bob, rig] = [await person("ann"), await person("bob"), await startTelegram()];
    onTestFinished(() => rig.close());
    const refunds: unknown[] = [];
    const refund = {
      inputSchema: z.object({ order: z.number() }),
      needsApproval: true,
      execute: (input) => (refunds.push(input), "done"),
    };
    const agent = scriptedModel([
      { calls: [{ name: "refund", input: { order: 7 } }] },
      "Refunded.",
      "You are welcome.",
    ]);
    await gatewayWith({ agent, tools: { refund } }, openBot(), telegram({ ...rig.config, dmPolicy: "open" }));

    rig.dm(1, "/link");
    await ann.write(/\/link [A-Z\d]{6,}/.exec((await rig.next()).text)![0]);
    await Promise.all([saying(ann, /Link this account/), saying(rig, /Link this account/)]);
    rig.dm(1, "/link confirm");
    await ann.write("/link confirm");
    await Promise.all([saying(ann, /Linked with/), saying(rig, /Linked with/)]);
    rig.dm(1, "/dock_xmpp");
    await saying(ann, /continues here/);

    rig.dm(1, "Refund order 7");
    const [approve] = /\/approve \w+/.exec((await saying(ann, /refund[^]*\/approve/)).text)!;
    await bob.write(approve);
    await bob.next();
    expect(refunds).toEqual([]);
    await ann.write(approve);
    await saying(ann, /^Refunded\.$/);
    expect(refunds).toEqual([{ order: 7 }]);

    await ann.write("/dock-telegram");
    await saying(rig, /continues here/);
    await ann.write("Thanks");
    await saying(rig, /^You are welcome\.$/);
    expect(rig.sent.filter(({ text }) => /approve|Refunded/.test(text))).toEqual([]);
    expect(bob.shown).toHaveLength(1);
  });
});

it("has about 60 lines", () => {
  const source = readFileSync(new URL("../../examples/new-adapter.ts", import.meta.url), "utf8");
  expect(source.split("\n").length).toBeLessThan(70);
});
