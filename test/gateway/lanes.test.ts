import { SendError } from "hawser";
import { describe, expect, test, vi } from "vitest";
import { lastPrompt, MODELS, slowAgent, startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

describe("a running turn", () => {
  test.each(["/stop", "/new", "/reset"])("is shown by /status and ended at once by %s", async (command) => {
    const slow = slowAgent();
    const chat = await startChat({}, slow);
    const alice = chat.alice.on("telegram");
    await alice.sends("slow marker");
    const turn = await slow.started;
    await alice.sends("second");
    await alice.sends("third");
    await chat.clock.advance("40s");
    expect(await alice.asks("/status")).toContain("Answering for 40s · 2 messages are waiting");
    expect(await alice.says(command)).toContain("Stopped the running turn and cancelled 2 waiting messages.");
    expect(turn.signal.aborted).toBe(true);
    slow.release();
    expect(await alice.says("next")).toBe("re: next");
    const kept = command === "/stop" ? ["slow marker", "[This turn was stopped here.]"] : [];
    expect(chat.turns.at(-1)!.messages.map(({ content }) => content)).toEqual([...kept, "next"]);
    expect(alice.replies).toHaveLength(3);
  });

  test("is waited for by the next message, which sees its answer", async () => {
    const slow = slowAgent();
    const chat = await startChat({}, slow);
    await chat.alice.on("telegram").sends("slow one");
    await chat.clock.advance("40s");
    await chat.alice.on("telegram").sends("two");
    await chat.clock.advance("50s");
    slow.release();
    await chat.gateway.idle();
    expect(chat.alice.on("telegram").replies).toEqual(["re: slow one", "re: two"]);
    expect(lastPrompt(chat)).toContain("re: slow one");
  });

  test("is not interrupted by a /new that is refused", async () => {
    const slow = slowAgent();
    const { alice } = await startChat(MODELS, slow);
    await alice.on("telegram").sends("slow one");
    expect(await alice.on("telegram").asks("/new modle-b")).toContain("Did you mean model-b?");
    slow.release();
    expect(await alice.on("telegram").hears("re:")).toBe("re: slow one");
  });

  test("finishes before a timed reset", async () => {
    const slow = slowAgent();
    const chat = await startChat({}, slow);
    const alice = chat.alice.on("telegram");
    chat.clock.set("2030-01-08T03:59:00Z");
    await alice.sends("slow one");
    await chat.clock.advance("2m");
    await alice.asks("/status");
    await alice.sends("two");
    slow.release();
    await chat.gateway.idle();
    expect(alice.replies.slice(1)).toEqual(["re: slow one", expect.stringContaining("daily reset"), "re: two"]);
  });

  test("that another chat cancels is not cancelled in silence", async () => {
    const slow = slowAgent();
    const { alice, bob } = await startChat({ session: { dmScope: "main" } }, slow);
    await alice.on("telegram").sends("slow one");
    await bob.on("discord").says("/stop");
    expect(alice.on("telegram").replies).toEqual([expect.stringContaining("cancelled by /stop")]);
  });

  test("that times out is reported, and the next message is answered", async () => {
    const slow = slowAgent();
    const { alice, clock } = await startChat({}, slow);
    await alice.on("telegram").sends("slow one");
    await clock.advance("301s");
    expect(await alice.on("telegram").hears("Sorry")).toContain("did not finish within 300 seconds");
    expect(await alice.on("telegram").says("next")).toBe("re: next");
  });

  test("shows a typing indicator only once it is slow", async () => {
    const chat = await startChat({}, slowAgent());
    await chat.alice.on("telegram").says("quick");
    await chat.alice.on("telegram").sends("slow");
    expect(chat.channel("telegram").typingAt).toHaveLength(0);
    await chat.clock.advance("10s");
    expect(chat.channel("telegram").typingAt).toHaveLength(3);
  });
});

test("messages that arrive together act in order", async () => {
  const chat = await startChat(MODELS);
  const alice = chat.alice.on("telegram");
  await alice.says("old");
  await Promise.all(["/new", "/model fast", "/status", "first"].map((text) => alice.sends(text)));
  await chat.gateway.idle();
  expect(alice.replies.slice(3)).toEqual([expect.stringContaining("Model: vendor/model-b"), "re: first"]);
  expect(chat.turns.at(-1)).toMatchObject({ messages: [{ content: "first" }], model: { id: "model-b" } });
});

describe("after a crash", () => {
  test("waiting messages are answered once, in order, with an attempt number", async () => {
    const slow = slowAgent();
    const chat = await startChat({}, slow);
    await chat.alice.on("telegram").sends("slow one");
    await chat.alice.on("telegram").sends("two");
    await slow.started;
    await chat.restart();
    slow.release();
    await chat.gateway.idle();
    expect(chat.alice.on("telegram").replies).toEqual(["re: slow one", "re: two"]);
    expect(chat.turns.map(({ attempt }) => attempt)).toEqual([1, 2, 1]);
  });

  test("a redelivered message is dropped, and a redelivered /new does not reset again", async () => {
    const chat = await startChat();
    const alice = chat.alice.on("telegram");
    await alice.says("/new", { id: "10" });
    await alice.says("marker", { id: "11" });
    await chat.restart();
    expect([await alice.sends("/new", { id: "10" }), await alice.sends("marker", { id: "11" })]).toEqual([
      "duplicate",
      "duplicate",
    ]);
    await alice.says("still there?");
    expect(lastPrompt(chat)).toContain("marker");
  });

  test("the prompt of /new runs again without a second reset", async () => {
    const slow = slowAgent();
    const rollovers: string[] = [];
    const chat = await startChat(
      {},
      { ...slow, setUp: (gateway) => gateway.onRollover(({ reason }) => rollovers.push(reason)) },
    );
    await chat.alice.on("telegram").says("old");
    await chat.alice.on("telegram").sends("/new slow start");
    await slow.started;
    await chat.restart();
    slow.release();
    await chat.alice.on("telegram").hears("re: slow start");
    expect(rollovers).toEqual(["new"]);
  });

  test("a message that is cut short five times is given up visibly", async () => {
    const chat = await startChat({}, slowAgent());
    await chat.alice.on("telegram").sends("slow poison");
    for (let runs = 1; runs <= 5; runs++) {
      await vi.waitFor(() => expect(chat.turns).toHaveLength(runs), { interval: 1 });
      await chat.restart();
    }
    expect(await chat.alice.on("telegram").hears("Sorry")).toContain("given it up");
    expect(await chat.alice.on("telegram").says("next")).toBe("re: next");
  });

  test("pending work resumes only on the same bot", async () => {
    const slow = slowAgent();
    const chat = await startChat({}, slow);
    await chat.alice.on("telegram").sends("slow one");
    await slow.started;
    chat.channel("telegram").botId = "another";
    await chat.restart();
    slow.release();
    expect(await chat.alice.on("telegram").says("two")).toBe("re: two");
    chat.channel("telegram").botId = "fake";
    await chat.restart();
    await chat.gateway.idle();
    expect(chat.alice.on("telegram").replies).toEqual(["re: two", "re: slow one"]);
  });

  test("only the chunks that were not sent go out", async () => {
    const chat = await startChat(
      {},
      { agent: () => ["a", "b", "c"].map((letter) => letter.repeat(3000)).join("\n\n") },
    );
    const telegram = chat.channel("telegram");
    const send = telegram.send.bind(telegram);
    const spy = vi.spyOn(telegram, "send").mockImplementationOnce(send).mockRejectedValue(new Error("network down"));
    await chat.alice.on("telegram").sends("go");
    await vi.waitFor(() => expect(spy).toHaveBeenCalledTimes(2));
    spy.mockRestore();
    await chat.restart();
    await chat.gateway.idle();
    expect(chat.alice.on("telegram").replies.map((reply) => reply[0])).toEqual(["a", "b", "c"]);
  });
});

describe("sending", () => {
  test("waits as long as the platform asks, keeps the order, and holds up no other chat", async () => {
    const chat = await startChat();
    const alice = chat.alice.on("telegram");
    chat.channel("telegram").failNext(new SendError("passing", "slow down", 30_000));
    await alice.sends("one");
    await alice.sends("two");
    await chat.clock.advance("29s");
    expect(await chat.bob.on("telegram").asks("hi")).toBe("re: hi");
    expect(alice.replies).toEqual([]);
    await chat.clock.advance("1s");
    await chat.gateway.idle();
    expect(alice.replies).toEqual(["re: one", "re: two"]);
  });

  test("a refusal for good is recorded once and blocks nothing", async () => {
    const chat = await startChat();
    chat.channel("telegram").failNext(new SendError("final", "chat not found"));
    await chat.alice.on("telegram").says("one");
    await chat.alice.on("telegram").says("two");
    expect(chat.alice.on("telegram").replies).toEqual(["re: two"]);
    expect([...chat.store.records("failures").values()]).toMatchObject([
      { subject: "telegram:alice", reason: "chat not found" },
    ]);
  });
});

describe("a store that fails", () => {
  test("leaves the message unacknowledged", async () => {
    const chat = await startChat();
    vi.spyOn(chat.store, "commit").mockRejectedValueOnce(new Error("disk full"));
    await expect(chat.alice.on("telegram").sends("hi", { id: "1" })).rejects.toThrow("disk full");
    expect(await chat.alice.on("telegram").says("hi", { id: "1" })).toBe("re: hi");
  });

  test("after the model has answered costs no second call", async () => {
    const slow = slowAgent();
    const chat = await startChat({}, slow);
    await chat.alice.on("telegram").sends("slow one");
    await slow.started;
    vi.spyOn(chat.store, "commit").mockRejectedValueOnce(new Error("disk full"));
    slow.release();
    await chat.clock.advance("1s");
    expect(await chat.alice.on("telegram").hears("re:")).toBe("re: slow one");
    expect(chat.turns).toHaveLength(1);
    expect(chat.logs.join()).toContain("disk full");
  });
});

describe("limits", () => {
  test("a message over 100,000 characters is refused", async () => {
    const chat = await startChat();
    expect(await chat.alice.on("telegram").says("x".repeat(100_001))).toContain("the limit is 100,000");
    expect(chat.turns).toEqual([]);
  });

  test("the 51st waiting message is refused, and /status still gets in", async () => {
    const slow = slowAgent();
    const { alice, gateway } = await startChat({}, slow);
    const receipts = await Promise.all(Array.from({ length: 52 }, (_, n) => alice.on("telegram").sends(`slow ${n}`)));
    expect(receipts).toEqual([...Array(51).fill("stored"), "refused"]);
    await alice.on("telegram").hears("already waiting");
    expect(await alice.on("telegram").asks("/status")).toContain("50 messages are waiting");
    slow.release();
    await gateway.idle();
    expect(alice.on("telegram").replies.slice(2)).toEqual(Array.from({ length: 51 }, (_, n) => `re: slow ${n}`));
  });

  test("a sender who floods many rooms delays nobody else", async () => {
    const slow = slowAgent();
    const chat = await startChat(
      { agents: { defaults: { maxConcurrent: 8 } }, channels: { telegram: { groupPolicy: "open" } } },
      slow,
    );
    for (let room = 0; room < 30; room++) await chat.alice.on("telegram").in(`-${room}`).sends("slow flood");
    expect(await chat.bob.on("telegram").asks("hi")).toBe("re: hi");
    expect(await chat.alice.on("telegram").in("-29").asks("/stop")).toBe("Cancelled 1 waiting message.");
    expect(chat.turns).toHaveLength(3);
    slow.release();
    await chat.gateway.idle();
    expect(chat.turns).toHaveLength(30);
  });

  test("no more turns run at once than the bound", async () => {
    const slow = slowAgent();
    const chat = await startChat({ agents: { defaults: { maxConcurrent: 3 } } }, slow);
    for (let id = 0; id < 10; id++) await chat.person(`user${id}`).on("telegram").sends("slow");
    await chat.person("user9").on("telegram").asks("/status");
    expect(chat.turns).toHaveLength(3);
    slow.release();
    await chat.gateway.idle();
    expect(chat.turns).toHaveLength(10);
  });
});

test("close drains the turns in hand", async () => {
  const slow = slowAgent();
  const { alice, gateway } = await startChat({}, slow);
  await alice.on("telegram").sends("slow one");
  await alice.on("telegram").sends("two");
  const closed = gateway.close();
  slow.release();
  await closed;
  expect(alice.on("telegram").replies).toEqual(["re: slow one", "re: two"]);
  await expect(alice.on("telegram").sends("late")).rejects.toThrow("closed");
});

test("a channel that cannot connect says why and leaves the others running", async () => {
  const chat = await startChat();
  const refusal = deferred();
  const result = chat.gateway.connect({
    channel: "irc",
    listen: () => refusal.promise.then(() => Promise.reject(new Error("bad token"))),
    async send() {},
  });
  refusal.resolve();
  expect(await result).toMatchObject({ ok: false, error: { message: "bad token" } });
  expect(await chat.alice.on("telegram").says("hi")).toBe("re: hi");
  expect(chat.logs).toEqual(["irc is not connected: bad token"]);
});
