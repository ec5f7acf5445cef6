import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ALICE_LINKED, lastPrompt, linkCode, MODELS, slowAgent, startChat } from "../support/dialogue.ts";

const menuOf = (chat) =>
  chat
    .channel("telegram")
    .menu.filter(({ place }) => place !== "room")
    .map(({ name }) => name);

/** Every way there is to send `/name args`. */
function waysToSend(name: string, args = ""): [string, object?][] {
  const wide = name.replace(/[a-z]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0));
  const written = [`/${name}`, `!${name}`, `/${name.toUpperCase()}`, `／${wide}`, `！${name}`, `/${name}@fake_bot`];
  return [
    ...[...written, `/${name.replace("-", "_")}`].map((text): [string] => [`${text}\u3000${args}`]),
    [`/${name} ${args}`, { native: true }],
    ["", { button: `hawser:/${name} ${args}`.trim() }],
  ];
}

describe.each([
  ["hidden", { enabled: ["new", "status", "help"] }],
  ["kept for the owner", { allow: { model: "owner", dock: "owner", Think: "owner", "/secret": "owner" } }],
  ["kept for the admitted", { allow: { model: "admitted", dock: "admitted", think: "admitted", secret: "admitted" } }],
  ["kept for a list", { allow: { model: ["slack:U9"], dock: [], think: "slack:U9", secret: ["tg:9"] } }],
])("a command that is %s", (_, commands) => {
  test("cannot be reached by another spelling, prefix, button or native menu", async () => {
    let runs = 0;
    const setUp = (gateway) => gateway.command("secret", () => `run ${++runs}`);
    const chat = await startChat({ ...MODELS, session: ALICE_LINKED, commands }, { setUp });
    const alice = chat.alice.on("telegram");
    const tries = [
      ["model", "fast"],
      ["new", "fast"],
      ["new", "fast，你好"],
      ["think", "high"],
      ["dock", "discord"],
      ["dock-discord"],
      ["secret"],
    ];
    for (const [text, extras] of tries.flatMap(([name, args]) => waysToSend(name, args))) {
      expect(await alice.says(text, extras), text).not.toBe("");
      expect(await alice.says("hi"), text).toBe("re: hi");
      expect(chat.turns.at(-1), text).toMatchObject({ model: { id: "model-a" }, thinking: "off" });
    }
    expect(runs).toBe(0);
    expect(`${menuOf(chat).join(" /")} ${await alice.says("/help")}`).not.toMatch(/\/(model|think|dock|secret)/);
  });
});

test("each of those ways works where nothing forbids it", async () => {
  const alice = (await startChat(MODELS)).alice.on("telegram");
  for (const [text, extras] of waysToSend("model", "fast")) expect(await alice.says(text, extras)).toContain("model-b");
});

test("with few commands enabled, the rest are ordinary text and no reply points to them", async () => {
  const chat = await startChat({ commands: { enabled: ["new", "status", "help"] } });
  const alice = chat.alice.on("telegram");
  expect(menuOf(chat)).toEqual(["new", "status", "help"]);
  expect(await alice.says("/sessions")).toBe("re: /sessions");
  expect(await alice.says("/new")).toBe("New session on host/agent.");
  expect((await alice.says("/help")).match(/^\/\w+/gm)).toEqual(["/new", "/status"]);
});

test("a list covers linked accounts and the owner, and `anyone` opens a command in rooms", async () => {
  const chat = await startChat({
    owner: ["slack:boss"],
    session: ALICE_LINKED,
    channels: { telegram: { groupPolicy: "open" } },
    commands: { allow: { new: ["discord:2"], think: "anyone" } },
  });
  expect(await chat.alice.on("telegram").says("/new")).toContain("New session");
  expect(await chat.person("boss").on("slack").says("/new")).toContain("New session");
  expect(await chat.bob.on("telegram").says("/new")).toContain("only for people whom");
  expect(await chat.bob.on("telegram").in("-1").says("/think high")).toBe("Thinking: high");
  expect(await chat.bob.on("telegram").in("-1").says("/usage on")).toContain("In a group");
});

test("a refused /new interrupts nothing", async () => {
  const { agent, started, release } = slowAgent();
  const alice = (await startChat({ commands: { allow: { new: "owner" } } }, { agent })).alice.on("telegram");
  await alice.sends("slow");
  await started;
  expect(await alice.asks("/new")).toBe("/new is only for the bot's owner.");
  release();
  await alice.hears("re: slow");
});

test.each([
  [{ allow: { modle: "owner" } }, 'commands.allow: "modle" is not a command. Did you mean "model"?'],
  [{ allow: { refund: "owner" } }, '"refund" is not a command. If it is your own, add it before'],
  [{ allow: { "dock-slcak": "owner" } }, '"dock-slcak" is not a command'],
  [{ enabled: ["nwe"] }, 'commands.enabled: "nwe" is not a command. Did you mean "new"?'],
])("no bot connects while the config names a command that does not exist: %j", async (commands, message) => {
  await expect(startChat({ commands })).rejects.toThrow(message);
});

test("the config may name a host's command, and the dock of a bot that connects later", async () => {
  const allow = { refund: "owner", "dock-slack": "owner", "dock-whatsapp": "owner" };
  const setUp = (gateway) => gateway.command("refund", () => "done");
  const { alice } = await startChat({ commands: { allow } }, { setUp });
  expect(await alice.on("telegram").says("/refund")).toContain("only for the bot's owner");
});

test("without the slash as a prefix, replies and buttons use another, and there is no menu", async () => {
  const chat = await startChat({ commands: { prefixes: ["#"] } });
  const alice = chat.alice.on("telegram");
  expect(await alice.says("/new")).toBe("re: /new");
  expect(await alice.says("＃new")).toBe("New session on host/agent. #resume goes back.");
  expect(await alice.says("#think")).toContain("Use #think [off|low|medium|high]");
  expect(await alice.presses("high")).toBe("Thinking: high");
  expect(menuOf(chat)).toEqual([]);
});

test.each([
  ["/new 你好，我想退款", "model-a", "你好，我想退款"],
  ["／new　你好", "model-a", "你好"],
  ["/new你好", "model-a", "你好"],
  ["/new：你好", "model-a", "你好"],
  ["/new ｆａｓｔ，帮我写信", "model-b", "帮我写信"],
  ["/new iPhone坏了", "model-a", "iPhone坏了"],
  ["/new olá", "model-a", "olá"],
  ["/new Привет", "model-a", "Привет"],
])("%s starts a session on %s with its prompt", async (text, id, prompt) => {
  const chat = await startChat(MODELS);
  await chat.alice.on("telegram").says("marker");
  await chat.alice.on("telegram").says(text);
  expect(chat.turns.at(-1)).toMatchObject({ text: prompt, model: { id } });
  expect(lastPrompt(chat)).not.toContain("marker");
});

test("/start greets in one line, and middleware reads its payload", async () => {
  const payloads = [];
  const setUp = (gateway) => gateway.use((ctx, next) => (payloads.push(ctx.command?.args), next()));
  const alice = (await startChat({}, { setUp })).alice.on("telegram");
  expect(await alice.says("/start promo_7")).toBe("Hello! Write to me and I will answer. /help lists the commands.");
  expect(payloads).toEqual(["promo_7"]);
});

test("/help is short, and explains one command when asked", async () => {
  const alice = (await startChat(MODELS)).alice.on("telegram");
  const help = await alice.says("/help");
  expect(help.split("\n").length).toBeLessThanOrEqual(12);
  expect(help).toMatch(/^History: \/sessions \/resume \/search/m);
  expect(help).not.toContain("/activation");
  expect(await alice.says("/help /think")).toBe("/think [off|low|medium|high]\nSet how hard the model thinks");
});

describe("buttons", () => {
  test("choose a model, a dock and a language", async () => {
    const chat = await startChat({ ...MODELS, session: ALICE_LINKED });
    const alice = chat.alice.on("telegram");
    await alice.says("/model");
    expect(await alice.presses("fast")).toBe("This session is now on vendor/model-b.");
    await alice.says("/dock");
    expect(alice.buttons).toEqual(["Telegram", "Discord", "Slack"]);
    expect(await alice.presses("Slack")).toContain("now go to Slack");
    await alice.says("/language");
    expect(await alice.presses("português")).toBe("Vou falar português com você.");
  });

  test("confirm the link that they were made for, and no later one", async () => {
    const chat = await startChat();
    const [alice, other, bob] = [chat.alice.on("telegram"), chat.alice.on("discord"), chat.bob.on("discord")];
    await other.says(`/link ${await linkCode(alice)}`);
    const { payload } = chat.channel("telegram").messages.at(-1).buttons[0];
    await bob.says(`/link ${await linkCode(alice)}`);
    expect(await alice.says("", { button: payload })).toContain("no link to confirm");
    await bob.presses("Both are mine");
    expect(await alice.presses("Both are mine")).toContain("Linked with discord:bob");
  });
});

describe("declared arguments", () => {
  const args = z.object({
    size: z.enum(["small", "large"]),
    count: z.int().min(1).max(9).default(1),
    gift: z.boolean().optional(),
    note: z.string().max(20, "Keep the note short.").optional(),
  });
  const setUp = (gateway) =>
    gateway.command("order", {
      description: { en: "Order", pt: "Pedir" },
      args,
      run: (_, parsed) => JSON.stringify(parsed),
    });

  test.each([
    ["small", { size: "small", count: 1 }],
    ["ＬＡＲＧＥ　３", { size: "large", count: 3 }],
    ["large 2 on no onions", { size: "large", count: 2, gift: true, note: "no onions" }],
    ["large no", { size: "large", count: 1, gift: false }],
    ["small “two words”", { size: "small", count: 1, note: "two words" }],
  ])("/order %s is parsed", async (text, parsed) => {
    const alice = (await startChat({}, { setUp })).alice.on("telegram");
    expect(JSON.parse(await alice.says(`/order ${text}`))).toEqual(parsed);
  });

  test.each([
    ["", "I also need <size>."],
    ["huge", '"huge" is not a choice for <size>.'],
    ["small 1,000", '<count> must be a number, not "1,000".'],
    ["small 2个", '<count> must be a number, not "2个".'],
    ["small 10", "<count> must be at most 9."],
    ["small 1,5", '<count> must be a whole number, not "1,5".'],
    [`small 1 ${"x".repeat(21)}`, "Keep the note short."],
  ])("/order %s is refused", async (text, cause) => {
    const alice = (await startChat({}, { setUp })).alice.on("telegram");
    expect(await alice.says(`/order ${text}`)).toBe(`${cause}\nUse /order small|large [count] [on|off] [note]`);
  });

  test("are all kept by the button that corrects one of them", async () => {
    const alice = (await startChat({}, { setUp })).alice.on("telegram");
    await alice.says("/order huge 3 on onions please");
    expect(JSON.parse(await alice.presses("large"))).toEqual({
      size: "large",
      count: 3,
      gift: true,
      note: "onions please",
    });
  });

  test("give buttons, completion and a menu entry in each language", async () => {
    const chat = await startChat({}, { setUp });
    const alice = chat.alice.on("telegram");
    await alice.says("/order");
    expect(await alice.presses("large")).toBe('{"size":"large","count":1}');
    expect(chat.channel("discord").menu[0]).toMatchObject({
      name: "order",
      choices: ["small", "large"],
      translations: { pt: { description: "Pedir" }, "zh-Hans": { description: "Order" } },
    });
  });

  test("that nobody could type are refused when declared, and a schema that throws fails only its command", async () => {
    const { gateway, alice } = await startChat();
    const run = () => "ran";
    expect(() => gateway.command("a", { args: z.string(), run })).toThrow("must be a z.object");
    expect(() => gateway.command("a", { args: z.object({ ids: z.array(z.string()) }), run })).toThrow("a list");
    gateway.command("parse", { args: z.object({ json: z.string().transform((text) => JSON.parse(text)) }), run });
    expect(await alice.on("telegram").says("/parse {")).toContain("/parse failed.");
    expect(await alice.on("telegram").says("/parse {}")).toBe("ran");
  });
});

test("a rule for one /dock-<channel> holds for /dock <channel>, and takes it out of the menu", async () => {
  const chat = await startChat({ session: ALICE_LINKED, commands: { allow: { dock_discord: "owner" } } });
  const alice = chat.alice.on("telegram");
  for (const text of ["/dock_discord", "/dock Discord", "/dock discord:2", "/dock discord : 2"])
    expect(await alice.says(text), text).toBe("/dock-discord is only for the bot's owner.");
  expect(menuOf(chat).filter((name) => name.startsWith("dock"))).toEqual(["dock", "dock-slack"]);
});

test("/status does not show how another person began a session that all DMs share", async () => {
  const chat = await startChat({ session: { dmScope: "main" } });
  await chat.alice.on("telegram").says("my secret");
  expect(await chat.bob.on("telegram").says("/status")).toMatch(/^Model: (?![^]*secret)/);
});

test("/language asks which Chinese is meant, and knows each by the other's name for it", async () => {
  const alice = (await startChat()).alice.on("telegram");
  for (const name of ["中文", "Chinese"]) {
    expect(await alice.says(`/language ${name}`)).toMatch(/^Which one/);
    expect(alice.buttons).toEqual(["繁體中文", "简体中文", "Same as my app"]);
  }
  expect(await alice.says("/language 繁体中文")).toBe("我會使用繁體中文與你交談。");
});

test.each([
  [{ prefixes: ["/", "."] }, "/status", "Type .status in the thread"],
  [{ prefixes: ["/"] }, "/think high", "Mention me and type /think in the thread"],
  [{}, "/compact", "Type !compact in the thread"],
  [{}, "/whoami", "You are slack:alice"],
  [{ enabled: ["help"] }, "/status", "There is no such command."],
  [{ allow: { new: "owner" } }, "/new", "only for the bot's owner"],
])("with %j, %s from outside a room's threads says: %s", async (commands, text, reply) => {
  const setUp = (gateway) => gateway.command("compact", { run: () => "the host's" });
  const channels = { slack: { groupPolicy: "open", allowFrom: ["alice"] } };
  const alice = (await startChat({ commands, channels }, { setUp })).alice.on("slack").in("C1");
  expect(await alice.says(text, { native: true, outsideThreads: true })).toContain(reply);
});
