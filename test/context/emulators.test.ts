// The adapters against emulators that others wrote, which do not share our stand-ins' mistakes.
import { createEmulator } from "emulate";
import TelegramServer from "telegram-test-api";
import { expect, it, onTestFinished } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { telegram } from "../../adapters/telegram/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import { freePort } from "../support/ports.mjs";
import { eventually } from "../support/waiting.ts";

it("telegram-test-api: a command, and an answer that streams by edits since it has no drafts", async () => {
  const server = new TelegramServer({ port: await freePort(), host: "127.0.0.1" });
  await server.start();
  onTestFinished(() => server.stop());
  const botToken = "7000000001:fake-token-for-local-tests";
  const rest = gate();
  async function* agent() {
    yield "First";
    await rest.opened;
    yield " **second**";
  }
  await run(telegram({ botToken, apiRoot: server.config.apiURL, ...OPEN }), { agent });
  const user = server.getClient(botToken);
  const shown = () => server.storage.botMessages.map(({ message }) => message.text);

  await user.sendMessage(user.makeMessage("go"));
  await eventually(() => expect(shown()).toEqual(["First"]));
  rest.open();
  await eventually(() => expect(shown()).toEqual(["First <b>second</b>"]));
  await user.sendCommand(user.makeCommand("/new"));
  await eventually(() => expect(shown()[1]).toMatch(/new session/i));
});

it("emulate: Slack's bot reads the thread that it is called into, and catches up on it", async () => {
  const signingSecret = "fake-signing-secret-for-local-tests";
  const seed = {
    tokens: { "xoxb-bot": { login: "hawser" }, "xoxp-ann": { login: "ann" } },
    slack: { users: [{ name: "hawser" }, { name: "ann", real_name: "Ann" }], channels: [{ name: "deck" }] },
  };
  const emulator = await createEmulator({ service: "slack", port: await freePort(), seed });
  onTestFinished(() => emulator.close());
  const apiRoot = `http://127.0.0.1:${new URL(emulator.url).port}/api/`;
  const call = async (method, body = {}, token = "xoxp-ann") => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    return (await fetch(apiRoot + method, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  const { user_id: bot } = await call("auth.test", {}, "xoxb-bot");
  const channel = (await call("conversations.list")).channels.find(({ name }) => name === "deck").id;
  const start = (more = {}) =>
    run(slack({ botToken: "xoxb-bot", signingSecret, apiRoot, http: { port: 0 }, groups: { [channel]: {} } }), {
      agent: () => "**Nine** it is",
      ...more,
    });

  // The emulator sends no events here, so the mention is found by catching up.
  const store = memoryStore();
  const first = await start({ store, clock: new FakeClock(Date.now() - 60_000) });
  await eventually(() => expect(store.records("heardUntil").size).toBe(1));
  await first.gateway.close();
  const { ts } = await call("chat.postMessage", { channel, text: "We sail at nine" });
  await call("chat.postMessage", { channel, thread_ts: ts, text: `<@${bot}> when?` });
  const second = await start({ store });

  const thread = async () => (await call("conversations.replies", { channel, ts })).messages.map(({ text }) => text);
  await eventually(async () => expect((await thread())[2]).toMatch(/\*Nine\*+ it is/));
  expect(second.turns[0].messages[0].content).toMatch(/^ann .*: when\?\n\[In reply to "ann"\]\n> We sail at nine$/i);
});
