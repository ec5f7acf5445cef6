import { run as runConcurrently } from "@grammyjs/runner";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { LoginBudget } from "../../adapters/discord/login-budget.ts";
import { slack } from "../../adapters/slack/index.ts";
import { telegram } from "../../adapters/telegram/index.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { Runtime } from "../../src/gateway/runtime.ts";
import { HawserError, memoryStore } from "../../src/index.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import * as onDiscord from "../discord/support.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import * as onSlack from "../slack/support.ts";
import { tempDir } from "../support/temp.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { eventually } from "../support/waiting.ts";
import * as onTelegram from "../telegram/set-up.ts";

const QUIET = { ...OPEN, streaming: { mode: "off" } };

/** One bot on a gateway whose clock moves only while `until` waits. */
async function connect(adapter) {
  const [clock, logged] = [new FakeClock(), [] as string[]];
  const runtime = new Runtime({
    config: parseConfig({}),
    stateDir: tempDir(),
    store: memoryStore(),
    agent: ({ text }) => `re: ${text}`,
    logger: recordingLogger(logged),
    clock,
  });
  onTestFinished(() => runtime.close());
  await runtime.start();
  const result = await runtime.connections.connect(adapter);
  const [bot] = runtime.services.channels.all;
  const until = (check) => eventually(() => clock.advance("1s").then(check));
  const fails = (reason) =>
    until(() => expect([bot.state, bot.error]).toEqual(["failed", expect.stringContaining(reason)]));
  const recovers = () => until(() => expect([bot.state, bot.error]).toEqual(["ready", undefined]));
  const answers = (rig, text) => until(() => expect(rig.sent.map((sent) => sent.text)).toContain(`re: ${text}`));
  return { runtime, result, bot, clock, logged, until, fails, recovers, answers };
}

describe("any adapter", () => {
  const adapterWith = (listen, more = {}) => ({ channel: "acme", listen, send: async () => {}, ...more });

  it("is logged in again with growing pauses, and each change is logged once", async () => {
    const listen = vi.fn().mockRejectedValue(new Error("down"));
    const { result, clock, recovers, logged } = await connect(adapterWith(listen));
    expect(result.ok).toBe(false);
    await clock.advance("10m");
    expect(listen).toHaveBeenCalledTimes(17);
    expect(listen.mock.calls.every(([host]) => host.signal.aborted)).toBe(true);
    listen.mockResolvedValue(undefined);
    await recovers();
    expect(logged).toEqual(["acme is not connected: down", "acme is connected now."]);
  });

  it("is left alone after a HawserError, and after the host has replaced it", async () => {
    for (const error of [new HawserError("channel-failed", "wrong token"), new Error("down")]) {
      const listen = vi.fn().mockRejectedValue(error);
      const { runtime, clock } = await connect(adapterWith(listen));
      if (!(error instanceof HawserError)) await runtime.connections.connect(adapterWith(() => {}));
      await clock.advance("1h");
      expect(listen).toHaveBeenCalledTimes(1);
    }
  });

  it("shows as failed while its exclusive work throws, and still answers what it has stored", async () => {
    const work = vi.fn().mockRejectedValue(new Error("no socket"));
    const send = vi.fn(async () => {});
    let host;
    const { fails, recovers, until } = await connect(
      adapterWith((given) => (host = given).exclusively(work), { send }),
    );
    await fails("no socket");
    await host.receive({ id: "1", text: "/whoami", origin: { chatType: "direct", peerId: "1", chatId: "1" } });
    await until(() => expect(send).toHaveBeenCalled());
    work.mockImplementation((signal) => new Promise((resolve) => signal.addEventListener("abort", resolve)));
    await recovers();
  });

  it("no longer shows as failed once another gateway has taken its work over", async () => {
    const work = () => Promise.reject(new Error("no socket"));
    const { runtime, fails, recovers } = await connect(adapterWith((host) => host.exclusively(work)));
    await fails("no socket");
    await eventually(async () => expect(await runtime.services.store.claim("listen:acme:default")).toBeDefined());
    await recovers();
  });

  it("is given the command menu again after a passing fault", async () => {
    const publishCommands = vi.fn().mockRejectedValueOnce(new Error("502")).mockResolvedValue(undefined);
    const { clock } = await connect(adapterWith(() => {}, { publishCommands }));
    // The menu's words are loaded first.
    await eventually(() => expect(publishCommands).toHaveBeenCalledTimes(1));
    await clock.advance("1h");
    expect(publishCommands).toHaveBeenCalledTimes(2);
  });
});

describe("Telegram", () => {
  it.each([400, 401, 404, 502])("polls again after a %i", async (status) => {
    const rig = await onTelegram.startRig();
    const { fails, recovers, answers } = await connect(telegram({ ...rig.config, ...QUIET }));
    const mend = rig.spoil("getUpdates", status);
    await fails(String(status));
    mend();
    await recovers();
    rig.dm(1, "one");
    await answers(rig, "one");
  });

  it.each([400, 502])("logs in again after a %i", async (status) => {
    const rig = await onTelegram.startRig();
    const mend = rig.spoil("getMe", status);
    const { fails, answers } = await connect(telegram({ ...rig.config, ...QUIET }));
    await fails(String(status));
    mend();
    rig.dm(1, "one");
    await answers(rig, "one");
  });

  it("pauses when polls come back empty at once", async () => {
    const rig = await onTelegram.startRig();
    rig.spoil("getUpdates", "empty");
    const { clock } = await connect(telegram(rig.config));
    await eventually(() => expect(rig.polls()).toBeGreaterThan(0));
    for (let trips = 0; trips < 20; trips++) await onTelegram.hostBot(rig).api.getMe();
    expect(rig.polls()).toBe(1);
    await clock.advance("1s");
    await eventually(() => expect(rig.polls()).toBe(2));
  });

  it("skips an update that it cannot read", async () => {
    const rig = await onTelegram.startRig();
    const { answers, logged } = await connect(telegram({ ...rig.config, ...QUIET }));
    rig.dm(1, "odd", { message: { chat: { id: 1, type: "new-kind" } } });
    rig.dm(1, "one");
    await answers(rig, "one");
    expect(logged).toEqual([expect.stringContaining("was skipped")]);
  });

  it("sets a removed webhook again, and shows one that is taken or cannot be reached", async () => {
    const rig = await onTelegram.startRig();
    const { webhook } = await onTelegram.webhookOnLoopback();
    const { clock, fails, recovers } = await connect(telegram({ ...rig.config, webhook }));
    const { api } = onTelegram.hostBot(rig);
    await api.setWebhook("https://example.com/other");
    await fails("Another program");
    await api.deleteWebhook();
    await recovers();
    expect((await api.getWebhookInfo()).url).toBe(webhook.url);
    rig.dm(1, "waiting");
    rig.failedToPost("Connection refused", clock.now());
    await fails("Connection refused");
  });

  it("shows a host's failing polls", async () => {
    const rig = await onTelegram.startRig();
    const bot = onTelegram.hostBot(rig);
    const { fails, recovers } = await connect(telegram(bot));
    const runner = runConcurrently(bot, { runner: { silent: true } });
    onTestFinished(() => runner.stop());
    const mend = rig.spoil("getUpdates", 502);
    await fails("502");
    mend();
    rig.dm(1, "one");
    await recovers();
  });

  it("lets the runner confirm an update only once it is stored", async () => {
    const rig = await onTelegram.startRig();
    const bot = onTelegram.hostBot(rig);
    const hawser = await run(telegram(bot, QUIET));
    const [arrived, store] = [gate(), gate()];
    hawser.beforeStoring = () => (arrived.open(), store.opened);
    const runner = runConcurrently(bot);
    onTestFinished(() => (store.open(), runner.stop()));
    rig.dm(1, "one");
    await arrived.opened;
    for (let trips = 0; trips < 5; trips++) await bot.api.getMe();
    expect(rig.pending()).toBe(1);
    store.open();
    await eventually(() => expect(rig.pending()).toBe(0));
  });

  it("keeps an update unconfirmed while a slow handler has it, and hands over later ones once each", async () => {
    const rig = await onTelegram.startRig();
    const bot = onTelegram.hostBot(rig);
    const [seen, slow] = [[] as string[], gate()];
    bot.on("message:text", async ({ message: { text } }, next) => {
      seen.push(text);
      if (text === "slow") await slow.opened;
      await next();
    });
    await run(telegram(bot, QUIET));
    const runner = runConcurrently(bot);
    onTestFinished(() => (slow.open(), runner.stop()));
    for (const text of ["slow", "two", "three"]) {
      rig.dm(text === "slow" ? 1 : 2, text);
      await eventually(() => expect(seen).toContain(text));
    }
    expect(rig.pending()).toBe(3);
    slow.open();
    await eventually(() => expect(rig.pending()).toBe(0));
    expect(seen).toEqual(["slow", "two", "three"]);
  });

  it("does not let bot.stop() confirm an update that a slow handler has, if it is then not stored", async () => {
    const rig = await onTelegram.startRig();
    const bot = onTelegram.hostBot(rig);
    const [arrived, slow] = [gate(), gate()];
    bot.use((_ctx, next) => (arrived.open(), slow.opened.then(next)));
    const hawser = await run(telegram(bot, QUIET));
    hawser.beforeStoring = () => Promise.reject(new Error("disk full"));
    const running = bot.start().catch(() => {});
    rig.dm(1, "one");
    await arrived.opened;
    const stopping = bot.stop();
    await bot.api.getMe();
    slow.open();
    await Promise.all([stopping, running]);
    expect(rig.pending()).toBe(1);
  });

  it("polls on past a handler that never ends", async () => {
    const rig = await onTelegram.startRig();
    const bot = onTelegram.hostBot(rig);
    const [seen, never] = [[] as string[], gate()];
    bot.on("message:text", ({ message: { text } }) => (seen.push(text), text === "0" && never.opened));
    await run(telegram(bot, QUIET));
    const runner = runConcurrently(bot);
    onTestFinished(() => (never.open(), runner.stop()));
    const texts = Array.from({ length: 120 }, (_, number) => String(number));
    for (const text of texts) rig.dm(1, text);
    await eventually(() => expect(seen).toEqual(texts));
  });

  it("does not let bot.stop() confirm an update that could not be stored", async () => {
    const rig = await onTelegram.startRig();
    const bot = onTelegram.hostBot(rig);
    const hawser = await run(telegram(bot, QUIET));
    hawser.beforeStoring = () => Promise.reject(new Error("disk full"));
    const running = bot.start().catch(() => {});
    rig.dm(1, "one");
    await eventually(() => expect(hawser.logged.join()).toContain("disk full"));
    await Promise.all([bot.stop(), running]);
    expect(rig.pending()).toBe(1);
  });
});

describe("Discord", () => {
  it.each([4004, 4011])("logs in again after the close code %i", async (code) => {
    const rig = await onDiscord.startRig();
    const { bot, clock, recovers, answers } = await connect(discord({ ...rig.config, ...QUIET }));
    await rig.ready;
    rig.closeSockets(code);
    await eventually(() => expect(bot.state).toBe("failed"));
    await clock.advance("1s");
    await recovers();
    rig.dm(onDiscord.ANN, "one");
    await answers(rig, "one");
  });

  it.each(onDiscord.MODES)("shows a socket that stays down, %s", async (mode) => {
    const rig = await onDiscord.startRig();
    const { fails, recovers } = await connect(await onDiscord.adapterFor(mode, rig));
    await rig.ready;
    rig.setReachable(false);
    rig.drop();
    await fails("socket to Discord is down");
    rig.setReachable(true);
    await recovers();
  });

  it("holds back the logins of a bot that is refused each time", async () => {
    const rig = await onDiscord.startRig({ allowContent: false });
    const { clock, until } = await connect(discord({ ...rig.config, messageContent: true }));
    const startedAt = clock.now();
    await until(() => expect(rig.logins()).toBe(7));
    expect(clock.now() - startedAt).toBeGreaterThanOrEqual(120_000);
  });

  it("stays under 1,000 logins a day", async () => {
    const [clock, stop] = [new FakeClock(), new AbortController()];
    const budget = new LoginBudget(clock);
    let logins = 0;
    const trying = (async () => {
      for (; ; logins++) await budget.spend(6, stop.signal);
    })().catch(() => {});
    await clock.advance("1d");
    stop.abort();
    await trying;
    expect(logins).toBe(726);
  });

  it.each(onDiscord.MODES)("stores what is written while the gateway drains, %s", async (mode) => {
    const slow = gate();
    const { rig, hawser } = await onDiscord.serve(mode, { agent: ({ text }) => slow.opened.then(() => text) });
    rig.dm(onDiscord.ANN, "before");
    await eventually(() => expect(hawser.turns).toHaveLength(1));
    const closed = hawser.gateway.close({ drainMs: 30_000 });
    onTestFinished(() => slow.open());
    await fetch(rig.config.apiRoot);
    rig.dm(onDiscord.BOB, "during");
    await eventually(() => expect(hawser.receipts).toEqual(["stored", "stored"]));
    slow.open();
    await closed;
  });

  it("tells the sender of what a host's client hears while the store closes", async () => {
    const [store, closing, closed] = [memoryStore(), gate(), gate()];
    store.close = () => (closing.open(), closed.opened);
    const { rig, hawser } = await onDiscord.serve("mounted", { store });
    onTestFinished(() => closed.open());
    void hawser.gateway.close();
    await closing.opened;
    rig.dm(onDiscord.ANN, "late");
    // The next start may find it, and answer it after all.
    expect((await rig.next()).text).toContain("If no answer follows, please send it again");
  });

  it("sends a file once, though Discord took it and answered 502", async () => {
    const { rig, hawser } = await onDiscord.serve("built");
    rig.dm(onDiscord.ANN, "one");
    await rig.next();
    rig.fail({ status: 502, delivered: true });
    rig.dm(onDiscord.ANN, "/export");
    await rig.next();
    await hawser.gateway.idle();
    expect(rig.sent.filter(({ raw }) => raw.files?.length)).toHaveLength(1);
  });
});

describe("Slack", () => {
  it("opens the socket again after a refusal", async () => {
    const rig = await onSlack.startRig();
    const { fails, recovers, answers } = await connect(slack({ ...rig.config, ...QUIET }));
    await rig.ready;
    rig.fail({ status: 400, error: "invalid_auth", method: "apps.connections.open", times: 3 });
    rig.drop();
    await fails("invalid_auth");
    await recovers();
    rig.dm(onSlack.ANN, "one");
    await answers(rig, "one");
  });

  it.each(["socket", "mounted"] as const)("logs in again after a failed first login, %s", async (mode) => {
    const rig = await onSlack.startRig();
    const adapter = await onSlack.adapterFor(mode, rig, QUIET);
    if (mode === "mounted")
      await eventually(() => expect(rig.calls.map(({ method }) => method)).toContain("auth.test"));
    rig.fail({ status: 502, method: "auth.test" });
    const { result, answers } = await connect(adapter);
    expect(result.ok).toBe(false);
    rig.dm(onSlack.ANN, "one");
    await answers(rig, "one");
  });

  it("shows a host's socket that stays down", async () => {
    const rig = await onSlack.startRig();
    const app = onSlack.hostApp(rig);
    const { fails, recovers } = await connect(slack(app));
    await app.start();
    await app.stop();
    await fails("lost its socket");
    await app.start();
    await recovers();
  });
});

it.each([
  ["Telegram", telegram, onTelegram, 1, { status: 401 }],
  ["Discord", discord, onDiscord, onDiscord.ANN, { status: 401 }],
  ["Slack", slack, onSlack, onSlack.ANN, { status: 400, error: "token_revoked" }],
])(
  "keeps a reply while %s refuses the token, and shows the bot as failed",
  async (_, adapter: any, on, user, fault) => {
    const rig = await on.startRig();
    const { bot, recovers, answers } = await connect(adapter({ ...rig.config, ...QUIET }));
    await rig.ready;
    rig.fail(fault);
    rig.dm(user, "one");
    await eventually(() => expect([bot.state, bot.error]).toEqual(["failed", expect.stringMatching(/token/i)]));
    await answers(rig, "one");
    await recovers();
  },
);
