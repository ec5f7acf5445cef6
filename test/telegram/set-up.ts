import { Bot } from "grammy";
import { onTestFinished, vi } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { startTelegram } from "../rig/telegram.mjs";
import { sayInEnglish } from "../../src/language/language.ts";
import { notesInMemory } from "../../src/channel/notes.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { freePort } from "../support/ports.mjs";

export const WEBHOOK_SECRET = "a-webhook-secret";

export async function startRig(options = {}) {
  const rig = await startTelegram(options);
  onTestFinished(() => rig.close());
  return rig;
}

export function hostBot({ config }) {
  return new Bot(config.botToken, { client: { apiRoot: config.apiRoot } });
}

export function startPolling(bot, options = {}) {
  const running = bot.start(options);
  onTestFinished(() => bot.stop().then(() => running));
}

export function callsTo(rig, method) {
  return rig.calls.filter((call) => call.method === method).map((call) => call.params);
}

/** Settings for a webhook on a free port, and a way to post to it as Telegram would. */
export async function webhookOnLoopback() {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/telegram`;
  const post = async (body, secret = WEBHOOK_SECRET) => {
    const headers = { "x-telegram-bot-api-secret-token": secret };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    return response.status;
  };
  return { webhook: { url, port, secret: WEBHOOK_SECRET }, post };
}

/** Stands in for the gateway. `work` is what the adapter asked to run exclusively; the test starts it. */
export function fakeHost(adapter) {
  const stop = new AbortController();
  const logged = [];
  const host = {
    receive: vi.fn(async () => "stored"),
    say: sayInEnglish,
    notes: notesInMemory(),
    chatMoved: vi.fn(async () => {}),
    exclusively: (work) => void (host.work = () => work(stop.signal)),
    report: vi.fn(),
    signal: stop.signal,
    clock: systemClock,
    log: recordingLogger(logged),
    logged,
  };
  onTestFinished(async () => {
    stop.abort();
    await adapter.close();
  });
  return host;
}
