// The built-in agent, against a provider on loopback that is strict, small or down.
import type { Chat } from "hawser/testing";
import { expect, test } from "vitest";
import { chunk, frames, json, openStream, type Respond, says, startServer } from "../provider/server.ts";
import { startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

const API = "openai-completions";
const refuse = (status: number, message: string) => json(status, { error: { message } }, { "retry-after": "1" });

async function start(answers: Respond[], config = {}) {
  const { baseUrl, requests } = await startServer(answers);
  const models = { providers: { local: { baseUrl, models: [{ id: "m" }] } } };
  const chat = await startChat({ models, channels: { telegram: { groupPolicy: "open" } }, ...config }, { agent: null });
  const lastRequest = () => JSON.stringify(requests.at(-1)!.body.messages);
  return { chat, alice: chat.alice.on("telegram"), requests, lastRequest };
}

/** Lets each retry's wait pass as soon as it begins. */
function skipWaits({ clock }: Chat) {
  const after = clock.after.bind(clock);
  clock.after = (ms, action) => (ms === 1000 ? (setImmediate(action), () => {}) : after(ms, action));
}

test("a 429 is waited out, and an outage drops no message from the history", async () => {
  let status = 429;
  const answer: Respond = (...call) => (status ? refuse(status, "busy") : says(API, "Here."))(...call);
  const { chat, alice, lastRequest } = await start([refuse(429, "busy"), says(API, "First."), answer]);
  skipWaits(chat);
  expect(await alice.says("hello")).toBe("First.");
  status = 503;
  for (const text of ["my question", "try again", "and again"]) expect(await alice.says(text)).toContain("Sorry");
  status = 0;
  expect(await alice.says("now?")).toBe("Here.");
  expect(lastRequest()).toMatch(/my question.*try again.*and again.*now\?/);
});

test("a server that demands alternating roles still answers after a failed turn, an event and a stop", async () => {
  const hung = deferred();
  const strict: Respond = (response, request) => {
    const roles = request.body.messages.slice(1).map(({ role }: any) => role);
    const alternates = roles.every((role: string, index: number) => role === (index % 2 ? "assistant" : "user"));
    (alternates ? says(API, "ok") : refuse(400, "Conversation roles must alternate"))(response, request);
  };
  const { chat, alice } = await start([refuse(400, "no"), () => hung.resolve(), strict]);
  await alice.says("one");
  await alice.sends("two");
  await hung.promise;
  await alice.says("/stop");
  await chat.gateway.notify("The export finished.", { to: "telegram:alice" });
  expect([await alice.says("three"), await alice.says("four")]).toEqual(["ok", "ok"]);
});

test.each([
  ["names its window", "This model's maximum context length is 4096 tokens. However, your messages resulted in more."],
  ["does not", "the request exceeds the available context size, try increasing it"],
])("a server that is smaller than the config says, and %s, answers every message", async (_, complaint) => {
  const overflows = (body: any) => JSON.stringify(body.messages).length / 4 > 4096;
  const summary = json(200, { choices: [{ message: { content: "a summary" }, finish_reason: "stop" }] });
  const answer: Respond = (response, request) =>
    (overflows(request.body) ? refuse(400, complaint) : request.body.stream ? says(API, "ok") : summary)(
      response,
      request,
    );
  const { chat, alice, requests, lastRequest } = await start([answer]);
  for (let n = 0; n < 12; n++) expect(await alice.says("some more words ".repeat(225))).toBe("ok");
  expect(lastRequest()).toContain("a summary");
  expect(requests.filter(({ body }) => overflows(body))).toHaveLength(1);

  const before = await chat.store.row("agent:main:telegram:direct:alice");
  expect(await alice.says("some more words ".repeat(2000))).toContain("too long");
  expect(await chat.store.row("agent:main:telegram:direct:alice")).toEqual(before);
});

test("a provider's error is shown to the owner in a DM, and to nobody else", async () => {
  const { chat, alice } = await start([refuse(402, "Account acme-7 has $0.03 left")], { owner: ["telegram:alice"] });
  expect(await alice.says("hi")).toContain("acme-7");
  for (const other of [alice.in("-1"), chat.bob.on("telegram")])
    expect(await other.says("hi")).toBe("Sorry, I could not answer that. The bot's log has the cause.");
  expect(chat.logs.filter((line) => line.includes("acme-7"))).toHaveLength(3);
});

test("reasoning in the text reaches no preview, chat or later request", async () => {
  const thinking = deferred<Parameters<Respond>[0]>();
  const begins: Respond = (response) => {
    openStream(response).write(frames([chunk({ content: "<think>hmm" })]), () => thinking.resolve(response));
  };
  const { chat, alice, lastRequest } = await start([begins, says(API, "Yes.")]);
  await alice.sends("2+2?");
  const response = await thinking.promise;
  await chat.clock.advance("3s");
  expect(alice.replies).toEqual([]);
  response.end(frames([chunk({ content: "</think>It is four." }, "stop")]));
  expect(await alice.hears("four")).toBe("It is four.");
  await alice.says("sure?");
  expect(lastRequest()).not.toContain("hmm");
});

const RESTART = "(restart)";

test.each([
  ["a model that is known to do so", "qwq-32b", [], false],
  ["a model whose last answer did so", "m", ["hmm\n</think>\n\nHello."], false],
  ["a model whose last answer before a restart did so", "m", ["hmm\n</think>\n\nHello.", RESTART], false],
  ["a model that has stopped doing so", "m", ["hmm\n</think>\n\nHello.", "Hello.", RESTART], true],
  ["a model whose last answer did not", "qwq-32b", ["Hello."], true],
])("text before a lone closing tag is previewed only if it may be an answer: %s", async (_, id, earlier, isShown) => {
  const [begun, closed] = [deferred(), deferred()];
  async function* write(text) {
    if (text !== "2+2?") return yield text;
    yield "let me see";
    begun.resolve();
    await closed.promise;
    yield "\n</think>\n\nIt is four.";
  }
  const models = { providers: { local: { baseUrl: "http://127.0.0.1:1", models: [{ id }] } } };
  const config = { models, agents: { defaults: { model: `local/${id}` } } };
  const chat = await startChat(config, { agent: ({ text }) => write(text) });
  const alice = chat.alice.on("telegram");
  for (const text of earlier) await (text === RESTART ? chat.restart() : alice.says(text));
  await alice.sends("2+2?");
  await begun.promise;
  await chat.clock.advance("3s");
  expect(alice.replies.includes("let me see")).toBe(isShown);
  closed.resolve();
  expect(await alice.hears("four")).toBe("It is four.");
});

test("each message carries its time in the session's zone, and earlier ones never change", async () => {
  const { chat, alice, requests } = await start([says(API)], { session: { timezone: "Asia/Kolkata" } });
  await alice.says("What day is it?");
  await chat.clock.advance("90m");
  await chat.restart();
  await alice.says("And now?");
  const [first, second] = requests.map(({ body }) => body.messages);
  expect(first[1].content).toBe("[Mon 2030-01-07 17:30 UTC+5:30] What day is it?");
  expect(second.slice(0, 2)).toEqual(first);
  expect(second[3].content).toBe("[Mon 2030-01-07 19:00 UTC+5:30] And now?");
});
