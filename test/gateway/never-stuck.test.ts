import { type Context, type FailureError, type Gateway, memoryStore, SendError } from "hawser";
import { describe, expect, test, vi } from "vitest";
import { slowAgent, startChat } from "../support/dialogue.ts";
import { never } from "../support/waiting.ts";

const OPEN_ROOMS = { channels: { telegram: { groupPolicy: "open" as const } } };

test.each<[string, (gateway: Gateway) => unknown]>([
  ["command returns 42", (gateway) => gateway.command("x", () => 42 as never)],
  [
    "middleware replies with an object",
    (gateway) => gateway.use((ctx, next) => (ctx.text === "/x" ? ctx.reply({} as never) : next())),
  ],
  [
    "middleware answers with a number",
    (gateway) => gateway.use((ctx, next) => (ctx.text === "/x" ? (ctx.answer = 7 as never) : next())),
  ],
])("when a host's %s, the error comes at once and the chat goes on", async (_, setUp) => {
  const { alice } = await startChat({}, { setUp });
  expect(await alice.on("telegram").says("/x")).toMatch(/must be a string/);
  expect(await alice.on("telegram").says("hi")).toBe("re: hi");
});

test.each<[string, (gateway: Gateway) => unknown]>([
  ["middleware before the agent", (gateway) => gateway.use((ctx, next) => (ctx.text === "/x" ? never() : next()))],
  [
    "middleware after the agent",
    (gateway) => gateway.use((ctx, next) => next().then(() => ctx.text === "/x" && never())),
  ],
  ["a command", (gateway) => gateway.command("x", never)],
])("the time-out covers %s that never ends", async (_, setUp) => {
  const chat = await startChat({}, { setUp });
  const alice = chat.alice.on("telegram");
  await alice.sends("/x");
  await alice.sends("hi");
  await chat.clock.advance("301s");
  await chat.gateway.idle();
  expect(alice.replies).toEqual([expect.stringContaining("did not finish within 300 seconds"), "re: hi"]);
});

test.each<[string, (ctx: Context, next: () => Promise<void>) => unknown]>([
  ["replies", (ctx) => ctx.reply("Not now.")],
  ["throws", () => Promise.reject(new Error("no"))],
])("a /new that middleware refuses as it %s interrupts nothing", async (_, refuse) => {
  const slow = slowAgent();
  const chat = await startChat(
    {},
    { ...slow, setUp: (gateway) => gateway.use((ctx, next) => (ctx.command ? refuse(ctx, next) : next())) },
  );
  const alice = chat.alice.on("telegram");
  await alice.sends("slow");
  const turn = await slow.started;
  for (const text of ["second", "third"]) await alice.sends(text);
  expect(await alice.asks("/new")).toMatch(/^(Not now|\/new failed)/);
  slow.release();
  await chat.gateway.idle();
  expect(alice.replies.slice(1)).toEqual(["re: slow", "re: second", "re: third"]);
  expect([turn.signal.aborted, chat.turns.length]).toEqual([false, 3]);
});

test("an error with no message is one failed turn", async () => {
  const agent = vi.fn(() => Promise.reject(Object.assign(new Error(), { message: undefined })));
  const { alice } = await startChat({}, { agent });
  expect(await alice.on("telegram").says("hi")).toContain("Sorry");
  expect(agent).toHaveBeenCalledTimes(1);
});

test.each(["conflicts", "cannot be read"])(
  "a job whose session always %s is tried with pauses, and then given up aloud",
  async (fault) => {
    const store = memoryStore();
    const commit = store.commit.bind(store);
    const chat = await startChat({}, { store });
    const spy =
      fault === "conflicts"
        ? vi
            .spyOn(store, "commit")
            .mockImplementation(async (change, claim) => (change.sessions?.length ? "conflict" : commit(change, claim)))
        : vi.spyOn(store, "row").mockRejectedValue(new Error("EISDIR"));
    await chat.alice.on("telegram").sends("hi");
    await chat.clock.advance(0);
    expect(spy.mock.calls.length).toBeLessThan(10);
    await chat.clock.advance("1m");
    expect(chat.alice.on("telegram").replies).toEqual([expect.stringContaining("Sorry")]);
    expect(await store.lanes()).toEqual([]);
  },
);

describe("one sender", () => {
  test("cannot fill a room with commands or messages", async () => {
    const slow = slowAgent();
    const chat = await startChat(OPEN_ROOMS, slow);
    const [flooder, other] = [chat.bob, chat.alice].map((person) => person.on("telegram").in("-1"));
    await flooder!.sends("slow");
    await Promise.all(Array.from({ length: 200 }, (_, n) => flooder!.sends(n % 2 ? "/whoami" : `spam ${n}`)));
    expect(await other!.sends("my question")).toBe("stored");
    slow.release();
    await other!.hears("re: my question");
    expect(other!.replies.filter((reply) => reply.includes("did not take")).length).toBe(10);
  });

  test("cannot queue exports without bound while files are refused, and still gets short replies", async () => {
    const chat = await startChat({}, { agent: ({ kind }) => (kind === "compact" ? "summary" : "x".repeat(99_000)) });
    const alice = chat.alice.on("telegram");
    for (let n = 0; n < 20; n++) await alice.says("more");
    const sendFile = vi
      .spyOn(chat.channel("telegram"), "sendFile")
      .mockRejectedValue(new SendError("passing", "429", 60_000));
    for (let n = 0; n < 40; n++) await alice.sends("/export");
    await chat.clock.advance(0);
    const queued = await Promise.all((await chat.store.lanes()).map((lane) => chat.store.queue(lane)));
    expect(JSON.stringify(queued).length).toBeLessThan(15_000_000);
    sendFile.mockRestore();
    await chat.clock.advance("1m");
    await chat.gateway.idle();
    expect(alice.lastReply).toMatch(/too many/i);
    expect(await alice.says("/whoami")).toContain("You are");
  });

  test("costs no more work each time that their long reply is tried again", async () => {
    const chat = await startChat({}, { agent: () => "word ".repeat(4000) });
    const escape = vi.fn((text) => text);
    const channel = Object.assign(chat.channel("telegram"), { format: { maxLength: 4000, escape } });
    const send = vi.spyOn(channel, "send").mockRejectedValue(new SendError("passing", "429", 1000));
    await chat.alice.on("telegram").sends("hi");
    await vi.waitFor(() => expect(send).toHaveBeenCalled());
    escape.mockClear();
    await chat.clock.advance("5s");
    expect(send.mock.calls.length).toBeGreaterThan(1);
    expect(escape).not.toHaveBeenCalled();
    send.mockRestore();
    await chat.clock.advance("1s");
    await vi.waitFor(() => expect(channel.messages.flatMap(({ text }) => text.trim().split(" "))).toHaveLength(4000));
  });

  test("cannot queue without bound by writing in many threads", async () => {
    const chat = await startChat(OPEN_ROOMS, { agent: ({ origin }) => (origin.peerId === "bob" ? never() : "ok") });
    const text = "x".repeat(100_000);
    const receipts = await Promise.all(
      Array.from({ length: 400 }, (_, n) =>
        chat.bob
          .on("telegram")
          .in("-1", { threadId: `${n}` })
          .sends(text),
      ),
    );
    expect(receipts.filter((receipt) => receipt === "stored").length).toBeLessThan(125);
    expect(await chat.alice.on("telegram").asks("hi")).toBe("ok");
  });

  test("has only eight long histories in memory at once, and can still ask for /status and /stop", async () => {
    const slow = slowAgent();
    const agent = (turn) => (turn.text === "fill" ? "x".repeat(110_000) : slow.agent(turn));
    const chat = await startChat(OPEN_ROOMS, { agent });
    const inThread = (person, n) => person.on("telegram").in("-1", { threadId: `${n}` });
    const threads = Array.from({ length: 12 }, (_, n) => inThread(chat.bob, n));
    for (const thread of [...threads, inThread(chat.alice, 99)]) await thread.says("fill");
    for (const thread of threads) await thread.sends("slow");
    expect(await inThread(chat.alice, 99).asks("hi")).toBe("re: hi");
    const begun = () => chat.turns.filter(({ text }) => text === "slow").length;
    expect(begun()).toBe(8);
    expect(await threads[11].asks("/status")).toContain("Session:");
    expect(await threads[11].asks("/stop")).toMatch(/Stopped|Cancelled/);
    slow.release();
    await chat.gateway.idle();
    expect(begun()).toBe(11);
    expect(threads.slice(0, 11).map(({ lastReply }) => lastReply)).toEqual(Array(11).fill("re: slow"));
  });

  test("cannot queue without bound by quoting long messages", async () => {
    const chat = await startChat(OPEN_ROOMS, { agent: never });
    const quotes = [{ kind: "reply" as const, text: "x".repeat(20_000) }];
    const receipts = await Promise.all(
      Array.from({ length: 600 }, (_, n) => {
        const origin = { chatType: "group" as const, peerId: "bob", chatId: "-1", threadId: `${n}` };
        return chat.channel("telegram").deliver({ origin, text: "a", addressed: true, quotes });
      }),
    );
    expect(receipts.filter((receipt) => receipt === "stored").length).toBeLessThan(450);
  });

  test("is never held to that bound by what has been answered", async () => {
    const chat = await startChat({ session: { reset: { mode: "none" } } }, { agent: () => "ok" });
    for (let n = 0; n < 2000; n++) expect(await chat.alice.on("telegram").says("/whoami")).toContain("You are");
  });
});

describe("a host", () => {
  test("hears of each failed turn, command and send, with its cause", async () => {
    const failures: FailureError[] = [];
    const cause = new Error("broken");
    const chat = await startChat(
      {},
      {
        agent: () => Promise.reject(cause),
        setUp(gateway) {
          gateway.command("x", () => Promise.reject(cause));
          gateway.onError(() => Promise.reject(new Error("a listener's own fault")));
          gateway.onError((failure) => failures.push(failure));
        },
      },
    );
    const alice = chat.alice.on("telegram");
    for (const text of ["hi", "/x"]) await alice.says(text);
    chat.channel("telegram").failNext(new SendError("final", "blocked"));
    await alice.says("/help");
    expect(failures.map(({ kind, subject, message }) => [kind, subject, message])).toEqual([
      ["turn", "agent:main:telegram:direct:alice", "broken"],
      ["command", "agent:main:telegram:direct:alice", "broken"],
      ["send", "telegram:alice", "blocked"],
    ]);
    expect(failures[0]!.cause).toBe(cause);
  });

  test("gets a small context, whose methods can be taken apart and which prints no secret", async () => {
    let printed = "";
    const chat = await startChat(
      { hooks: { token: "a-long-hook-token-123" } },
      {
        setUp: (gateway) =>
          gateway.use((ctx) => {
            const { reply } = ctx;
            printed = JSON.stringify([ctx, ctx.session]);
            reply("taken apart");
          }),
      },
    );
    expect(await chat.alice.on("telegram").says("hi")).toBe("taken apart");
    expect(printed).not.toContain("hook-token");
    expect(printed.length).toBeLessThan(1500);
  });

  test("sees a new user's real session in its own /start", async () => {
    const chat = await startChat({}, { setUp: (gateway) => gateway.command("start", (ctx) => ctx.session.id) });
    const id = await chat.alice.on("telegram").says("/start");
    await chat.alice.on("telegram").says("hi");
    expect(chat.turns[0]!.session.id).toBe(id);
  });
});
