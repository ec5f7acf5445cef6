// One subject in one process: a Telegram update in, two history entries, a reply out. The network is stubbed.
//
//   node bench/in-process.mjs hawser|grammy|chat-sdk [--turns 20000] [--chats 1000] [--in-flight 50]
//                             [--new-every <turns>]
//
// Run with --expose-gc to have the heap sampled ten times along the way.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Bot, session } from "grammy";

const option = (value) => ({ type: "string", default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    turns: option("20000"),
    chats: option("1000"),
    "in-flight": option("50"),
    "new-every": option("Infinity"),
  },
});
const [turns, chats, inFlight] = [values.turns, values.chats, values["in-flight"]].map(Number);
const WARM_UP_TURNS = 5000;
const TOKEN = "1:token-for-benchmarks";
const ME = { id: 1, is_bot: true, first_name: "Bench", username: "bench_bot" };

const dir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
const awaitingReply = new Map();
const answer = (text) => `re: ${text}`;

function botApi(method, payload) {
  if (method === "getMe") return ME;
  if (method === "getMyCommands") return [];
  if (!/^send(Rich)?Message$/.test(method)) return true;
  const id = Number(payload.chat_id);
  awaitingReply.get(id)();
  return { message_id: 1, date: 0, from: ME, chat: { id, type: "private" }, text: payload.text };
}

function stubbedBot() {
  const bot = new Bot(TOKEN, { botInfo: ME });
  bot.api.config.use(async (_, method, payload) => ({ ok: true, result: botApi(method, payload) }));
  return bot;
}

const SUBJECTS = {
  async hawser() {
    const { createGateway } = await import("hawser");
    const { telegram } = await import("hawser/telegram");
    const bot = stubbedBot();
    const gateway = createGateway({ stateDir: dir, agent: ({ text }) => answer(text) });
    await gateway.connect(telegram(bot, { dmPolicy: "open" }));
    return { handle: (update) => bot.handleUpdate(update), close: () => gateway.close() };
  },

  async grammy() {
    const { FileAdapter } = await import("./peers/index.mjs");
    const bot = stubbedBot();
    bot.use(session({ initial: () => ({ history: [] }), storage: new FileAdapter({ dirName: dir }) }));
    bot.on("message:text", (ctx) => {
      const reply = answer(ctx.message.text);
      ctx.session.history.push({ role: "user", content: ctx.message.text }, { role: "assistant", content: reply });
      return ctx.reply(reply);
    });
    return { handle: (update) => bot.handleUpdate(update) };
  },

  async "chat-sdk"() {
    const { Chat, createMemoryState, createTelegramAdapter } = await import("./peers/index.mjs");
    // It has no seam above fetch. This is less than a Response, so that the stub costs it next to nothing.
    const stub = async (url, { body }) => {
      const result = botApi(url.split("/").pop(), JSON.parse(body ?? "{}"));
      return { ok: true, status: 200, json: async () => ({ ok: true, result }) };
    };
    globalThis.fetch = stub;
    const adapter = createTelegramAdapter({ botToken: TOKEN, mode: "webhook", secretToken: "bench", logger: silent() });
    const chat = new Chat({
      userName: ME.username,
      adapters: { telegram: adapter },
      state: createMemoryState(),
      logger: "silent",
    });
    // Its Telegram adapter keeps both messages in the state by itself.
    chat.onDirectMessage((thread, message) => thread.post(answer(message.text)));
    await chat.initialize();
    return { handle: (update) => new Promise((waitUntil) => adapter.processUpdate(update, { waitUntil })) };
  },
};

function silent() {
  const quiet = () => {};
  return { debug: quiet, info: quiet, warn: quiet, error: console.error, child: silent };
}

const subject = await SUBJECTS[positionals[0]]();
const heapMb = [];
const turnsOf = new Map();
let updateId = 0;

function turn(id) {
  const from = { id, is_bot: false, first_name: `User${id}` };
  turnsOf.set(id, (turnsOf.get(id) ?? 0) + 1);
  updateId++;
  const resets = turnsOf.get(id) % Number(values["new-every"]) === 0;
  const text = resets ? "/new" : `what is the weather like today, number ${updateId}?`;
  const message = { message_id: updateId, date: 1_800_000_000, chat: { id, type: "private" }, from, text };
  const replied = new Promise((resolve) => awaitingReply.set(id, resolve));
  return Promise.all([subject.handle({ update_id: updateId, message }), replied]);
}

/** Each loop has chats of its own, so that no chat ever has two turns in flight. */
async function load(count) {
  let started = 0;
  const loop = async (_, index) => {
    for (let chat = index; started++ < count; chat = chat + inFlight < chats ? chat + inFlight : index)
      await turn(1000 + chat);
  };
  await Promise.all(Array.from({ length: inFlight }, loop));
}

await load(WARM_UP_TURNS);
const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
for (let part = 0; part < 10; part++) {
  await load(turns / 10);
  globalThis.gc?.();
  if (globalThis.gc) heapMb.push(Math.round(process.memoryUsage().heapUsed / 2 ** 20));
}
const seconds = (performance.now() - began) / 1000;
const { user, system } = process.cpuUsage(cpuBefore);
const rssMb = Math.round(process.memoryUsage.rss() / 2 ** 20);
await subject.close?.();
rmSync(dir, { recursive: true });
console.log(
  JSON.stringify({
    turnsPerSecond: Math.round(turns / seconds),
    cpuUsPerTurn: Math.round((user + system) / turns),
    rssMb,
    heapMb,
  }),
);
