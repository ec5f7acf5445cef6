import { Bot } from "grammy";
import { describe, it } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { adapterContract } from "../../src/testing/adapter-contract.ts";
import { startTelegram } from "../rig/telegram.mjs";

const STATUSES = { "rate-limit": 429, "server-error": 502, refusal: 403 };
const CHATS = { ann: 1, bob: 2, room: -100 };

function harness(rig, adapter, deliver) {
  let last;
  return {
    adapter,
    write: (text, user) => deliver((last = rig.dm(CHATS[user], text))),
    mention: (text, user) => deliver(rig.group(CHATS.room, CHATS[user], text, { mention: true, topicId: 5 })),
    redeliver: () => deliver(last),
    shown: (place) => rig.sent.filter(({ to }) => to === String(CHATS[place])).map(({ text }) => text),
    press: (label, user) => deliver(rig.press(CHATS[user], rig.sent.at(-1), label).update),
    files: (user) => rig.documents.filter(({ to }) => to === String(CHATS[user])).map(({ data }) => data),
    attach({ name, mimeType, data }, user) {
      const document = { ...rig.file(Buffer.from(data)), file_name: name, mime_type: mimeType };
      return deliver(rig.dm(CHATS[user], "", { message: { text: undefined, document } }));
    },
    failNextSend: (failure) => rig.fail({ status: STATUSES[failure] }),
    close: () => rig.close(),
  };
}

describe("a bot built from config", () => {
  const checks = adapterContract(async () => {
    const rig = await startTelegram();
    // Polling picks updates up by itself, and never sees a confirmed one again.
    return { ...harness(rig, telegram({ ...rig.config, dmPolicy: "open" }), () => {}), redeliver: undefined };
  });
  for (const { name, run } of checks) it(name, run);
});

describe("a host's bot", () => {
  const checks = adapterContract(async () => {
    const rig = await startTelegram();
    const bot = new Bot(rig.config.botToken, { client: { apiRoot: rig.config.apiRoot } });
    await bot.init();
    return harness(rig, telegram(bot, { when: () => true }), (update) => bot.handleUpdate(update));
  });
  for (const { name, run } of checks) it(name, run);
});
