import { inspect } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { freePort } from "../support/ports.mjs";
import { eventually } from "../support/waiting.ts";
import { callsTo, fakeHost, hostBot, startPolling, startRig, webhookOnLoopback } from "./set-up.ts";

const TO = { channel: "telegram", accountId: "default", chatType: "group", chatId: "-5" };
const HELLO = { text: "hello", plain: false, nonce: "n" };

async function listening(adapter) {
  const host = fakeHost(adapter);
  await adapter.listen(host);
  return { adapter, host };
}

describe("polling", () => {
  it("makes one call before the first poll", async () => {
    const rig = await startRig();
    const { adapter, host } = await listening(telegram({ ...rig.config, dmPolicy: "open" }));
    void host.work();
    await rig.ready;
    expect(rig.calls.map(({ method }) => method)).toEqual(["getMe"]);
    expect(adapter).toMatchObject({ botId: "7000000001", botName: "rig_bot" });
    expect(adapter.options).toEqual({ dmPolicy: "open" });
  });

  it("hands a batch over at once, and confirms none of it until all is stored", async () => {
    const rig = await startRig();
    const { host } = await listening(telegram(rig.config));
    for (const text of ["a", "b", "c"]) rig.dm(1, text);
    const writes = [];
    host.receive.mockImplementation(() => new Promise((resolve, reject) => writes.push({ resolve, reject })));
    const work = host.work();
    await eventually(() => expect(writes).toHaveLength(3));
    writes[0].resolve("stored");
    writes[1].reject(new Error("disk full"));
    await expect(work).rejects.toThrow("disk full");
    expect(rig.pending()).toBe(3);

    host.receive.mockResolvedValue("stored");
    void host.work();
    await eventually(() => expect(rig.pending()).toBe(0));
    expect(host.receive.mock.calls.map(([{ text }]) => text).join("")).toBe("abcabc");
  });

  it("explains a second poller, with an error that the gateway retries", async () => {
    const rig = await startRig();
    const { host } = await listening(telegram(rig.config));
    const failure = host.work().catch((error) => error);
    await rig.ready;
    await hostBot(rig).api.getUpdates();
    expect(await failure).toMatchObject({ name: "Error", message: expect.stringContaining("Another program") });
  });

  it("removes a webhook that is in its way, and says so", async () => {
    const rig = await startRig();
    await hostBot(rig).api.setWebhook("https://example.com");
    const { host } = await listening(telegram(rig.config));
    void host.work();
    await rig.ready;
    expect(host.logged).toEqual([expect.stringContaining("webhook")]);
  });
});

describe("failing to connect", () => {
  it("names a wrong token without showing it", async () => {
    const rig = await startRig();
    const config = { ...rig.config, botToken: "1:not-the-token" };
    for (const adapter of [telegram(config), telegram(hostBot({ config }))]) {
      const error = await listening(adapter).catch((thrown) => thrown);
      expect(error).toMatchObject({ code: "channel-failed", message: expect.stringContaining("@BotFather") });
      expect(inspect(error)).not.toContain("not-the-token");
    }
  });

  it("names a missing token and an unreachable server", async () => {
    await expect(listening(telegram({}))).rejects.toThrow("needs a botToken");
    const unreachable = telegram({ botToken: "1:a", apiRoot: `http://127.0.0.1:${await freePort()}` });
    await expect(listening(unreachable)).rejects.toThrow("ECONNREFUSED");
  });
});

describe("sending", () => {
  it.each([
    [{ status: 429, retryAfter: 7 }, "passing", 7000],
    [{ status: "cut" }, "passing", undefined],
    [{ status: 400, description: 'Bad Request: can\'t parse entities: tag "chat"' }, "markup", undefined],
    [{ status: 400, description: "Bad Request: chat not found" }, "final", undefined],
    [{ status: 400, description: "Bad Request: message thread not found" }, "final", undefined],
  ])("reports %j as %s", async (failure, kind, retryAfterMs) => {
    const rig = await startRig();
    const { adapter } = await listening(telegram(rig.config));
    rig.fail(failure);
    const error = await adapter.send({ ...TO, topicId: "55" }, HELLO).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind, retryAfterMs });
    expect(inspect(error)).not.toContain(rig.config.botToken);
    expect(callsTo(rig, "sendMessage")).toHaveLength(1);
  });

  it("gives up on a request that hangs", async () => {
    const rig = await startRig();
    const { adapter } = await listening(telegram(hostBot(rig)));
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const sending = adapter.send(TO, HELLO);
    vi.advanceTimersByTime(30_000);
    vi.useRealTimers();
    await expect(sending).rejects.toMatchObject({ kind: "passing", message: expect.stringContaining("timed out") });
  });

  it("follows a group to its new id, for later edits too", async () => {
    const rig = await startRig();
    const { adapter, host } = await listening(telegram(rig.config));
    rig.upgrade(-5, -1005);
    await adapter.edit(TO, await adapter.send(TO, HELLO), { ...HELLO, text: "edited" });
    expect(host.chatMoved).toHaveBeenCalledWith("-5", "-1005");
    expect(rig.sent).toMatchObject([{ to: "-1005", text: "edited" }]);
  });

  it("keeps files, typing and a channel's direct messages in their topic", async () => {
    const rig = await startRig();
    const { adapter } = await listening(telegram(rig.config));
    await adapter.sendFile(
      { ...TO, topicId: "55" },
      { name: "my\nchat.md", mimeType: "text/markdown", data: Buffer.from("# é") },
    );
    await adapter.typing({ ...TO, topicId: "55" });
    await adapter.send({ ...TO, topicId: "direct-7" }, HELLO);
    expect(rig.documents).toMatchObject([{ to: "-5", thread: "55", name: "my_chat.md", text: "# é" }]);
    expect(callsTo(rig, "sendChatAction")).toMatchObject([{ message_thread_id: 55 }]);
    expect(callsTo(rig, "sendMessage")).toMatchObject([{ direct_messages_topic_id: 7 }]);
  });
});

describe("the webhook", () => {
  it("takes only Telegram's posts, and says 200 only for what is stored", async () => {
    const rig = await startRig();
    const { webhook, post } = await webhookOnLoopback();
    const { host } = await listening(telegram({ ...rig.config, webhook }));
    expect(callsTo(rig, "setWebhook")).toMatchObject([{ url: webhook.url, secret_token: webhook.secret }]);
    const update = rig.dm(1, "hi");
    expect([await post(update, "wrong"), await post(update, ""), await post("text")]).toEqual([401, 401, 400]);
    expect(host.receive).not.toHaveBeenCalled();
    host.receive.mockRejectedValueOnce(new Error("disk full"));
    expect([await post(update), await post(update)]).toEqual([500, 200]);
    expect(await post({ ...update, padding: "x".repeat(1024 * 1024) })).toBe(413);
  });

  it("names a port in use and a secret that Telegram would refuse", async () => {
    const rig = await startRig();
    const { webhook } = await webhookOnLoopback();
    const start = (secret) => listening(telegram({ ...rig.config, webhook: { ...webhook, secret } }));
    await expect(start("no spaces")).rejects.toThrow("webhook.secret");
    await start("fine");
    await expect(start("fine")).rejects.toThrow("EADDRINUSE");
  });
});

describe("on a host's bot", () => {
  it("says to connect before the bot starts", async () => {
    const rig = await startRig();
    const bot = hostBot(rig);
    startPolling(bot);
    await rig.ready;
    await expect(listening(telegram(bot))).rejects.toThrow("before bot.start()");
  });

  it("holds an update that could not be stored, which grammY would confirm", async () => {
    const rig = await startRig();
    const bot = hostBot(rig);
    const { host } = await listening(telegram(bot));
    host.receive.mockRejectedValueOnce(new Error("disk full"));
    startPolling(bot);
    rig.dm(1, "hi");
    await eventually(() => expect(rig.pending()).toBe(0));
    expect(host.receive).toHaveBeenCalledTimes(2);
  });

  it("fails a webhook's update that could not be stored, so that it comes again", async () => {
    const rig = await startRig();
    const bot = hostBot(rig);
    await bot.init();
    const { host } = await listening(telegram(bot));
    host.receive.mockRejectedValueOnce(new Error("disk full"));
    await expect(bot.handleUpdate(rig.dm(1, "hi"))).rejects.toThrow("disk full");
  });

  it("changes only its own part of the menu", async () => {
    const rig = await startRig();
    const bot = hostBot(rig);
    const hosts = { command: "help", description: "The host's help" };
    await bot.api.setMyCommands([hosts]);
    const { adapter } = await listening(telegram(bot));
    const publish = (...names) => adapter.publishCommands(names.map((name) => ({ name, description: name })));
    await publish("help", "dock-web");
    await publish("help", "dock-slack");
    expect(rig.menu()).toEqual([hosts, { command: "dock_slack", description: "dock-slack" }]);
  });
});
