// What a real agent's turn costs: default settings, a growing history, one tool call and a streamed answer of 150 pieces.
//
//   node bench/agent-bench.mjs [--rounds 3] [--chats 100] [--turns 30]      in a built checkout
//
// Each subject is a process of its own with Telegram stubbed. The model is a loopback server in this one, so a
// subject's CPU time is its own.
// `peer` is what people write today: grammY, its file sessions and the AI SDK's streamText. It syncs nothing.
// `floor` makes the same two requests with fetch and JSON.parse, and stores nothing.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs, promisify } from "node:util";
import { installPeers, PEERS } from "./install-peers.mjs";
import { median } from "./median.mjs";

const text = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: { rounds: text("3"), chats: text("100"), turns: text("30"), subject: text(""), url: text("") },
});
const END = "done.";
const from = (dir) => (name) => import(pathToFileURL(createRequire(join(dir, "package.json")).resolve(name)));
const lookUp = async ({ order }) => ({
  order,
  state: "shipped",
  carrier: "Example Post",
  items: ["rope", "shackle", "fender"],
});

async function subject(name, baseURL) {
  const load = from(name === "hawser" ? resolve(".") : PEERS);
  const dir = fs.mkdtempSync(join(tmpdir(), "agent-bench-"));
  const [{ Bot, session }, { z }] = await Promise.all(["grammy", "zod"].map(load));
  const tools = {
    lookUp: { description: "Finds an order", inputSchema: z.object({ order: z.string() }), execute: lookUp },
  };
  const waiting = new Map();
  const me = { id: 1, is_bot: true, first_name: "Bench", username: "bench_bot" };
  const bot = new Bot("1:token-for-benchmarks", { botInfo: me });
  bot.api.config.use(async (_, method, payload) => {
    if (/^(send|edit)(?!.*Draft)/.test(method) && JSON.stringify(payload).includes(END))
      waiting.get(Number(payload.chat_id))();
    const message = { message_id: 1, date: 0, from: me, chat: { id: payload?.chat_id, type: "private" } };
    return { ok: true, result: { getMe: me, getMyCommands: [] }[method] ?? message };
  });

  if (name === "hawser") {
    const [{ createGateway }, { telegram }] = await Promise.all(["hawser", "hawser/telegram"].map(load));
    const config = {
      models: { providers: { rig: { baseUrl: baseURL, models: [{ id: "m", contextWindow: 200_000 }] } } },
      agents: { defaults: { model: "rig/m" } },
    };
    await createGateway({ stateDir: dir, tools, config }).connect(telegram(bot, { dmPolicy: "open" }));
  } else if (name === "peer") {
    const [{ stepCountIs, streamText }, { createOpenAICompatible }, { FileAdapter }] = await Promise.all(
      ["ai", "@ai-sdk/openai-compatible", "@grammyjs/storage-file"].map(load),
    );
    const model = createOpenAICompatible({ name: "rig", baseURL })("m");
    bot.use(session({ initial: () => ({ messages: [] }), storage: new FileAdapter({ dirName: dir }) }));
    bot.on("message:text", async (ctx) => {
      ctx.session.messages.push({ role: "user", content: ctx.message.text });
      const result = streamText({ model, tools, messages: ctx.session.messages, stopWhen: stepCountIs(5) });
      let answer = "";
      for await (const piece of result.textStream) answer += piece;
      ctx.session.messages.push(...(await result.response).messages);
      await ctx.reply(answer);
    });
  } else {
    const histories = new Map();
    async function ask(messages) {
      const body = await (
        await fetch(`${baseURL}/chat/completions`, { method: "POST", body: JSON.stringify({ messages }) })
      ).text();
      return body
        .split("\n\n")
        .slice(0, -2)
        .map((event) => JSON.parse(event.slice(6)).choices[0].delta);
    }
    bot.on("message:text", async (ctx) => {
      const messages = histories.get(ctx.chatId) ?? histories.set(ctx.chatId, []).get(ctx.chatId);
      messages.push({ role: "user", content: ctx.message.text });
      const [call] = await ask(messages);
      messages.push(call, { role: "tool", content: JSON.stringify(await lookUp({ order: "A1" })) });
      const content = (await ask(messages)).map((delta) => delta.content ?? "").join("");
      messages.push({ role: "assistant", content });
      await ctx.reply(content);
    });
  }

  let updates = 0;
  function turn(id) {
    const message = {
      message_id: ++updates,
      date: Math.floor(Date.now() / 1000),
      chat: { id, type: "private" },
      from: { id, is_bot: false, first_name: "User" },
      text: `where is order ${updates}?`,
    };
    return Promise.all([
      new Promise((done) => waiting.set(id, done)),
      bot.handleUpdate({ update_id: updates, message }),
    ]);
  }
  const talk = (first, chats, turns) =>
    Promise.all(
      Array.from({ length: chats }, async (_, i) => {
        for (let n = 0; n < turns; n++) await turn(first + i);
      }),
    );
  const [chats, turns] = [values.chats, values.turns].map(Number);
  await talk(100_000, 50, 4);
  const before = process.cpuUsage();
  await talk(1000, chats, turns);
  const { user, system } = process.cpuUsage(before);
  console.log((user + system) / 1000 / chats / turns);
  fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  process.exit(0);
}

function startModel() {
  const event = (delta, finish = null) =>
    `data: ${JSON.stringify({ id: "c", created: 1, model: "m", choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
  const words = Array.from({ length: 149 }, (_, i) =>
    event({ content: i % 40 === 39 ? "**soon**.\n\n" : "word " }),
  ).join("");
  let calls = 0;
  const call = () =>
    event({
      role: "assistant",
      tool_calls: [
        { index: 0, id: `c${++calls}`, type: "function", function: { name: "lookUp", arguments: '{"order":"A1"}' } },
      ],
    });
  async function answer(req, res) {
    const chunks = [];
    for await (const chunk of req) chunks.push(chunk);
    const hasResult = JSON.parse(Buffer.concat(chunks)).messages.at(-1).role === "tool";
    res
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(
        `${hasResult ? words + event({ content: END }) + event({}, "stop") : call() + event({}, "tool_calls")}data: [DONE]\n\n`,
      );
  }
  const server = createServer((req, res) => void answer(req, res));
  server.keepAliveTimeout = 120_000;
  return new Promise((ready) =>
    server.listen(0, "127.0.0.1", () => ready(`http://127.0.0.1:${server.address().port}/v1`)),
  );
}

if (values.subject) await subject(values.subject, values.url);
installPeers();
const url = await startModel();
const runs = { hawser: [], peer: [], floor: [] };
for (let round = 0; round < Number(values.rounds); round++) {
  for (const [name, list] of Object.entries(runs)) {
    const args = [
      fileURLToPath(import.meta.url),
      "--subject",
      name,
      "--url",
      url,
      "--chats",
      values.chats,
      "--turns",
      values.turns,
    ];
    list.push(Number((await promisify(execFile)(process.execPath, args, { timeout: 300_000 })).stdout));
  }
}

console.log(
  JSON.stringify({
    cpuMsPerTurn: Object.fromEntries(
      Object.entries(runs).map(([name, list]) => [name, Number(median(list).toFixed(2))]),
    ),
  }),
);
process.exit(0);
