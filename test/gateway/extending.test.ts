import { createGateway, type Gateway } from "hawser";
import { describe, expect, test } from "vitest";
import { lastPrompt, slowAgent, startChat } from "../support/dialogue.ts";

const withSetUp = (setUp: (gateway: Gateway) => void) => startChat({ owner: ["telegram:alice"] }, { setUp });

describe("middleware", () => {
  test("sees the session, and can change the question and the answer", async () => {
    const chat = await withSetUp((gateway) =>
      gateway.use(async (ctx, next) => {
        ctx.text = ctx.text.toUpperCase();
        await next();
        ctx.answer += ` (${ctx.session.key})`;
      }),
    );
    expect(await chat.alice.on("telegram").says("hi")).toBe("re: HI (agent:main:main)");
    await chat.alice.on("telegram").says("again");
    expect(lastPrompt(chat)).toContain("HI\nre: HI (agent:main:main)");
  });

  test("can answer by itself", async () => {
    const chat = await withSetUp((gateway) =>
      gateway.use((ctx, next) => (ctx.text === "ping" ? ctx.reply("pong") : next())),
    );
    expect(await chat.alice.on("telegram").says("ping")).toBe("pong");
    expect(chat.turns).toEqual([]);
  });

  test("that forgets to await next loses no answer", async () => {
    const { alice } = await withSetUp((gateway) => gateway.use((_, next) => void next()));
    expect(await alice.on("telegram").says("hi")).toBe("re: hi");
  });

  test("can catch a failed turn", async () => {
    const { alice } = await startChat(
      {},
      {
        agent: () => Promise.reject(new Error("no")),
        setUp: (gateway) => gateway.use((ctx, next) => next().catch(() => ctx.reply("later"))),
      },
    );
    expect(await alice.on("telegram").says("hi")).toBe("later");
  });

  test("that throws after a command undoes it and says so", async () => {
    const chat = await withSetUp((gateway) =>
      gateway.use(async (ctx, next) => {
        await next();
        if (ctx.command) throw new Error("audit failed");
      }),
    );
    await chat.alice.on("telegram").says("marker");
    expect(await chat.alice.on("telegram").says("/new")).toBe("/new failed. audit failed");
    await chat.alice.on("telegram").says("hi");
    expect(lastPrompt(chat)).toContain("marker");
  });
});

describe("a host's command", () => {
  test("is run, listed and published, and never reaches the model", async () => {
    const chat = await withSetUp((gateway) =>
      gateway.command("roll_die", { description: "Roll a die", run: (_, args) => `4 of ${args}` }),
    );
    expect(await chat.bob.on("telegram").says("!Roll-Die 6")).toBe("4 of 6");
    expect(await chat.bob.on("telegram").says("/help")).toContain("/roll-die – Roll a die");
    expect(chat.channel("discord").menu.map(({ name }) => name)).toContain("roll-die");
    expect(chat.turns).toEqual([]);
  });

  test("can be the owner's alone, and can overtake a turn", async () => {
    const setUp = (gateway: Gateway) =>
      gateway.command("uptime", { ownerOnly: true, immediate: true, run: () => "up" });
    const { alice, bob } = await startChat({ owner: ["telegram:alice"] }, { ...slowAgent(), setUp });
    await alice.on("telegram").sends("slow");
    expect(await alice.on("telegram").asks("/uptime")).toBe("up");
    expect(await bob.on("telegram").asks("/uptime")).toContain("only for the bot's owner");
  });
});

test("a host hears of each rollover with both ids", async () => {
  const rollovers: unknown[] = [];
  const chat = await withSetUp((gateway) => gateway.onRollover((rollover) => rollovers.push(rollover)));
  for (const text of ["one", "/reset two words"]) await chat.alice.on("telegram").says(text);
  await chat.clock.advance("1d");
  await chat.alice.on("telegram").says("three");
  const [first, second, third] = chat.turns.map(({ session }) => session.id);
  expect(rollovers).toEqual([
    { key: "agent:main:main", reason: "reset", previousSessionId: first, sessionId: second },
    { key: "agent:main:main", reason: "daily", previousSessionId: second, sessionId: third },
  ]);
});

test("mistakes in setting up are named at once", async () => {
  expect(() => createGateway({ session: {} } as never)).toThrow('Keys of the config file go under "config"');
  const { gateway } = await startChat();
  const channel = { channel: "irc", listen() {}, async send() {} };
  expect(() => gateway.connect({ ...channel, options: { dmPolicy: "opne" as never } })).toThrow(
    /dmPolicy: expected one of/,
  );
  expect(() => gateway.connect({ ...channel, channel: "telegram" })).toThrow("already connected");
  expect(() => gateway.command("two words", () => "")).toThrow("cannot name a command");
});

describe("attachments", () => {
  const photo = (ref: string) => ({ ref, name: `${ref}.jpg`, mimeType: "image/jpeg" });

  test("an album is one turn, in a room too, where only its caption mentions the bot", async () => {
    const chat = await startChat({ owner: ["telegram:alice"] });
    const room = chat.alice.on("telegram").in("-1");
    await room.sends("three views", { albumId: "g", attachments: [photo("a")] });
    for (const ref of ["b", "c"]) {
      await chat.clock.advance(500);
      await room.sends("", { albumId: "g", attachments: [photo(ref)], addressed: false });
    }
    await chat.clock.advance("2s");
    await chat.gateway.idle();
    expect(room.replies).toEqual(["re: three views"]);
    expect(chat.turns.map(({ attachments }) => attachments.map(({ name }) => name))).toEqual([
      ["a.jpg", "b.jpg", "c.jpg"],
    ]);
  });

  test("are fetched on demand, up to 10 MiB whatever size they claim", async () => {
    const chat = await startChat(
      {},
      { agent: ({ attachments }) => attachments[0]!.read().then(({ length }) => `${length} bytes`, String) },
    );
    chat
      .channel("telegram")
      .files.set("small", new Uint8Array(5))
      .set("large", new Uint8Array(11 * 2 ** 20));
    const says = (ref: string) => chat.alice.on("telegram").says("", { attachments: [{ ...photo(ref), bytes: 5 }] });
    expect(await says("small")).toBe("5 bytes");
    expect(await says("large")).toContain("larger than 10 MiB");
    expect(await says("gone")).toContain("HTTP 404");
  });
});

test("an album in a room is whole when its caption is on the last part", async () => {
  const chat = await startChat({ channels: { telegram: { groupPolicy: "open" } } });
  const room = chat.alice.on("telegram").in("-1");
  const part = (n) => ({ albumId: "a", attachments: [{ ref: n, name: n, mimeType: "text/plain" }] });
  await room.sends("", { ...part("1"), addressed: false });
  await room.sends("compare these", part("2"));
  await chat.clock.advance(2000);
  await chat.gateway.idle();
  expect(chat.turns.at(-1).attachments).toHaveLength(2);
});
