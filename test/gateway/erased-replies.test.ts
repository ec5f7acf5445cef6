// A reply may be erased at any point of its way out. Nothing about it is sent or stored after that.
import { SendError } from "hawser";
import { describe, expect, it, vi } from "vitest";
import { link, startChat } from "../support/dialogue.ts";
import { REAL_STORES } from "../support/stores.ts";
import { deferred, eventually } from "../support/waiting.ts";

const IN_ROOMS = { channels: { telegram: { groupPolicy: "open" as const } } };
const ALICES_DM = "out:telegram:default:fake:alice";
const FILES = [{ name: "debt.txt", mimeType: "text/plain", data: Buffer.from("my debt") }];
const withBills = (gateway) => gateway.command("bills", { private: true, run: () => "my debt" });

/** A step that the test lets end. */
function heldStep() {
  const [begun, released] = [deferred(), deferred()];
  return { begun: begun.promise, release: released.resolve, run: () => (begun.resolve(), released.promise) };
}

/** Forgets Alice, and gives her reply's lane. The step ends while the erasure is being saved, so the reply still seems to wait. */
async function erasedDuring({ gateway, store }, step) {
  await step.begun;
  const lane = await outboxOf({ store });
  const commit = store.commit.bind(store);
  store.commit = (change, claim) => {
    const outcome = commit(change, claim);
    if (!claim && change.dequeue?.length) step.release();
    return outcome;
  };
  await gateway.forget("telegram:alice");
  return lane;
}

/** Forgets Alice. The step ends, and the outbox commits what follows, between the erasure's reading and its commit. */
async function erasedJustAfter({ gateway, store }, step, alsoAwaited = async () => {}) {
  await step.begun;
  const commit = store.commit.bind(store);
  const outboxWrote = deferred();
  store.commit = async (change, claim) => {
    if (!claim && change.dequeue?.length) {
      step.release();
      await outboxWrote.promise;
      await alsoAwaited();
    }
    const outcome = await commit(change, claim);
    if (claim && change.records?.some(({ table }) => table === "takeBacks")) outboxWrote.resolve();
    return outcome;
  };
  await gateway.forget("telegram:alice");
}

/** Resolves once the step's lane has been let go, with all that the store holds about replies. */
async function whatIsLeft({ store }, lane: string) {
  await eventually(async () => (await store.claim(lane))!.release());
  const records = ["sentChunks", "sendRetries"].flatMap((table) => [...store.records(table)]);
  return [...(await store.lanes()), ...(await store.files.owners()), ...records];
}

const outboxOf = async ({ store }) => (await store.lanes()).find((lane) => lane.startsWith("out:"));
const textsIn = (chat) => chat.channel("telegram").messages.map(({ text }) => text);

/** The next send waits for the step, and then ends as `end` says. */
function holdSend(chat, step, end?: () => never) {
  const channel = chat.channel("telegram");
  const sendNow = channel.send.bind(channel);
  const send = vi.spyOn(channel, "send");
  return send.mockImplementationOnce((...args) => step.run().then(() => (end ?? sendNow)(...args)));
}

const failing = (error: Error) => () => {
  throw error;
};

describe.each(REAL_STORES)("on $name, a reply that is erased", ({ makeStore }) => {
  it("while a hook runs is not stored again, nor are the hook's files", async () => {
    const step = heldStep();
    const setUp = (gateway) => gateway.onReply((reply) => step.run().then(() => ({ ...reply, files: FILES })));
    const chat = await startChat({}, { store: makeStore(), setUp });
    await chat.alice.on("telegram").sends("my debt");
    expect(await whatIsLeft(chat, await erasedDuring(chat, step))).toEqual([]);
    expect(textsIn(chat)).toEqual([]);
  });

  it("while its room refuses it does not move to a DM", async () => {
    const step = heldStep();
    const chat = await startChat(IN_ROOMS, { store: makeStore(), setUp: withBills });
    holdSend(chat, step, failing(new SendError("final", "refused")));
    await chat.alice.on("telegram").in("-100").sends("/bills");
    expect(await whatIsLeft(chat, await erasedDuring(chat, step))).toEqual([]);
    expect(textsIn(chat)).toEqual([]);
  });

  it("just after it moved to a DM is not sent there", async () => {
    const step = heldStep();
    const chat = await startChat(IN_ROOMS, { store: makeStore(), setUp: withBills });
    const send = holdSend(chat, step, failing(new SendError("final", "refused"))).mockRejectedValue(new Error("down"));
    await chat.alice.on("telegram").in("-100").sends("/bills");
    await erasedJustAfter(chat, step);
    expect(await chat.store.lanes()).toEqual([]);
    send.mockRestore();
    await eventually(async () => {
      await chat.clock.advance("1m");
      await (await chat.store.claim(ALICES_DM))!.release();
    });
    expect(textsIn(chat)).toEqual([]);
  });

  it("while it moves to a DM that was not yet listed is found there", async () => {
    const step = heldStep();
    const chat = await startChat(IN_ROOMS, { store: makeStore(), setUp: withBills });
    const { gateway, store } = chat;
    holdSend(chat, step, failing(new SendError("final", "refused"))).mockRejectedValue(new Error("down"));
    await chat.alice.on("telegram").in("-100").sends("/bills");
    await step.begun;
    const [room, queue] = [await outboxOf(chat), store.queue.bind(store)];
    store.queue = async (lane) => {
      if (lane !== room) return queue(lane);
      store.queue = queue;
      step.release();
      await eventually(async () => expect(await store.lanes()).toEqual([ALICES_DM]));
      return queue(lane);
    };
    await gateway.forget("telegram:alice");
    expect(await store.lanes()).toEqual([]);
  });

  it("just after a hook gave it files takes them along", async () => {
    const step = heldStep();
    const setUp = (gateway) => gateway.onReply((reply) => step.run().then(() => ({ ...reply, files: FILES })));
    const chat = await startChat({}, { store: makeStore(), setUp });
    const send = vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
    await chat.alice.on("telegram").sends("my debt");
    await erasedJustAfter(chat, step, () => eventually(() => expect(send).toHaveBeenCalled()));
    expect(await chat.store.files.owners()).toEqual([]);
  });

  it("just after its wait was noted takes the note along", async () => {
    const step = heldStep();
    const chat = await startChat({}, { store: makeStore() });
    holdSend(chat, step, failing(new SendError("passing", "slow down for alice", 61_000)));
    await chat.alice.on("telegram").sends("hello");
    await erasedJustAfter(chat, step);
    expect([...chat.store.records("sendRetries")]).toEqual([]);
  });

  it("while it is sent to a DM leaves no note for its room", async () => {
    const step = heldStep();
    const chat = await startChat(IN_ROOMS, { store: makeStore(), setUp: withBills });
    const channel = chat.channel("telegram");
    const sendNow = channel.send.bind(channel);
    vi.spyOn(channel, "send")
      .mockRejectedValueOnce(new SendError("final", "refused"))
      .mockImplementationOnce((...args) => step.run().then(() => sendNow(...args)));
    await chat.alice.on("telegram").in("-100").sends("/bills");
    expect(await whatIsLeft(chat, await erasedDuring(chat, step))).toEqual([]);
    expect(channel.messages.map(({ to }) => to.chatType)).toEqual(["direct"]);
  });

  it("during its first chunk ends there", async () => {
    const step = heldStep();
    const chat = await startChat({}, { store: makeStore(), agent: () => "word ".repeat(3000) });
    holdSend(chat, step);
    await chat.alice.on("telegram").sends("hello");
    expect(await whatIsLeft(chat, await erasedDuring(chat, step))).toEqual([]);
    expect(textsIn(chat)).toHaveLength(1);
  });

  it("while its send fails keeps no note of the failure", async () => {
    const step = heldStep();
    const chat = await startChat({}, { store: makeStore() });
    holdSend(chat, step, failing(new SendError("passing", "slow down for alice", 61_000)));
    await chat.alice.on("telegram").sends("hello");
    const lane = await erasedDuring(chat, step);
    await eventually(async () => {
      await chat.clock.advance("2m");
      await (await chat.store.claim(lane))!.release();
    });
    expect(await whatIsLeft(chat, lane)).toEqual([]);
    expect(textsIn(chat)).toEqual([]);
  });
});

it.each([
  { key: "telegram:group:-100", isKept: false },
  { key: "telegram:direct:alice", isKept: true },
])("an answer that moved to a DM belongs to its room when $key is deleted", async ({ key, isKept }) => {
  const chat = await startChat(IN_ROOMS, { setUp: withBills });
  const room = chat.alice.on("telegram").in("-100");
  await chat.alice.on("telegram").says("hello");
  await room.says("hello");
  const send = vi.spyOn(chat.channel("telegram"), "send");
  send.mockRejectedValueOnce(new SendError("final", "refused")).mockRejectedValue(new Error("down"));
  await room.sends("/bills");
  await eventually(async () => expect(await outboxOf(chat)).toBe(ALICES_DM));
  await chat.gateway.sessions.delete(key);
  expect(JSON.stringify(await chat.store.queue(ALICES_DM)).includes("my debt")).toBe(isKept);
});

it.each(["room", "DM"])("an unlink withholds a private answer that waits in the %s", async (place) => {
  const chat = await startChat(IN_ROOMS, { setUp: withBills });
  await link(chat.alice.on("discord"), chat.alice.on("telegram"));
  chat.channel("telegram").showsPrivately = place === "room";
  const sentBefore = textsIn(chat).length;
  const send = vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
  await chat.alice.on("telegram").in("-100").sends("/bills");
  await eventually(() => expect(send).toHaveBeenCalled());
  await chat.alice.on("discord").sends("/unlink telegram:alice");
  await eventually(() => expect(chat.store.records("takeBacks").size).toBe(1));
  send.mockRestore();
  await eventually(async () => {
    await chat.clock.advance("1m");
    expect(await chat.store.lanes()).toEqual([]);
  });
  const texts = textsIn(chat).slice(sentBefore).join();
  expect(texts).toContain("no longer linked");
  expect(texts).not.toContain("my debt");
});

it("deleting a room's session tells the room once, and each member whose private answer waited", async () => {
  const chat = await startChat(IN_ROOMS, { setUp: withBills });
  const channel = chat.channel("telegram");
  channel.showsPrivately = true;
  const [alice, bob] = [chat.alice, chat.bob].map((user) => user.on("telegram").in("-100"));
  const send = vi.spyOn(channel, "send").mockRejectedValue(new Error("down"));
  await alice.sends("hello");
  await alice.sends("/bills");
  await bob.sends("/bills");
  await alice.sends("/help");
  await bob.sends("/help");
  await chat.person("carol").on("telegram").in("-100").sends("/help", { replyHandle: "token" });
  await eventually(async () => expect(await chat.store.queue(await outboxOf(chat))).toHaveLength(6));
  await chat.gateway.sessions.delete("telegram:group:-100");
  send.mockRestore();
  await eventually(async () => {
    await chat.clock.advance("1m");
    expect(await chat.store.lanes()).toEqual([]);
  });
  const readers = channel.messages.map(({ to }) => (to.isPrivate ? `only ${to.peerId}` : "room"));
  expect(readers.sort()).toEqual(["only alice", "only bob", "only carol", "room"]);
  for (const text of textsIn(chat)) expect(text).toMatch(/^This conversation was deleted/);
});

it.each([
  { place: "room", key: "telegram:group:-100" },
  { place: "DM", key: "telegram:direct:alice" },
])("deleting a $place's session answers each menu command that waited, and the chat once", async ({ place, key }) => {
  const chat = await startChat(IN_ROOMS, { setUp: withBills });
  const channel = chat.channel("telegram");
  channel.showsPrivately = true;
  const alice = place === "room" ? chat.alice.on("telegram").in("-100") : chat.alice.on("telegram");
  const send = vi.spyOn(channel, "send").mockRejectedValue(new Error("down"));
  await alice.sends("hello");
  await alice.sends("/help");
  await alice.sends("/help", { replyHandle: "first" });
  await alice.sends("/bills", { replyHandle: "second" });
  await eventually(async () => expect(await chat.store.queue(await outboxOf(chat))).toHaveLength(4));
  await chat.gateway.sessions.delete(key);
  send.mockRestore();
  await eventually(async () => {
    await chat.clock.advance("1m");
    expect(await chat.store.lanes()).toEqual([]);
  });
  expect(channel.messages.map(({ to }) => to.replyHandle ?? "chat").sort()).toEqual(["chat", "first", "second"]);
  for (const text of textsIn(chat)) expect(text).toMatch(/^This conversation was deleted/);
});

it("forgetting a member erases the answer to their menu command in a room, and no other member's", async () => {
  const chat = await startChat(IN_ROOMS, { setUp: (gateway) => gateway.command("ping", { run: () => "pong" }) });
  vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
  for (const name of ["alice", "bob"]) await chat[name].on("telegram").in("-100").sends("/ping", { replyHandle: name });
  const waiting = async () => (await chat.store.queue(await outboxOf(chat))).map(({ body }) => body.to.replyHandle);
  await eventually(async () => expect(await waiting()).toHaveLength(2));
  await chat.gateway.forget("telegram:alice");
  expect(await waiting()).toEqual(["bob"]);
});

it("the mark of an erased reply goes with the first erasure after a day", async () => {
  const chat = await startChat();
  vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
  const marksAfterForgetting = async (name: "alice" | "bob") => {
    await chat[name].on("telegram").sends("hello");
    await eventually(async () => expect(await outboxOf(chat)).toBeDefined());
    await chat.gateway.forget(`telegram:${name}`);
    return chat.store.records("takeBacks").size;
  };
  expect([await marksAfterForgetting("alice"), await marksAfterForgetting("bob")]).toEqual([1, 2]);
  await chat.clock.advance("25h");
  expect(await marksAfterForgetting("alice")).toBe(1);
});
