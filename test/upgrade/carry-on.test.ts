import { createGateway, type Turn } from "hawser";
import { FakeChannel, FakeClock } from "hawser/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { serverUrl } from "../postgres/support.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { chatsAtKill, oldDatabase, oldFolder } from "./support.ts";

/** Starts a gateway on the state that was left, and waits until it has done the work that was left. */
async function carryOn(kind: string) {
  const { config, now, ...shown } = chatsAtKill(kind);
  const store = kind === "postgres" ? { url: await oldDatabase() } : {};
  const turns: Turn[] = [];
  const logged: string[] = [];
  const log = (line: string) => void logged.push(line);
  const gateway = createGateway({
    agent: (turn) => (turns.push(turn), `re: ${turn.text}`),
    config: { ...config, store },
    stateDir: kind === "files" ? oldFolder() : tempDir(),
    clock: new FakeClock(now),
    logger: { info() {}, warn: log, error: log },
    api: false,
  });
  onTestFinished(() => gateway.close());
  const [telegram, discord] = ["telegram", "discord"].map((name) =>
    Object.assign(new FakeChannel(name, { dmPolicy: "open" }), { messages: shown[name] }),
  ) as [FakeChannel, FakeChannel];
  await Promise.all([gateway.ready, gateway.connect(telegram), gateway.connect(discord)]);

  const messages = (peerId: string) =>
    [...telegram.messages, ...discord.messages].filter(({ to }) => to.peerId === peerId);
  const texts = (peerId: string) => messages(peerId).map(({ text }) => text);
  await eventually(() =>
    expect([texts("3").at(-1), texts("4").at(-1)]).toEqual(["re: waiting two", "re: after the export"]),
  );
  await gateway.idle();
  return {
    turns,
    logged,
    messages,
    texts,
    prompt: (text: string) =>
      turns
        .findLast((turn) => turn.text === text)!
        .messages.map(({ content }) => content)
        .join("\n"),
    say: async (peerId: string, text: string, id?: string) => {
      const channel = peerId === "2" ? discord : telegram;
      await channel.deliver({ id, origin: { chatType: "direct", peerId, chatId: peerId }, text });
      await gateway.idle();
    },
  };
}

describe.each(["files", "postgres"])("state on %s from a gateway of 0f75c79 that was killed", (kind) => {
  const each = test.skipIf(kind === "postgres" && !serverUrl);

  each("the turn runs again into its preview, and the messages behind it follow in order", async () => {
    const { texts, turns, logged, prompt } = await carryOn(kind);
    expect(texts("3")).toEqual([
      "re: hello from 3",
      "re: slow question",
      "re: the digest",
      "re: waiting one",
      "re: waiting two",
    ]);
    expect(turns.map(({ text, attempt }) => [text, attempt])).toEqual([
      ["slow question", 2],
      ["waiting one", 1],
      ["waiting two", 1],
    ]);
    expect(prompt("waiting one")).toMatch(
      /^hello from 3\nre: hello from 3\nslow question\nre: slow question\nwaiting one$/,
    );
    expect(logged).toEqual([]);
  });

  each("the system event and the cron note reach the turn that was behind them", async () => {
    const { prompt } = await carryOn(kind);
    expect(prompt("waiting two").split("The parcel has shipped.")).toHaveLength(2);
    expect(prompt("waiting two").split("re: the digest")).toHaveLength(2);
  });

  each("a half-sent reply goes on where it stopped, then the export and the next reply", async () => {
    const { messages } = await carryOn(kind);
    const [hello, first, second, third, exported, ...rest] = messages("4");
    expect(hello!.text).toBe("re: hello from 4");
    expect([first, second, third].map((message) => message!.text.trim())).toEqual(
      ["first", "second", "third"].map((word) => `${word} `.repeat(500).trim()),
    );
    expect(exported).toMatchObject({
      fileName: expect.stringMatching(/\.md$/),
      text: expect.stringContaining("hello from 4"),
    });
    expect(rest.map(({ text }) => text)).toEqual(["re: after the export"]);
  });

  each("the operator's reset cancels its turn, takes back the preview and keeps the earlier session", async () => {
    const { say, texts, prompt } = await carryOn(kind);
    expect(texts("5").join()).not.toContain("only begun");
    await say("5", "fresh");
    expect(prompt("fresh")).toBe("fresh");
    await say("5", "/resume");
    await say("5", "back");
    expect(prompt("back")).toContain("hello from 5");
  });

  each("the link, the dock and the earlier session hold", async () => {
    const { say, texts, prompt } = await carryOn(kind);
    await say("1", "docked?");
    expect([texts("2").at(-1), texts("1").includes("re: docked?")]).toEqual(["re: docked?", false]);
    await say("2", "linked?");
    expect(prompt("linked?")).toMatch(/the word is anchor[^]*docked\?/);
    await say("1", "/sessions");
    expect(texts("1").at(-1)).toContain("an earlier session");
    await say("1", "/search ANCHOR");
    expect(texts("1").at(-1)).toContain("the word is anchor");
  });

  each("a message that was taken before the kill is not answered again", async () => {
    const { say, turns } = await carryOn(kind);
    const before = turns.length;
    await say("1", "the word is anchor", "1 the word is anchor");
    await say("3", "waiting two", "3 waiting two");
    expect(turns).toHaveLength(before);
  });
});
