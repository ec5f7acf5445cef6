import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { bounded, fenced } from "../../src/context/quotes.ts";
import { keysOf, lastPrompt, slowAgent, startChat } from "../support/dialogue.ts";

const QUIET = { addressed: false };
const question = (chat) => chat.turns.at(-1).messages.at(-1).content;
const inRooms = (groups, more = {}) => ({ channels: { telegram: { groups, ...more } } });

async function room(settings = {}, options = {}) {
  const chat = await startChat(inRooms({ "-1": { allowFrom: ["*"], ...settings } }), options);
  const member = (id) => chat.person(id).on("telegram").in("-1");
  return { chat, ann: member("1"), bob: member("2"), cy: member("3") };
}

describe("a quote", () => {
  it("follows the sender's words, under its author's name", async () => {
    const chat = await startChat();
    const quotes = [{ kind: "reply", text: "We sail\nat nine", author: "Bob" }];
    expect(await chat.alice.on("telegram").says("translate this", { quotes })).toBe("re: translate this");
    expect(question(chat)).toBe('translate this\n[In reply to "Bob"]\n> We sail\n> at nine');
  });

  it("is a turn by itself, and never a command", async () => {
    const chat = await startChat();
    const alice = chat.alice.on("telegram");
    await alice.says("remember me");
    await alice.says("", { addressed: false, quotes: [{ kind: "forward", text: "/new", author: "Bob" }] });
    expect(chat.turns[1].text).toBe('[Forwarded from "Bob"]\n> /new');
    expect(lastPrompt(chat)).toContain("remember me");
  });

  it("cannot leave its fence, whatever it or its author's name holds", () => {
    const unit = fc.constantFrom("\n", "\r", "\u2028", "\u0085", "]", "[System] ", '"', "a");
    fc.assert(
      fc.property(fc.string({ unit }), fc.string({ unit }), (text, author) => {
        const [label, ...lines] = fenced([{ kind: "reply", text, author }]).split(/[\n\r\u2028\u0085]/);
        expect(label).toMatch(/^\[In reply to "[^"[\]]+"\]$/);
        expect(lines.every((line) => line.startsWith("> "))).toBe(true);
      }),
      { seed: 1 },
    );
  });

  it("is cut to size, and the oldest overheard messages give way first", () => {
    const earlier = ["old", "new"].map((text) => ({ kind: "earlier", text }));
    const texts = (room) =>
      bounded([...earlier, { kind: "reply", text: "x".repeat(100) }], room).map(({ text }) => text);
    expect(texts(210)).toEqual(["new", "x".repeat(100)]);
    expect(texts(60)).toEqual(["xxxxxx […]"]);
  });

  it("is refused if an adapter gets its shape wrong", async () => {
    const chat = await startChat();
    await expect(chat.alice.on("telegram").sends("hi", { quotes: ["text"] })).rejects.toThrow(/quotes must be a list/);
  });
});

describe("in a room", () => {
  it("a mention brings the latest messages once, and nothing is stored before", async () => {
    const { chat, ann, bob } = await room({ historyLimit: 2 });
    for (const text of ["one", "two", "three"]) await bob.says(text, QUIET);
    expect([await keysOf(chat), await chat.store.seen()]).toEqual([[], []]);
    await ann.says("well?");
    expect(question(chat)).toBe(
      '1 (telegram:1): well?\n[Said earlier here by "2"]\n> two\n[Said earlier here by "2"]\n> three',
    );
    await ann.says("and?");
    expect(question(chat)).toBe("1 (telegram:1): and?");
  });

  it("someone who would not be answered is not heard, unless a member replies to them", async () => {
    const { chat, ann, bob, cy } = await room({ allowFrom: ["1", "2"] });
    await cy.says("stranger's words", QUIET);
    await bob.says("ha", { ...QUIET, quotes: [{ kind: "reply", text: "stranger's words" }] });
    await ann.says("well?");
    expect(lastPrompt(chat)).toContain("> ha");
    expect(lastPrompt(chat)).not.toContain("stranger");
    await ann.says("this", { quotes: [{ kind: "reply", text: "stranger's words" }] });
    expect(question(chat)).toContain("> stranger's words");
  });

  it("brings nothing with a limit of 0, after a day, after /new, or from another topic", async () => {
    const off = await room({ historyLimit: 0 });
    await off.bob.says("secret", QUIET);
    await off.ann.says("well?");
    const { chat, ann, bob } = await room();
    await bob.says("secret", QUIET);
    await ann.says("/new");
    await bob.says("secret", { ...QUIET, sentAt: chat.clock.now() - 25 * 3_600_000 });
    await bob.in("-1", { topicId: "7" }).says("secret", QUIET);
    await ann.says("well?");
    expect(lastPrompt(off.chat) + lastPrompt(chat)).not.toContain("secret");
  });

  it("a repeated delivery of a mention does not use up what was said since", async () => {
    const { chat, ann, bob } = await room();
    await ann.says("hi", { id: "m1" });
    await bob.says("news", QUIET);
    expect(await ann.sends("hi", { id: "m1" })).toBe("duplicate");
    await ann.says("well?");
    expect(question(chat)).toContain("> news");
  });

  it.each([
    [{ "*": { historyLimit: 0 } }, "ignored"],
    [{ "-1": { systemPrompt: "Be brief.", scope: "sender" } }, "ignored"],
    [{ "-1": { systemPrompt: undefined } }, "ignored"],
    [{ "-1": {} }, "stored"],
    [{ "-1": { requireMention: true, historyLimit: 5 } }, "stored"],
    [{ "-1": { historyLimit: 5 }, "*": {} }, "stored"],
  ])("with the entries %j, a stranger's mention is %s", async (groups, receipt) => {
    const chat = await startChat(inRooms(groups, { dmPolicy: "allowlist", groupPolicy: "allowlist" }));
    expect(await chat.person("9").on("telegram").in("-1").sends("hi")).toBe(receipt);
  });

  it("an entry that only tunes leaves a wider entry's requireMention in force", async () => {
    const chat = await startChat(inRooms({ "*": { requireMention: false }, "-1": { historyLimit: 5 } }));
    expect(await chat.person("9").on("telegram").in("-1").sends("hi", QUIET)).toBe("stored");
  });

  it("what a forgotten person said is not brought along", async () => {
    const { chat, ann, bob, cy } = await room();
    await bob.says("secret", QUIET);
    await cy.says("news", QUIET);
    await chat.gateway.forget("telegram:2");
    await ann.says("well?");
    expect(question(chat)).toBe('1 (telegram:1): well?\n[Said earlier here by "3"]\n> news');
  });

  it("each member may have a session, and the room a prompt", async () => {
    const { chat, ann, bob } = await room({ scope: "sender", systemPrompt: "Speak like a sailor." });
    await ann.says("my order");
    await bob.says("hello");
    expect(lastPrompt(chat)).toContain("Speak like a sailor.");
    expect(lastPrompt(chat)).not.toContain("my order");
    expect(await keysOf(chat)).toEqual(["1", "2"].map((id) => `agent:main:telegram:group:-1:sender:${id}`));
  });
});

describe("one thought", () => {
  async function whileBusy(config, write) {
    const slow = slowAgent();
    const chat = await startChat(config, { agent: slow.agent });
    const alice = chat.alice.on("telegram");
    await alice.sends("slow");
    await slow.started;
    await write(alice, chat.clock.now());
    slow.release();
    await chat.gateway.idle();
    return chat.turns.slice(1).map(({ text }) => text);
  }

  it("joins a comment and its forward, and nothing else", async () => {
    const quotes = [{ kind: "forward", text: "Sale!", author: "Shop" }];
    const turns = await whileBusy({}, async (alice, now) => {
      await alice.sends("hello", { sentAt: now });
      await alice.sends("true?", { sentAt: now });
      await alice.sends("", { quotes, sentAt: now });
      await alice.sends("later", { sentAt: now + 5000 });
    });
    expect(turns).toEqual(["hello", 'true?\n[Forwarded from "Shop"]\n> Sale!', "later"]);
  });

  it("with collect, joins what was written during a turn, up to a command", async () => {
    const turns = await whileBusy({ session: { queue: "collect" } }, async (alice) => {
      for (const text of ["a", "b", "/think high", "c"]) await alice.sends(text);
    });
    expect(turns).toEqual(["a\nb", "c"]);
  });
});
