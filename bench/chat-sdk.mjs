// Hawser's bridge against Chat SDK's own `Chat` class, on the same real WhatsApp adapter. Users send signed webhooks and
// each waits for the answer before writing again. The bridge syncs every message and answer to disk, and `Chat` keeps
// its state in memory. `fetch` is a stub, so neither pays for HTTP, and requests are signed before the clock starts.
// The bridge turns off the adapter's Markdown parser, and `Chat` needs it. The floor is the adapter alone with that parser
// off: it keeps nothing, so no bridge can be faster.
//
//   npm run build && node bench/chat-sdk.mjs [--rounds 3] [--users 200] [--turns 50]
import { execFileSync } from "node:child_process";
import { createHmac } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createWhatsAppAdapter } from "@chat-adapter/whatsapp";
import { median } from "./median.mjs";

const number = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: { subject: { type: "string" }, rounds: number("3"), users: number("200"), turns: number("50") },
});
const [rounds, users, turns] = [values.rounds, values.users, values.turns].map(Number);
const WARM_UP_TURNS = 10;

const logger = { child: () => logger, debug() {}, info() {}, warn: console.error, error: console.error };
const SETTINGS = { accessToken: "bench-token-1", appSecret: "bench-secret-1", verifyToken: "bench-verify-1" };
const answer = (text) => `You said: ${text}`;

const SUBJECTS = {
  async bridge(adapter) {
    const [{ createGateway }, { chatSdk }] = await Promise.all([import("hawser"), import("hawser/chat-sdk")]);
    const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
    const gateway = createGateway({ stateDir, agent: ({ text }) => answer(text), api: false, logger });
    const channel = chatSdk(adapter, { dmPolicy: "open" });
    await gateway.connect(channel);
    return { webhook: channel.webhook, close: () => gateway.close().then(() => rmSync(stateDir, { recursive: true })) };
  },
  async chat(adapter) {
    const [{ Chat }, { createMemoryState }] = await Promise.all([import("chat"), import("@chat-adapter/state-memory")]);
    const chat = new Chat({ userName: "bot", adapters: { whatsapp: adapter }, state: createMemoryState(), logger });
    chat.onDirectMessage((thread, message) => thread.post(answer(message.text)));
    await chat.initialize();
    // It drops a message that arrives before the last one's handler has ended, so its users wait for that too.
    async function webhook(request) {
      const tasks = [];
      const response = await chat.webhooks.whatsapp(request, { waitUntil: (task) => tasks.push(task) });
      await Promise.all(tasks);
      return response;
    }
    return { webhook, close: () => chat.shutdown() };
  },
  async floor(adapter) {
    const state = { get: async () => null, set: async () => {} };
    const processMessage = (_, threadId, { text }) => void adapter.postMessage(threadId, answer(text));
    adapter.formatConverter.toAst = () => ({ type: "root", children: [] });
    await adapter.initialize({ getState: () => state, processMessage });
    return { webhook: (request) => adapter.handleWebhook(request), close() {} };
  },
};

let count = 0;

function signedMessage(from) {
  const text = `What about order ${count}?`;
  const messages = [{ from, id: `wamid.${++count}`, timestamp: "1760000000", type: "text", text: { body: text } }];
  const value = { metadata: { phone_number_id: "1" }, contacts: [{ wa_id: from, profile: { name: "Ann" } }], messages };
  const body = JSON.stringify({ entry: [{ changes: [{ field: "messages", value }] }] });
  const signature = `sha256=${createHmac("sha256", SETTINGS.appSecret).update(body).digest("hex")}`;
  const headers = { "x-hub-signature-256": signature, "content-length": body.length };
  return { from, text, init: { method: "POST", body, headers } };
}

/** What each user will write. */
function scriptsOf(length) {
  return Array.from({ length: users }, (_, i) => Array.from({ length }, () => signedMessage(String(5511e9 + i))));
}

async function measure(name) {
  const waiting = new Map();
  globalThis.fetch = async (_url, { body }) => {
    const { to, text } = JSON.parse(body);
    if (text) waiting.get(to)(text.body);
    return { ok: true, json: async () => ({ success: true, messages: [{ id: `wamid.${++count}` }] }) };
  };
  const subject = await SUBJECTS[name](createWhatsAppAdapter({ ...SETTINGS, phoneNumberId: "1", logger }));

  async function talk(script) {
    for (const { from, text, init } of script) {
      const answered = new Promise((resolve) => waiting.set(from, resolve));
      const { status } = await subject.webhook(new Request("http://127.0.0.1/", init));
      if (status !== 200 || (await answered) !== answer(text)) throw new Error(`${name} answered wrongly.`);
    }
  }

  await Promise.all(scriptsOf(WARM_UP_TURNS).map(talk));
  const scripts = scriptsOf(turns);
  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  await Promise.all(scripts.map(talk));
  const [ms, { user, system }] = [performance.now() - started, process.cpuUsage(cpuBefore)];
  await subject.close();
  return { messagesPerSecond: (users * turns * 1000) / ms, cpuMicrosPerMessage: (user + system) / (users * turns) };
}

function compare() {
  const runs = { bridge: [], chat: [], floor: [] };
  for (let round = 0; round < rounds; round++) {
    for (const name in runs) {
      const args = [...process.argv.slice(1), "--subject", name];
      runs[name].push(JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })));
    }
  }
  const typical = (name, figure) => Math.round(median(runs[name].map((run) => run[figure])));
  const each = (figure) => Object.fromEntries(Object.keys(runs).map((name) => [name, typical(name, figure)]));
  const messagesPerSecond = each("messagesPerSecond");
  const [ratio, floorRatio] = ["bridge", "floor"].map((name) =>
    Number((messagesPerSecond[name] / messagesPerSecond.chat).toFixed(2)),
  );
  return {
    users,
    turns,
    rounds,
    messagesPerSecond,
    cpuMicrosPerMessage: each("cpuMicrosPerMessage"),
    ratio,
    floorRatio,
  };
}

console.log(JSON.stringify(values.subject ? await measure(values.subject) : compare()));
