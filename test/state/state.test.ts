import { scriptedModel } from "hawser/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { ALICE_LINKED, link, slowAgent, startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

const cart = z.object({ items: z.array(z.string()).default([]) });
const profile = z.object({
  visits: z.number().default(0),
  likes: z.array(z.string()).default([]),
  name: z.string().optional(),
});
const ROOMS = { channels: { telegram: { groupPolicy: "open" } } };

/** `/add`, `/like` and `/show`, on both kinds of state. */
function shop(config = {}, options = {}) {
  const state = { session: cart, person: profile };
  const setUp = (gateway) => {
    gateway.command("add", { immediate: true, run: (ctx, item) => void ctx.state.session.items.push(item) });
    gateway.command("like", { immediate: true, run: (ctx, item) => void ctx.state.person.likes.push(item) });
    gateway.command("show", { immediate: true, run: (ctx) => JSON.stringify(ctx.state) });
    options.setUp?.(gateway);
  };
  return startChat(config, { state, ...options, setUp }).then((chat) =>
    Object.assign(chat, { schemas: options.state ?? state }),
  );
}
const show = async (user) => JSON.parse(await user.says("/show"));

it("ends a session's state at a reset, brings it back with /resume, and keeps a person's", async () => {
  const chat = await shop();
  const alice = chat.alice.on("telegram");
  await alice.says("hello");
  await alice.says("/add bell");
  await alice.says("/like red");
  await alice.says("/new");
  await chat.restart();
  expect(await show(alice)).toEqual({ session: { items: [] }, person: { visits: 0, likes: ["red"] } });
  await alice.says("/resume");
  expect((await show(alice)).session.items).toEqual(["bell"]);
  expect(await show(chat.bob.on("telegram"))).toEqual({ session: { items: [] }, person: { visits: 0, likes: [] } });
});

it.each([
  ["the agent throws", () => Promise.reject(new Error("down")), /could not answer/],
  ["it fails its schema", ({ state }) => void (state.person.visits = "many"), /state\.person does not fit.*visits/],
  ["it passes 64 KiB", ({ state }) => void state.person.likes.push("é".repeat(33_000)), /66,0\d\d bytes.*64 KiB/],
])("changes no state when %s", async (_, fail, said) => {
  const chat = await shop(
    {},
    { agent: async (turn) => (turn.state.session.items.push("bell"), await fail(turn), "Added.") },
  );
  expect(await chat.alice.on("telegram").says("add a bell")).toMatch(said);
  expect(await show(chat.alice.on("telegram"))).toEqual({ session: { items: [] }, person: { visits: 0, likes: [] } });
});

it("keeps what a finished tool did to the state through a crash, and counts middleware's change once", async () => {
  const asked = deferred();
  const add = { inputSchema: z.object({}), execute: (_input, { turn }) => turn.state.session.items.push("bell") };
  let requests = 0;
  const agent = scriptedModel(
    () =>
      [{ calls: [{ name: "add" }] }, (requests === 1 && asked.resolve(), new Promise(() => {})), "Done."][requests++],
  );
  const setUp = (gateway) => gateway.use((ctx, next) => (ctx.command || ctx.state.session.items.push("visit"), next()));
  const chat = await shop({}, { agent, tools: { add }, setUp });
  await chat.alice.on("telegram").sends("add a bell");
  await asked.promise;
  await chat.restart();
  await chat.gateway.idle();
  expect((await show(chat.alice.on("telegram"))).session.items).toEqual(["visit", "bell"]);
});

describe("turns at once", () => {
  it.each(["the agent", "a tool"])("lose nothing of a person's state that %s changes in 20 rooms", async (changer) => {
    const allBegun = deferred();
    let changes = 0;
    const change = async ({ state, origin }) => {
      state.person.visits++;
      state.person.likes.push(origin.chatId);
      if (++changes === 20) allBegun.resolve();
      await allBegun.promise;
      return "Noted.";
    };
    const note = { inputSchema: z.object({}), execute: (_input, { turn }) => change(turn) };
    const model = scriptedModel(({ messages }) =>
      messages.at(-1).role === "tool" ? "Noted." : { calls: [{ name: "note" }] },
    );
    const chat = await shop(ROOMS, changer === "a tool" ? { agent: model, tools: { note } } : { agent: change });
    const rooms = Array.from({ length: 20 }, (_, index) => chat.alice.on("telegram").in(`-${index + 1}`));
    expect(await Promise.all(rooms.map((room) => room.says("hi")))).toEqual(Array(20).fill("Noted."));
    const { person } = await show(chat.alice.on("telegram"));
    expect([person.visits, person.likes.length, new Set(person.likes).size]).toEqual([20, 20, 20]);
    if (changer === "a tool") expect(changes).toBe(20);
  });

  it("lose nothing when a command overtakes a turn, and ask the agent again only if both changed one field", async () => {
    const slow = slowAgent();
    const agent = (turn) => (
      turn.text === "slow visit" ? turn.state.person.visits++ : turn.state.session.items.push("lamp"),
      slow.agent(turn)
    );
    const chat = await shop({}, { agent });
    const [alice, bob] = [chat.alice.on("telegram"), chat.bob.on("telegram")];
    await Promise.all([alice.sends("slow visit"), bob.sends("slow lamp")]);
    await slow.started;
    await Promise.all([alice.sends("/like red"), bob.sends("/add bell")]);
    await Promise.all([alice.asks("/whoami"), bob.asks("/whoami")]);
    slow.release();
    await chat.gateway.idle();
    expect((await show(alice)).person).toEqual({ visits: 1, likes: ["red"] });
    expect((await show(bob)).session.items).toEqual(["bell", "lamp"]);
    expect(chat.turns.map(({ text }) => text)).toEqual(["slow visit", "slow lamp", "slow lamp"]);
  });
});

describe("a person's state", () => {
  it("is joined by a link, and is not taken along by an account that unlinks", async () => {
    const chat = await shop();
    const [first, second] = [chat.alice.on("telegram"), chat.alice.on("discord")];
    await first.says("/like red");
    await second.says("/like blue");
    await link(first, second);
    expect((await show(second)).person.likes.sort()).toEqual(["blue", "red"]);
    await second.says("/unlink");
    expect((await show(second)).person.likes).toEqual([]);
    expect((await show(first)).person.likes.sort()).toEqual(["blue", "red"]);
  });

  it("follows its person through the config, and never passes to another who gets their name", async () => {
    const chat = await shop();
    await chat.person("1").on("telegram").says("/like red");
    await chat.restart({ session: ALICE_LINKED });
    expect((await show(chat.alice.on("slack"))).person.likes).toEqual(["red"]);
    await chat.restart({ owner: ["discord:2"] });
    expect((await show(chat.person("2").on("discord"))).person.likes).toEqual(["red"]);
    await chat.restart({ owner: ["discord:9"] });
    expect((await show(chat.person("9").on("discord"))).person.likes).toEqual([]);
  });
});

describe("state from an older schema", () => {
  async function upgraded(schema) {
    const chat = await shop();
    await chat.alice.on("telegram").says("/like red");
    await chat.alice.on("telegram").says("/add bell");
    Object.assign(chat.schemas, schema);
    await chat.restart();
    return chat;
  }

  it("keeps the fields that the new one lacks", async () => {
    const chat = await upgraded({ person: profile.omit({ likes: true }) });
    chat.gateway.command("visit", ({ state }) => void (state.person.visits += 1));
    await chat.alice.on("telegram").says("/visit");
    chat.schemas.person = profile;
    await chat.restart();
    expect((await show(chat.alice.on("telegram"))).person).toEqual({ visits: 1, likes: ["red"] });
  });

  it("is kept and named when it does not fit", async () => {
    const chat = await upgraded({ session: z.object({ items: z.array(z.number()).default([]) }) });
    expect(await chat.alice.on("telegram").says("/show")).toMatch(/stored state\.session does not fit.*items\[0\]/);
    expect(await chat.alice.on("telegram").says("hi")).toBe("re: hi");
    chat.schemas.session = cart;
    await chat.restart();
    expect((await show(chat.alice.on("telegram"))).session.items).toEqual(["bell"]);
  });

  it("is migrated by the host's own preprocess", async () => {
    const renamed = z.object({ basket: z.array(z.string()).default([]) });
    const chat = await upgraded({ session: z.preprocess((old) => (old.items ? { basket: old.items } : old), renamed) });
    chat.gateway.command("more", ({ state }) => void state.session.basket.push("lamp"));
    await chat.alice.on("telegram").says("/more");
    expect((await show(chat.alice.on("telegram"))).session).toEqual({ basket: ["bell", "lamp"] });
  });
});

it("refuses a schema that cannot begin empty, and says how to get a state that has none", async () => {
  await expect(startChat({}, { state: { session: z.object({ n: z.number() }) } })).rejects.toThrow(/must accept \{\}/);
  const chat = await startChat({}, { agent: ({ state }) => JSON.stringify(state.person) });
  expect(await chat.alice.on("telegram").says("hi")).toContain("Give createGateway a schema");
});

it("keeps dates as dates when a finished step's change is made again", async () => {
  const person = z.object({ first: z.coerce.date().optional(), last: z.coerce.date().default(new Date(0)) });
  const stepped = deferred();
  const agent = async ({ state, step, attempt }) => {
    await step("visit", () => void Object.assign(state.person, { first: new Date(1), last: new Date(2) }));
    if (attempt === 1) await (stepped.resolve(), new Promise(() => {}));
    return `${state.person.first.getTime()} ${state.person.last.getTime()}`;
  };
  const chat = await startChat({}, { state: { person }, agent });
  await chat.alice.on("telegram").sends("hello");
  await stepped.promise;
  await chat.restart();
  await chat.gateway.idle();
  expect(chat.alice.on("telegram").lastReply).toBe("1 2");
});

it("refuses a schema whose values JSON would silently lose", async () => {
  const person = z.object({ tags: z.set(z.string()).default(new Set()) });
  await expect(startChat({}, { state: { person } })).rejects.toThrow(/state\.person.*JSON.*tags/);
});
