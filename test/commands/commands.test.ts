import { jsonSchema } from "ai";
import { describe, expect, test } from "vitest";
import { keysOf, lastPrompt, MODELS, startChat, stateWithWorkspace } from "../support/dialogue.ts";

describe("parsing", () => {
  test("every advertised command has a legal name, is answered and never reaches the agent", async () => {
    const chat = await startChat();
    const { menu } = chat.channel("telegram");
    expect(menu.map(({ name }) => name)).toEqual(expect.arrayContaining(["new", "dock-discord", "dock-slack"]));
    for (const { name, description } of menu) {
      expect(name).toMatch(/^[a-z0-9-]{1,32}$/);
      expect(description.length).toBeLessThanOrEqual(100);
      expect(await chat.alice.on("telegram").says(`/${name}`)).not.toBe("");
    }
    expect(chat.turns).toEqual([]);
  });

  test.each(["/NEW", "!new", " /new ", "/new@Fake_Bot"])("%j resets", async (text) => {
    const { alice } = await startChat();
    expect(await alice.on("telegram").says(text)).toContain("New session");
  });

  test.each(["!nice work", "/newer", "/new/path", "say /new", "/constructor", "/"])(
    "%j is ordinary text",
    async (text) => {
      const { alice } = await startChat();
      expect(await alice.on("telegram").says(text)).toBe(`re: ${text}`);
    },
  );
});

describe("/new", () => {
  test("takes an id, a provider/id or an alias, and the rest as the first prompt", async () => {
    const chat = await startChat(MODELS);
    const alice = chat.alice.on("telegram");
    expect(await alice.says("/new model-b sum this up")).toBe("New session on vendor/model-b.\nre: sum this up");
    expect(chat.turns[0]!.model.id).toBe("model-b");
    expect(await alice.says("/new vendor/model-c")).toContain("vendor/model-c");
    expect(await alice.says("/new FAST")).toContain("vendor/model-b");
    expect(await alice.says("/new last week's plans")).toContain("re: last week's plans");
    expect(await alice.says("/new fast /reset")).toContain("re: /reset");
  });

  test.each(["modle-b", "modle-b sum this up", "vendor/nothing hello", "hello"])(
    "with %j lists the models and resets nothing",
    async (args) => {
      const chat = await startChat(MODELS);
      await chat.alice.on("telegram").says("marker");
      expect(await chat.alice.on("telegram").says(`/new ${args}`)).toContain("• vendor/model-b (fast)");
      await chat.alice.on("telegram").says("hi");
      expect(lastPrompt(chat)).toContain("marker");
    },
  );

  test("goes back to the defaults, where /reset keeps the settings", async () => {
    const alice = (await startChat(MODELS)).alice.on("telegram");
    for (const text of ["/new model-b", "/think high", "hi"]) await alice.says(text);
    expect(await alice.says("/reset")).toContain("vendor/model-b");
    expect(await alice.says("/status")).toContain("Thinking: high");
    expect(await alice.says("/new")).toContain("vendor/model-a");
    expect(await alice.says("/status")).toMatch(/Model: vendor\/model-a[^]*Thinking: off/);
  });

  test("resets only the conversation that it was typed in, natively or not", async () => {
    const chat = await startChat({ owner: ["telegram:alice"] });
    const dm = chat.alice.on("telegram");
    const seats = [dm, dm.in("-1"), dm.in("-1", { topicId: "5" }), dm.in("-1", { threadId: "6" })];
    for (const seat of seats) await seat.says("marker");
    const keys = await keysOf(chat);
    for (const seat of seats) {
      await seat.says("before");
      expect(lastPrompt(chat)).toContain("marker");
      for (const text of ["/new", "/status"]) await seat.says(text, { native: true });
      await seat.says("after");
      expect(lastPrompt(chat)).not.toContain("marker");
    }
    expect(await keysOf(chat)).toEqual(keys);
    expect(keys).toHaveLength(4);
  });
});

describe("/status", () => {
  test("shows the last request against the window, and the spend apart", async () => {
    const { alice } = await startChat(MODELS, {
      agent({ reportUsage }) {
        for (let call = 0; call < 5; call++) reportUsage({ inputTokens: 40_000, outputTokens: 100 });
        return "done";
      },
    });
    await alice.on("telegram").says("work");
    expect(await alice.on("telegram").says("/status")).toMatch(
      /^“work”\nModel: .*\nContext: 40,000 of 150,000 tokens \(27%\)\n▰▰▰▱▱▱▱▱▱▱\n[^]*Spent in this session: 200,500 tokens/,
    );
  });

  test("marks an estimate when no usage was reported", async () => {
    const { alice } = await startChat(MODELS);
    await alice.on("telegram").says("word ".repeat(500));
    expect(await alice.on("telegram").says("/status")).toMatch(/Context: ~1,0\d\d of 150,000 tokens \(1%, estimated\)/);
  });

  test("shows the chosen model's own window", async () => {
    const alice = (await startChat(MODELS, { agent: () => ({ text: "ok", usage: { inputTokens: 50_000 } }) })).alice.on(
      "telegram",
    );
    for (const text of ["/model fast", "hi", "/model model-c"]) await alice.says(text);
    expect(await alice.says("/status")).toContain("Model: vendor/model-c\nContext: 50,000 of 200,000 tokens (25%)");
  });

  test("names the key, the age and the next reset in the session's time zone", async () => {
    const { alice, clock } = await startChat({ session: { timezone: "Asia/Singapore", reset: { idleMinutes: 600 } } });
    await alice.on("telegram").says("hi");
    await clock.advance("1h5m");
    expect(await alice.on("telegram").says("/status")).toMatch(
      /Age: 1h 5m\nNext reset: Jan 8, 2030, 4:00\sAM \(daily\)\nSession: agent:main:telegram:direct:alice/,
    );
  });
});

test("/context lists every part of the real request, and the gap from the provider's count", async () => {
  const tool = { description: "Looks something up", inputSchema: jsonSchema({ type: "object" }) };
  const chat = await startChat(
    {},
    {
      stateDir: stateWithWorkspace({ "AGENTS.md": "rule ".repeat(3000), "SOUL.md": "\uFEFFbe kind\r\n" }),
      tools: { search: tool },
      agent: () => ({ text: "ok", usage: { inputTokens: 9000 } }),
      setUp: (gateway) =>
        gateway.use((ctx, next) => {
          ctx.addPromptPart("weather", "It is raining.");
          ctx.addTools({ umbrella: tool });
          return next();
        }),
    },
  );
  await chat.alice.on("telegram").says("hi");
  const list = await chat.alice.on("telegram").says("/context list");
  expect(list).toContain("AGENTS.md: cut to 12,000 of 15,000 characters");
  expect(list).toContain("SOUL.md: 8 characters");
  expect(list).toMatch(/\nMissing files: IDENTITY.md and TOOLS.md$/);
  expect(list).toContain("weather: 14 characters");
  expect(list).toContain("Tools: search and umbrella");
  expect(list).toContain("History: 2 messages");
  expect(list).toMatch(/Last request: 9,000 tokens by the provider's count, 6,\d{3} unexplained/);
  expect(await chat.alice.on("telegram").says("/context detail")).toMatch(/• umbrella, ~\d+ tokens/);
  const { system, tools } = chat.turns[0]!;
  expect(system.match(/rule /g)).toHaveLength(2400);
  expect(system).toMatch(/be kind\n\n\nIt is raining\.$/);
  expect(Object.keys(tools)).toEqual(["search", "umbrella"]);
});

test("toggles change the request or the reply, and show in /status", async () => {
  const chat = await startChat(MODELS, { agent: () => ({ text: "ok", usage: { inputTokens: 12, outputTokens: 3 } }) });
  const alice = chat.alice.on("telegram");
  expect(await alice.says("/think a lot")).toContain("Use /think [off|low|medium|high]");
  for (const text of ["/think HIGH", "/usage on", "/model fast"]) await alice.says(text);
  expect(await alice.says("hi")).toBe("ok\n\n(vendor/model-b: 12 tokens in, 3 out)");
  expect(chat.turns[0]).toMatchObject({ thinking: "high", model: { id: "model-b" } });
  expect(await alice.says("/status")).toContain("Thinking: high · Usage line: on");
  await alice.says("/usage off");
  expect(await alice.says("hi")).toBe("ok");
  expect(lastPrompt(chat)).not.toContain("tokens in");
});

describe("earlier sessions", () => {
  test("are listed with date and preview, and resumed by number or name", async () => {
    const chat = await startChat();
    const alice = chat.alice.on("telegram");
    for (const text of ["about Lisbon", "/name Trip", "/new", "about taxes", "/new", "/new"]) await alice.says(text);
    expect(await alice.says("/sessions")).toMatch(/1\. about taxes · Jan 7, 2030, 12:00\sPM\n2\. Trip · Jan 7, 2030/);
    expect(await alice.says("/resume 9")).toContain("no earlier session");
    await alice.says("/resume trip");
    await alice.says("where?");
    expect(lastPrompt(chat)).toMatch(/Lisbon/);
    expect(chat.turns.at(-1)!.session.id).toBe(chat.turns[0]!.session.id);
    await alice.says("/resume 1");
    await chat.restart();
    await alice.says("what?");
    expect(chat.turns.at(-1)!.messages.map(({ content }) => content)).toEqual([
      "about taxes",
      "re: about taxes",
      "what?",
    ]);
  });

  test("bare /resume undoes a reset with its settings, and counts as starting now", async () => {
    const chat = await startChat(MODELS);
    const alice = chat.alice.on("telegram");
    for (const text of ["/model fast", "marker", "/new"]) await alice.says(text);
    await chat.clock.advance("3d");
    expect(await alice.says("/resume")).toBe("Resumed: marker");
    expect(await alice.says("hi")).toBe("re: hi");
    expect(lastPrompt(chat)).toContain("marker");
    expect(chat.turns.at(-1)!.model.id).toBe("model-b");
  });

  test("/export sends the transcript as a Markdown file", async () => {
    const chat = await startChat();
    await chat.alice.on("telegram").says("hello");
    expect(await chat.alice.on("telegram").says("/export")).toMatch(
      /## User · .*\n\nhello\n\n## Assistant · .*\n\nre: hello/,
    );
    expect(chat.channel("telegram").messages.at(-1)!.fileName).toMatch(/\.md$/);
  });
});

test("empty sessions do not push real ones out of /resume", async () => {
  const chat = await startChat();
  const alice = chat.alice.on("telegram");
  await alice.says("marker");
  for (let i = 0; i < 101; i++) await alice.says("/new");
  expect(await alice.says("/resume")).toContain("marker");
});

test("the notice of a timed reset promises /resume only if there is something to resume", async () => {
  const chat = await startChat();
  const alice = chat.alice.on("telegram");
  await alice.says("/status");
  await chat.clock.advance("1d");
  expect(await alice.says("hi")).not.toContain("/resume goes back");
});

test("a timed reset during /new still says that /resume goes back", async () => {
  const chat = await startChat();
  await chat.alice.on("telegram").says("marker");
  await chat.clock.advance("1d");
  expect(await chat.alice.on("telegram").says("/new")).toContain("/resume");
});
