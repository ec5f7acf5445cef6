import { SendError } from "hawser";
import { scriptedModel } from "hawser/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { ANN, ROOM } from "../discord/support.ts";
import { ANN as ANN_ON_SLACK } from "../slack/support.ts";
import { lastPrompt, slowAgent, startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";
import { BOTS, hasButtons, onDiscord, onSlack } from "./platforms.ts";

const SECRET = "my debt of 900 euros";
const offering = (...texts: string[]) => ({
  private: true,
  run: () => ({ text: "Choose", buttons: texts.map((send) => ({ label: send, send })) }),
});

const waitingIn = async ({ store }) =>
  (await Promise.all((await store.lanes()).map((lane) => store.queue(lane)))).flat();

const IS_HIDDEN = {
  Telegram: ({ onlyFor }) => onlyFor === 1,
  Discord: ({ raw }) => (raw.flags & 64) === 64,
  Slack: ({ raw }) => raw.method === "chat.postEphemeral" || raw.response_type === "ephemeral",
};

it.each(BOTS)("on %s (%s), a press on a private answer is answered privately", async (platform, mode, start) => {
  const agent = ({ messages }) => messages.map(({ content }) => content).join(" ");
  const { rig, hawser, ids, inThread, press } = await start(mode, { agent });
  hawser.gateway.command("bills", offering(SECRET));
  if (platform === "Discord") await rig.slash(ANN, "bills", "", { chatId: ROOM });
  else inThread(ids[0], platform === "Slack" ? "!bills" : "/bills");
  await press(ids[0], await rig.next(hasButtons), SECRET);
  expect(IS_HIDDEN[platform](await rig.next(({ text }) => text.includes(SECRET)))).toBe(true);
});

it.each(BOTS)("on %s (%s), a private press of /retry is answered for the whole room", async (platform, mode, start) => {
  let answers = 0;
  const config = { owner: ["telegram:1", `discord:${ANN}`, `slack:${ANN_ON_SLACK}`] };
  const { rig, hawser, ids, press } = await start(mode, { agent: () => `answer ${++answers}`, config });
  hawser.gateway.command("bills", offering("/retry"));
  const room = { Telegram: -100, Discord: ROOM, Slack: "C100" }[platform];
  rig.group(room, ids[0], "hello", { mention: true });
  const { thread: threadId } = await rig.next(({ text }) => text === "answer 1");
  if (platform === "Discord") await rig.slash(ANN, "bills", "", { chatId: ROOM });
  else rig.group(room, ids[0], platform === "Slack" ? "!bills" : "/bills", { mention: true, threadId });
  await press(ids[0], await rig.next(hasButtons), "/retry");
  expect(IS_HIDDEN[platform](await rig.next(({ text }) => text === "answer 2"))).toBe(false);
});

it("on Slack, two people's presses on the answers to their slash commands share no history", async () => {
  const agent = ({ messages }) => `${messages.length} so far`;
  const { rig, hawser, ids } = await onSlack("socket", { agent });
  hawser.gateway.command("bills", offering(SECRET));
  for (const user of ids) {
    await rig.slash(user, "hawser", "bills", { chatId: "C100" });
    await rig.press(user, await rig.next(), SECRET);
    expect((await rig.next()).text).toBe("1 so far");
  }
});

it("on Discord, the answer goes to the DM once the press's token has expired", async () => {
  const { rig, hawser } = await onDiscord("built", { agent: ({ text }) => (rig.expireCommands(), `got ${text}`) });
  hawser.gateway.command("bills", offering(SECRET));
  await rig.slash(ANN, "bills", "", { chatId: ROOM });
  await rig.press(ANN, await rig.next(), SECRET);
  await rig.next(({ text }) => text.includes("direct message"));
  expect(rig.sent.filter(({ text }) => text.includes(SECRET)).map(({ to }) => to)).toEqual([ANN]);
});

describe("a press on a private answer", () => {
  async function inRoom(buttons: string[], { room = {}, setUp = (_gateway) => {}, ...options } = {}) {
    const chat = await startChat(
      { owner: ["telegram:alice"], channels: { telegram: { groupPolicy: "open", groups: { "*": room } } } },
      { ...options, setUp: (gateway) => (gateway.command("bills", offering(...buttons)), setUp(gateway)) },
    );
    const [alice, bob] = [chat.alice, chat.bob].map((person) => person.on("telegram").in("-100"));
    await alice.says("/bills");
    const seenByAll = () => chat.channel("telegram").messages.flatMap(({ to, text }) => (to.isPrivate ? [] : text));
    return { chat, alice, bob, seenByAll };
  }

  it.each(["room", "sender"])("stays out of the history that answers in public (scope: %s)", async (scope) => {
    const { chat, alice, seenByAll } = await inRoom([SECRET, "and then?"], { room: { scope } });
    expect(await alice.presses(SECRET)).toBe(`re: ${SECRET}`);
    await alice.presses("and then?");
    expect(lastPrompt(chat)).toContain(SECRET);
    expect(chat.turns.at(-1)!.session.key).toBe("agent:main:telegram:group:-100:private:alice");
    await alice.says("hello");
    expect(lastPrompt(chat)).not.toContain(SECRET);
    expect(seenByAll()).toEqual(["re: hello"]);
  });

  it("leaves what the room has said for the next mention", async () => {
    const { chat, alice, bob } = await inRoom([SECRET]);
    await bob.says("lunch at one", { addressed: false });
    await alice.presses(SECRET);
    await bob.says("when?");
    expect(lastPrompt(chat)).toContain("lunch at one");
  });

  it("runs a command on the room's session, and answers privately", async () => {
    const { chat, alice, seenByAll } = await inRoom(["/think high"]);
    expect(await alice.presses("/think high")).toContain("high");
    expect(seenByAll()).toEqual([]);
    await alice.says("hello");
    expect(chat.turns.at(-1)!.thinking).toBe("high");
  });

  it("keeps the prompt of /new from the room", async () => {
    const { chat, alice, bob, seenByAll } = await inRoom([`/new ${SECRET}`]);
    expect(await alice.presses(`/new ${SECRET}`)).toContain(`re: ${SECRET}`);
    await bob.says("hello");
    expect(lastPrompt(chat)).not.toContain(SECRET);
    expect(seenByAll()).toEqual(["re: hello"]);
  });

  it("is not put in the room's history by ctx.record", async () => {
    const setUp = (gateway) => gateway.use((ctx, next) => (ctx.command?.name === "help" ? ctx.record() : next()));
    const { chat, alice, bob } = await inRoom([`/help ${SECRET}`], { setUp });
    await alice.presses(`/help ${SECRET}`);
    await bob.says("hello");
    expect(lastPrompt(chat)).not.toContain(SECRET);
  });

  it("is asked for approval, and answered after it, privately", async () => {
    const agent = scriptedModel(({ messages }) =>
      messages.at(-1).role === "tool" ? "done" : { calls: [{ name: "pay", input: {} }] },
    );
    const paid: string[] = [];
    const pay = { inputSchema: z.object({}), needsApproval: true, execute: () => paid.push("paid") };
    const { alice, seenByAll } = await inRoom([SECRET], { agent, tools: { pay } });
    await alice.presses(SECRET);
    expect(await alice.presses("Approve")).toContain("done");
    expect([paid, seenByAll()]).toEqual([["paid"], []]);
  });

  it("shows the room no sign of typing, and is still private after a crash", async () => {
    const slow = slowAgent();
    const { chat, alice, seenByAll } = await inRoom(["slow"], { agent: slow.agent });
    await alice.sends("", { button: "hawser:slow", private: true });
    await slow.started;
    await chat.clock.advance(5000);
    await chat.restart();
    slow.release();
    await alice.hears("re: slow");
    expect([chat.channel("telegram").typingAt, seenByAll()]).toEqual([[], []]);
  });

  it.each([
    ["send", undefined],
    ["send", 60_000],
    ["ask", undefined],
    ["ask", 60_000],
  ])("keeps what gateway.%s writes to its origin private (after %s ms)", async (method, ms) => {
    const { chat, alice, bob, seenByAll } = await inRoom([SECRET]);
    await alice.presses(SECRET);
    const at = ms && new Date(chat.clock.now() + ms);
    await chat.gateway[method](chat.turns.at(-1)!.origin, "Your debt is due.", { at });
    await chat.clock.advance("2m");
    await alice.hears("Your debt is due.");
    await bob.says("hello");
    expect(lastPrompt(chat)).not.toContain("debt");
    expect(seenByAll()).toEqual(["re: hello"]);
  });

  it.each(["/stop", "/new"])("does not cancel another member's message unseen with %s", async (command) => {
    const slow = slowAgent();
    const { alice, bob, seenByAll } = await inRoom([command], { agent: slow.agent });
    await bob.sends("slow");
    await slow.started;
    await alice.presses(command);
    expect(seenByAll()).toEqual([expect.stringContaining(command)]);
  });

  it("puts no answer in the room's history that the room has not seen, with /retry", async () => {
    const setUp = (gateway) =>
      gateway.use(async (ctx, next) => {
        await next();
        if (ctx.envelope.private && ctx.answer) ctx.answer += SECRET;
      });
    const { chat, alice, bob, seenByAll } = await inRoom(["/retry"], { setUp });
    await alice.says("hello");
    await alice.presses("/retry");
    await bob.says("again");
    expect(lastPrompt(chat)).not.toContain(SECRET);
    expect(seenByAll()).toEqual(["re: hello", expect.stringMatching(/hello$/), "re: again"]);
  });

  it.each(["in use", "cleaned up", "in no list"])("is erased by forget, when its session is %s", async (state) => {
    const { chat, alice } = await inRoom([SECRET]);
    const odd = chat.person("Zé:王%").on("telegram").in("-100");
    await odd.says("/bills");
    for (const member of [odd, alice]) await member.presses(SECRET);
    const { key } = chat.turns.at(-2)!.session;
    await chat.gateway.sessions.reset(key);
    if (state !== "in use") {
      const transcripts = [{ name: `${(await chat.store.row(key)).sessionId}.jsonl`, erase: true }];
      const archives = state === "in no list" ? [] : undefined;
      await chat.store.commit({ sessions: [{ key, remove: true, archives }], transcripts });
    }

    const { transcriptsErased } = await chat.gateway.forget("telegram:Zé:王%");
    expect(transcriptsErased).toBe(state === "in use" ? 2 : 1);
    const room = "agent:main:telegram:group:-100";
    const { sessions } = await chat.gateway.sessions.list();
    expect(sessions.map((each) => each.key).sort()).toEqual([room, `${room}:private:alice`]);
    expect(await chat.store.transcripts()).toHaveLength(2);
  });

  it("has its unsent answer erased by forget", async () => {
    const { chat, alice } = await inRoom([SECRET]);
    const send = vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
    await alice.sends("", { button: `hawser:${SECRET}`, private: true });
    await vi.waitFor(() => expect(send).toHaveBeenCalled());
    await chat.gateway.forget("telegram:alice");
    expect(JSON.stringify(await waitingIn(chat))).not.toContain(SECRET);
  });

  it("leaves nothing waiting for a member who is forgotten, and all that waits for another", async () => {
    const { chat, alice, bob } = await inRoom([SECRET]);
    vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
    await alice.sends("", { button: `hawser:${SECRET}`, private: true });
    for (const member of [alice, bob]) await member.sends("/bills");
    const waiting = async () => (await waitingIn(chat)).map(({ body }) => String(body.to?.peerId)).sort();
    await vi.waitFor(async () => expect(await waiting()).toEqual(["alice", "alice", "bob"]));
    await chat.gateway.forget("telegram:alice");
    expect(await waiting()).toEqual(["bob"]);
  });

  it("leaves nothing waiting for an anonymous sender whose shared id is forgotten", async () => {
    const { chat, bob } = await inRoom([SECRET]);
    vi.spyOn(chat.channel("telegram"), "send").mockRejectedValue(new Error("down"));
    await bob.sends("hello");
    const waiting = async () => (await waitingIn(chat)).map(({ body }) => String(body.to?.peerId));
    await vi.waitFor(async () => expect(await waiting()).toEqual(["bob"]));
    await chat.alice.on("telegram").in("-100").sends("/bills", { senderKind: "anonymous" });
    await vi.waitFor(async () => expect(await waiting()).toEqual(["bob", "alice"]));
    await chat.gateway.forget("telegram:alice");
    expect(await waiting()).toEqual(["bob"]);
  });

  describe("when its member is forgotten during a send", () => {
    it("is not sent after the reply ahead of it, though a public answer to them is", async () => {
      const { chat, alice, bob } = await inRoom([SECRET]);
      const [first, second] = [deferred(), deferred()];
      const channel = chat.channel("telegram");
      const sendNow = channel.send.bind(channel);
      const send = vi.spyOn(channel, "send");
      for (const { promise } of [first, second])
        send.mockImplementationOnce((...args) => promise.then(() => sendNow(...args)));
      await bob.sends("/bills");
      await vi.waitFor(() => expect(send).toHaveBeenCalledTimes(1));
      await bob.sends("/bills");
      await alice.sends("", { button: `hawser:${SECRET}`, private: true });
      await alice.sends("in public");
      const replies = async () => (await waitingIn(chat)).filter(({ body }) => body.to);
      await vi.waitFor(async () => expect(await replies()).toHaveLength(4));
      first.resolve();
      await vi.waitFor(() => expect(send).toHaveBeenCalledTimes(2));

      await chat.gateway.forget("telegram:alice");
      second.resolve();
      await vi.waitFor(async () => expect(await waitingIn(chat)).toEqual([]));
      const texts = channel.messages.map(({ text }) => text).join();
      expect(texts).not.toContain(`re: ${SECRET}`);
      expect(texts).toContain("in public");
    });

    it("is not moved to their DM if the room refuses it", async () => {
      const { chat, alice } = await inRoom([SECRET]);
      const refusal = deferred();
      const send = vi.spyOn(chat.channel("telegram"), "send").mockImplementationOnce(async () => {
        await refusal.promise;
        throw new SendError("final", "refused");
      });
      await alice.sends("", { button: `hawser:${SECRET}`, private: true });
      await vi.waitFor(() => expect(send).toHaveBeenCalled());

      await chat.gateway.forget("telegram:alice");
      refusal.resolve();
      await chat.bob.on("telegram").in("-100").says("hello");
      await vi.waitFor(async () => expect(await waitingIn(chat)).toEqual([]));
      expect(JSON.stringify(chat.channel("telegram").messages)).not.toContain(`re: ${SECRET}`);
    });
  });

  it("changes nothing in a DM", async () => {
    const chat = await startChat();
    await chat.alice.on("telegram").says("hello", { private: true });
    await chat.alice.on("telegram").says("again");
    expect(lastPrompt(chat)).toContain("hello");
  });
});
