// An adapter that the bridge knows nothing of. It is a stand-in that does what Chat SDK's interface allows.
import { expect, it, onTestFinished } from "vitest";
import { chatSdk } from "../../adapters/chat-sdk/index.ts";
import { createGateway, memoryStore } from "../../src/index.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { gate, OPEN } from "../docking/running.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";

const user = { userId: "ann", fullName: "Ann", isBot: false, isMe: false };
const message = (id, text, fields = {}) => ({
  id,
  text,
  author: user,
  metadata: { dateSent: new Date(0), edited: false },
  attachments: [],
  ...fields,
});

async function serve(options = {}) {
  const posts: [string, any][] = [];
  const [turns, clock, store] = [[] as any[], new FakeClock(), memoryStore()];
  let chat, onRequest;
  const channel = chatSdk(
    {
      name: "acme-chat",
      userName: "helper",
      initialize: async (given) => void (chat = given),
      handleWebhook: async (_, given) => (onRequest(chat, given), new Response("ok")),
      isDM: (id) => id.startsWith("acme-chat:dm"),
      channelIdFromThreadId: (id) => id.split(":", 2).join(":"),
      postMessage: async (id, postable) => ({ id: String(posts.push([id, postable])) }),
      fetchMessages: async () => ({ messages: [] }),
      rehydrateAttachment: (file) => ({ ...file, fetchData: async () => Buffer.from(`bytes of ${file.url}`) }),
      startTyping: async () => {},
    } as any,
    { ...OPEN, ...options },
  );
  const agent = async (turn) => (turns.push(turn), `re: ${turn.text}${(await turn.attachments[0]?.read()) ?? ""}`);
  const gateway = createGateway({ agent, stateDir: tempDir(), store, clock, api: false });
  onTestFinished(() => gateway.close());
  await gateway.connect(channel);
  const request = (action) => ((onRequest = action), channel.webhook(new Request("http://127.0.0.1/")));
  return { channel, posts, turns, clock, store, request, state: chat.getState() };
}

it("answers a mention in its thread, in plain text that pings nobody", async () => {
  const { channel, posts, turns, request } = await serve();
  await request((chat) => chat.processMessage(null, "acme-chat:room:7", message("7", "@helper **tell** @all <!here>")));
  await eventually(() => expect(posts).toEqual([["acme-chat:room:7", { raw: "re: tell @\u200Ball <\u200B!here>" }]]));
  expect(turns[0].session.key).toBe("agent:main:acmechat:group:room:thread:room%3a7");
  expect(["edit", "sendFile"].filter((member) => member in channel)).toEqual([]);
});

it("takes a name and abilities from its options", async () => {
  const { channel } = await serve({ channel: "acme", abilities: { edits: true, maxButtons: 5 } });
  expect(channel).toMatchObject({ channel: "acme", maxButtons: 5, edit: expect.any(Function) });
});

it("acknowledges only after work in the background, and keeps a slow message before a quick one", async () => {
  const { turns, request } = await serve();
  const [lookUp, parse] = [gate(), gate()];
  let isAnswered = false;
  const answered = request((chat, options) => {
    const work = lookUp.opened.then(() => {
      chat.processMessage(null, "acme-chat:dm1", () => parse.opened.then(() => message("1", "slow")), options);
      chat.processMessage(null, "acme-chat:dm1", message("2", "quick"), options);
    });
    options.waitUntil(work);
  }).then(() => (isAnswered = true));
  for (const step of [lookUp, parse]) {
    await new Promise(setImmediate);
    expect(isAnswered).toBe(false);
    step.open();
  }
  await answered;
  await eventually(() => expect(turns.map(({ text }) => text)).toEqual(["slow", "quick"]));
});

it("takes slash commands and quotes, and leaves other events and the host's buttons alone", async () => {
  const { posts, turns, request } = await serve();
  const threadId = "acme-chat:dm1";
  await request((chat) => {
    chat.processReaction({});
    chat.processAction({ actionId: "hosts-own", threadId, user, raw: {} });
    chat.processMessage(null, threadId, message("1", "echo", { author: { ...user, isMe: true } }));
    chat.processSlashCommand({ command: "/whoami", text: "", channelId: threadId, user, raw: {} });
    chat.processMessage(null, threadId, message("3", "Why?", { replyTo: message("2", "It rains") }));
  });
  await eventually(() =>
    expect(posts.map(([, { raw }]) => raw)).toEqual([expect.stringContaining(":ann"), "re: Why?"]),
  );
  expect(JSON.stringify(turns[0].modelMessages)).toContain("It rains");
});

it("gives the adapter a state store with lifetimes, lists and locks", async () => {
  const { state, clock } = await serve();
  const firsts = await Promise.all([1, 2].map((value) => state.setIfNotExists("key", value, 1000)));
  expect([firsts, await state.get("key")]).toEqual([[true, false], 1]);
  for (const item of [1, 2, 3]) await state.appendToList("list", item, { maxLength: 2 });
  expect(await state.getList("list")).toEqual([2, 3]);
  const lock = await state.acquireLock("thread", 1000);
  await clock.advance(999);
  expect([await state.acquireLock("thread", 1000), await state.setIfNotExists("key", 3, 1000)]).toEqual([null, false]);
  await clock.advance(1);
  const next = await state.acquireLock("thread", 1000);
  await state.releaseLock(lock);
  expect([await state.get("key"), await state.extendLock(lock, 1), await state.extendLock(next, 1)]).toEqual([
    null,
    false,
    true,
  ]);
});

it("hands over a file, which the adapter fetches", async () => {
  const { posts, request } = await serve();
  const attachments = [{ type: "file", name: "a.bin", url: "acme://files/1" }];
  await request((chat) => chat.processMessage(null, "acme-chat:dm1", message("1", "", { attachments })));
  await eventually(() => expect(posts).toEqual([["acme-chat:dm1", { raw: "re: bytes of acme://files/1" }]]));
});

it("does not take message 7 for the first of thread 17", async () => {
  const { turns, request } = await serve();
  for (const [id, text] of Object.entries({ 7: "@helper called in", 8: "between us", 9: "@helper again" }))
    await request((chat) => chat.processMessage(null, "acme-chat:room:17", message(id, text)));
  await eventually(() => expect(turns.at(-1).text).toBe("again"));
  expect(turns.map(({ text }) => text)).toEqual(["called in", "again"]);
});

it("can reach a refused stranger while their pairing code lasts, and then keeps no note of them", async () => {
  const { channel, clock, posts, request, state, store } = await serve({ dmPolicy: "pairing" });
  await request((chat) => chat.processMessage(null, "acme-chat:dm1", message("1", "hello")));
  await eventually(() => expect(posts).toHaveLength(1));
  await clock.advance("1h");
  await channel.send({ chatType: "direct", peerId: "ann" }, { text: "Approved" });
  expect(posts[1]).toEqual(["acme-chat:dm1", { raw: "Approved" }]);
  await clock.advance("1h");
  await state.set("other", 1);
  expect([...store.records("notes:acmechat:default").keys()]).toEqual(["value:other"]);
});
