import { describe, expect, it, onTestFinished } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { createGateway } from "../../src/index.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { gate } from "../docking/running.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { callsTo, hostBot, startPolling, startRig, webhookOnLoopback } from "./set-up.ts";

const OPEN = { dmPolicy: "open", groupPolicy: "open", streaming: { mode: "off" } };
const ROOM = -100;

/** A gateway on real files, which can be started again on the same ones. */
async function setUp(answer = ({ text }) => `re: ${text}`) {
  const stateDir = tempDir();
  const rig = await startRig();
  const turns = [];
  const logged = [];
  const agent = (turn) => (turns.push(turn), answer(turn));
  async function start(adapter = telegram({ ...rig.config, ...OPEN })) {
    const gateway = createGateway({ agent, stateDir, api: false, logger: recordingLogger(logged) });
    onTestFinished(() => gateway.close());
    expect(await gateway.connect(adapter)).toMatchObject({ ok: true });
    await gateway.ready;
    return gateway;
  }
  const reply = (part = "") => rig.next(({ text }) => text.includes(part));
  const history = () => JSON.stringify(turns.at(-1).messages);
  return { rig, turns, logged, start, reply, history };
}

describe("conversations", () => {
  it("keeps two DMs, a group and a topic apart, across a restart", async () => {
    const { rig, start, reply, history } = await setUp();
    const places = [
      { say: (text) => rig.dm(1, text), to: "1" },
      { say: (text) => rig.dm(2, text), to: "2" },
      { say: (text) => rig.group(ROOM, 1, text, { mention: true }), to: "-100" },
      { say: (text) => rig.group(ROOM, 1, text, { mention: true, topicId: 55 }), to: "-100", thread: "55" },
    ];
    const first = await start();
    for (const [i, { say, to, thread }] of places.entries()) {
      say(`marker${i}`);
      expect(await reply(`marker${i}`)).toMatchObject({ to, thread });
    }
    await first.close();
    await start();
    for (const [i, { say }] of places.entries()) {
      say("again");
      await reply("again");
      expect([...new Set(history().match(/marker\d/g))]).toEqual([`marker${i}`]);
    }
  });

  it("answers in a group only when mentioned, replied to or given its own command", async () => {
    const { rig, start, reply, turns } = await setUp();
    await start();
    rig.group(ROOM, 1, "chatter");
    rig.group(ROOM, 1, "/status@other_bot");
    rig.group(ROOM, 1, "a reply", { message: { reply_to_message: { message_id: 1, from: rig.me } } });
    await reply("a reply");
    rig.group(ROOM, 1, "/whoami", { mention: true });
    await reply("telegram:1");
    expect([turns.length, rig.sent.length]).toEqual([1, 2]);
  });

  it("follows a group that becomes a supergroup", async () => {
    const { rig, start, reply, history } = await setUp();
    await start(telegram({ ...rig.config, groups: { "-5": {} } }));
    rig.group(-5, 1, "marker", { mention: true });
    await reply("marker");
    rig.upgrade(-5, -1005);
    rig.group(-5, 1, "", { message: { text: undefined, migrate_to_chat_id: -1005 } });
    rig.group(-1005, 1, "", { message: { text: undefined, migrate_from_chat_id: -5 } });
    rig.group(-1005, 1, "again", { mention: true });
    expect((await reply("again")).to).toBe("-1005");
    expect(history()).toContain("marker");
  });

  it("holds up no other chat while a busy group is upgraded, and answers all that waited there", async () => {
    const slow = gate();
    const { rig, start, reply, turns, history } = await setUp(async ({ text }) => {
      if (text === "slow") await slow.opened;
      return `re: ${text}`;
    });
    await start();
    onTestFinished(() => slow.open());
    rig.group(-5, 1, "slow", { mention: true });
    await eventually(() => expect(turns).toHaveLength(1));
    rig.group(-5, 1, "waiting", { mention: true });
    rig.upgrade(-5, -1005);
    rig.group(-5, 1, "", { message: { text: undefined, migrate_to_chat_id: -1005 } });
    rig.group(-1005, 1, "later", { mention: true });
    rig.dm(2, "elsewhere");
    await reply("elsewhere");
    slow.open();
    await eventually(() => expect(rig.sent).toHaveLength(4));
    const answers = rig.sent.filter(({ to }) => to === "-1005").map(({ text }) => text);
    expect(answers.toSorted((a, b) => a.localeCompare(b))).toEqual(["re: later", "re: slow", "re: waiting"]);
    rig.group(-1005, 1, "again", { mention: true });
    await reply("again");
    for (const answer of answers) expect(history()).toContain(answer);
  });

  it("learns of the upgrade from a refused reply", async () => {
    const { rig, start, reply, history } = await setUp();
    await start();
    rig.upgrade(-5, -1005);
    rig.group(-5, 1, "marker", { mention: true });
    expect((await reply("marker")).to).toBe("-1005");
    rig.group(-1005, 1, "again", { mention: true });
    await reply("again");
    expect(history()).toContain("marker");
  });
});

describe("commands", () => {
  it("handles every command in the menu without the agent", async () => {
    const { rig, start, reply, turns } = await setUp();
    await start();
    await eventually(() => expect(rig.menu().map(({ command }) => command)).toContain("status"));
    for (const { command } of rig.menu()) {
      rig.dm(1, `/${command}`);
      await reply();
    }
    expect(turns).toEqual([]);
  });

  it("does not reset for an edit or a redelivery of /new", async () => {
    const { rig, start, reply, history } = await setUp();
    const first = await start();
    const command = rig.dm(1, "/new");
    await reply();
    const marker = rig.dm(1, "marker");
    await reply("marker");
    await first.close();
    rig.push(command);
    rig.push(marker);
    rig.push({ edited_message: command.message });
    rig.dm(1, "again");
    await start();
    await reply("again");
    expect(history()).toContain("marker");
    expect(rig.sent).toHaveLength(3);
  });
});

describe("replies", () => {
  it.each([
    ["a topic", 55, 55],
    ["General", 1, undefined],
  ])("keeps every chunk of 12,000 characters with code in %s", async (_, topicId, threadSent) => {
    const lines = Array.from({ length: 600 }, (_, i) => `if (a < ${i}) b &= 1;`);
    const { rig, start, reply } = await setUp(() => `**Code**\n\n\`\`\`js\n${lines.join("\n")}\n\`\`\`\n\nThe end`);
    await start();
    rig.group(ROOM, 1, "go", { mention: true, topicId });
    await reply("The end");
    const sends = callsTo(rig, "sendMessage");
    expect(sends.length).toBeGreaterThan(2);
    for (const send of sends) expect([send.message_thread_id, send.parse_mode]).toEqual([threadSent, "HTML"]);
    expect(rig.sent.flatMap(({ text }) => text.split(/\n+/))).toEqual(["Code", ...lines, "The end"]);
  });

  it.each([429, 502, "cut"])("arrive once and in order after a %s", async (status) => {
    const { rig, start, reply } = await setUp();
    await start();
    rig.fail({ status });
    rig.dm(1, "one");
    rig.dm(1, "two");
    await reply("two");
    expect(rig.sent.map(({ text }) => text)).toEqual(["re: one", "re: two"]);
  });

  it("fall back to plain text when the markup is refused", async () => {
    const { rig, start, reply } = await setUp(() => "**a < b**");
    await start();
    rig.fail({ status: 400, description: "Bad Request: can't parse entities" });
    rig.dm(1, "go");
    await reply();
    expect(callsTo(rig, "sendMessage").map(({ text, parse_mode }) => [text, parse_mode])).toEqual([
      ["<b>a &lt; b</b>", "HTML"],
      ["a < b", undefined],
    ]);
  });

  it("stream by edits to one message where drafts are refused", async () => {
    const rest = gate();
    const { rig, start, reply } = await setUp(async function* () {
      yield "First part";
      await rest.opened;
      yield ", **second** part";
    });
    await start(telegram({ ...rig.config, dmPolicy: "open" }));
    rig.spoil("sendMessageDraft", 404);
    rig.dm(1, "go");
    await reply("First part");
    rest.open();
    await eventually(() => expect(rig.sent.map(({ text }) => text)).toEqual(["First part, second part"]));
  });
});

describe("pictures", () => {
  const picture = (rig, bytes, fields) => ({
    message: { text: undefined, photo: [rig.file(Buffer.from(bytes))], ...fields },
  });

  it.each(["a DM", "a group"])("make one turn of an album in %s", async (place) => {
    const { rig, start, reply, turns } = await setUp();
    await start();
    const send = (options) => (place === "a DM" ? rig.dm(1, "", options) : rig.group(ROOM, 1, "", options));
    const caption = { caption: "@rig_bot look", caption_entities: [{ type: "mention", offset: 0, length: 8 }] };
    for (const fields of [caption, {}, {}]) send(picture(rig, "jpeg", { media_group_id: "g", ...fields }));
    await reply("look");
    expect(turns.map(({ attachments }) => attachments.length)).toEqual([3]);
    expect(callsTo(rig, "getFile")).toHaveLength(3);
  });

  it("are downloaded when the agent reads them", async () => {
    const { rig, start, reply } = await setUp(async ({ attachments }) =>
      Buffer.from(await attachments[0].read()).toString(),
    );
    await start();
    rig.dm(1, "", picture(rig, "the bytes"));
    expect((await reply()).text).toBe("the bytes");
  });
});

describe("receiving", () => {
  it("polls again after a cut socket, and after a second poller has gone", async () => {
    const { rig, start, reply, logged } = await setUp();
    await start();
    await rig.ready;
    await hostBot(rig).api.getUpdates();
    rig.dm(1, "one");
    await reply("one");
    rig.cut();
    rig.dm(1, "two");
    await reply("two");
    expect(logged.join("\n")).toContain("Another program is polling");
    expect(logged.join("\n")).not.toContain(rig.config.botToken);
  });

  it("answers another bot's update with a low id, or the same id", async () => {
    const { rig, start, reply } = await setUp();
    const { message } = rig.dm(1, "old");
    rig.push({ update_id: 900_000, message: { ...message, text: "high" } });
    const first = await start();
    await reply("high");
    await first.close();

    const other = await startRig({ token: "7000000002:another-fake-token" });
    await start(telegram({ ...other.config, ...OPEN }));
    other.dm(1, "low");
    expect((await other.next()).text).toBe("re: low");
  });

  it("acknowledges a webhook's posts while the agent is still at work", async () => {
    const slow = gate();
    const { rig, start, reply } = await setUp(({ text }) => slow.opened.then(() => `re: ${text}`));
    const { webhook, post } = await webhookOnLoopback();
    await start(telegram({ ...rig.config, ...OPEN, webhook }));
    const one = rig.dm(1, "one");
    expect([await post(one), await post(one), await post(rig.dm(1, "two"))]).toEqual([200, 200, 200]);
    slow.open();
    await reply("two");
    expect(rig.sent.map(({ text }) => text)).toEqual(["re: one", "re: two"]);
  });

  it("reports a wrong token and leaves other bots running", async () => {
    const { rig, start, reply } = await setUp();
    const gateway = await start();
    const outcome = await gateway.connect(
      telegram({ ...rig.config, botToken: "1:not-the-token", accountId: "second" }),
    );
    expect(outcome.ok).toBe(false);
    expect(String(outcome.error)).toContain("@BotFather");
    rig.dm(1, "hello");
    await reply("hello");
  });
});

it("leaves a host's bot its handlers, its menu and its polling", async () => {
  const { rig, start, reply, turns } = await setUp();
  const bot = hostBot(rig);
  bot.command("help", (ctx) => ctx.reply("the host's help"));
  await bot.api.setMyCommands([{ command: "help", description: "The host's" }]);
  const gateway = await start(telegram(bot, { ...OPEN, when: (ctx) => ctx.from.id !== 2 }));
  bot.on("message:text", (ctx) => ctx.reply(`host: ${ctx.message.text}`));
  startPolling(bot);

  rig.dm(1, "/help");
  rig.dm(2, "filtered");
  rig.group(ROOM, 1, "chatter");
  rig.dm(1, "hello");
  await reply("re: hello");
  await eventually(() => expect(rig.menu().length).toBeGreaterThan(1));
  await gateway.close();
  rig.dm(1, "after");
  await reply("after");

  expect(rig.sent.map(({ text }) => text)).toEqual([
    "the host's help",
    "host: filtered",
    "host: chatter",
    "re: hello",
    "host: after",
  ]);
  expect(turns).toHaveLength(1);
  expect(rig.menu().filter(({ command }) => command === "help")).toEqual([
    { command: "help", description: "The host's" },
  ]);
});
