import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { imported } from "./support.ts";

const mine = { channels: { telegram: { allowFrom: ["1"] } } };

test.for<[object, string]>([
  [{ streamMode: "off" }, "off"],
  [{ streamMode: "block" }, "partial"],
  [{ streaming: "partial", streamMode: "off" }, "partial"],
  [{ streaming: false }, "off"],
  [{ streaming: { mode: "off" } }, "off"],
])("%j streams as %s", async ([telegram, mode]) => {
  const { config, report } = await imported({ channels: { telegram } });
  expect([config.channels.telegram!.streaming, report.leftOut]).toEqual([{ mode }, []]);
});

test.for<[object, object]>([
  [{ idleMinutes: 90 }, { reset: { mode: "idle", idleMinutes: 90 } }],
  [{ idleMinutes: "90", reset: { atHour: 5 } }, { reset: { atHour: 5, idleMinutes: 90 } }],
  [{ resetByType: { dm: { mode: "idle", idleMinutes: 9 } } }, { resetByType: { direct: { idleMinutes: 9 } } }],
  [
    { maintenance: { pruneDays: 7, maxEntries: "many", rotateBytes: "1mb" } },
    { maintenance: { pruneAfter: 7, maxEntries: 500 } },
  ],
])("the session settings %j", async ([session, expected]) => {
  expect((await imported({ session })).config.session).toMatchObject(expected);
});

test("tokens come from files, references and variables, and no report shows one", async () => {
  const { config, report, configPath } = await imported(
    `\ufeff{ // by hand\r\n channels: { $include: "./channels.json5", feishu: { appSecret: "SECRET-1" } },
      gateway: { port: 19000, auth: { token: "SECRET-2" } }, hooks: { enabled: true, token: "\${HOOK}" }, meta: {a: 1}, }`,
    {
      "secrets/telegram": "1:SECRET-3\r\n",
      "channels.json5": {
        telegram: { tokenFile: "C:\\Users\\ana\\.openclaw\\secrets\\telegram", accounts: { b: { tokenFile: "gone" } } },
        discord: { token: { source: "env", provider: "default", id: "MY_DISCORD" } },
        slack: { botToken: { source: "exec", provider: "vault", id: "slack" } },
      },
    },
  );
  expect(config.channels).toMatchObject({
    telegram: { botToken: "1:SECRET-3", accounts: { b: { botToken: "<TELEGRAM_B_BOT_TOKEN>" } } },
    discord: { token: "<MY_DISCORD>" },
    slack: { botToken: "<SLACK_BOT_TOKEN>", appToken: "<SLACK_APP_TOKEN>" },
  });
  expect([config.hooks.token, config.gateway.port]).toEqual(["<HOOK>", 19_000]);
  expect(readFileSync(configPath, "utf8")).toContain('"${HOOK}"');
  expect(report.leftOut).toEqual(["gateway.auth"]);
  expect(report.notes.map(({ path }) => path)).toContain("channels.feishu");
  expect(JSON.stringify(report)).not.toContain("SECRET");
});

test("models run at the addresses that Hawser needs, and those it cannot run are named", async () => {
  const providers = {
    local: {
      api: "ollama",
      baseUrl: "http://127.0.0.1:11434/",
      models: [{ id: "qwen3:8b", input: ["text", "video"], cost: {} }],
    },
    MiniMax: { api: "anthropic-messages", baseUrl: "https://minimax.example/anthropic", apiKey: "MINIMAX_API_KEY" },
    relay: { baseUrl: "https://relay.example/v1", models: [{ id: "c", api: "anthropic-messages", maxTokens: 0 }] },
    google: { baseUrl: "https://generativelanguage.googleapis.com/v1beta" },
    openai: { baseUrl: "my-proxy", apiKey: "for the proxy" },
    bedrock: { api: "bedrock-converse-stream", baseUrl: "https://bedrock.example" },
  };
  const defaults = {
    model: {
      primary: "openai-codex/gpt-5.4",
      fallbacks: ["Kimi K2.5", "bedrock/x", "qwen3:8b", "openai/gpt-5", "groq/a/b"],
    },
    models: {
      "minimax/m2": { alias: "Kimi K2.5" },
      "anthropic/claude-opus-4-6": { alias: "kimi  k2.5", params: {} },
      "relay/c": { alias: "模型" },
      "groq/a/b": { alias: "Rápido" },
      "zai/glm": {},
    },
  };
  const profiles = {
    a: { type: "api_key", provider: "anthropic", key: "saved" },
    o: { type: "oauth", provider: "groq" },
  };
  const { config, models, notes, report } = await imported(
    { models: { providers }, agents: { defaults } },
    { "agents/main/agent/auth-profiles.json": { version: 1, profiles } },
  );
  expect(config.models.providers).toEqual({
    local: {
      api: "openai-completions",
      baseUrl: "http://127.0.0.1:11434/v1",
      models: [{ id: "qwen3:8b", input: ["text"] }],
    },
    minimax: {
      api: "anthropic-messages",
      baseUrl: "https://minimax.example/anthropic/v1",
      apiKey: "<MINIMAX_API_KEY>",
      models: [],
    },
    relay: { api: "anthropic-messages", baseUrl: "https://relay.example/v1", models: [{ id: "c" }] },
    google: {
      api: "openai-completions",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
      models: [],
    },
    anthropic: { apiKey: "saved", models: [] },
  });
  expect([models.primary, ...models.fallbacks].map(({ ref }) => ref)).toEqual([
    "minimax/m2",
    "local/qwen3:8b",
    "groq/a/b",
  ]);
  expect(["kimi-k2.5", "rapido"].map((alias) => models.find(alias)?.ref)).toEqual(["minimax/m2", "groq/a/b"]);
  for (const words of ["provider openai-codex", "provider zai", "bedrock-converse-stream", "now Kimi-K2.5", "log-in"])
    expect(notes).toContain(words);
  expect(report.variables).toEqual(["MINIMAX_API_KEY", "GROQ_API_KEY"]);
});

test("cron jobs keep their times and recipients, or are named as left out", async () => {
  const daily = { kind: "cron", expr: "0 9 * * *", tz: "America/Sao_Paulo" };
  const job = (name: string, more: object = {}) => ({
    id: "j1",
    name,
    schedule: daily,
    payload: { message: "Go" },
    ...more,
  });
  const to = (channel: string, target: string) => ({ delivery: { mode: "announce", channel, to: target } });
  const jobs = [
    job("Previsão do dia", { payload: { kind: "systemEvent", text: "Run echo ${HOME}" } }),
    job("早报", to("telegram", "-1005:topic:7")),
    job("twin", { schedule: { kind: "every", everyMs: 6 * 3_600_000, anchorMs: Date.UTC(2026, 0, 1, 7, 20) } }),
    job("twin", { sessionKey: "agent:main:telegram:direct:2", delivery: { channel: "last" } }),
    job("room", to("discord", "channel:50")),
    job("friend", to("discord", "user:8")),
    job("old", { payload: { message: "Go", deliver: true, channel: "telegram", to: "tg:3" } }),
    job("off", { enabled: false }),
    job("once", { schedule: { kind: "at", at: "2026-06-01T09:00:00Z" } }),
    job("odd", { schedule: { kind: "every", everyMs: 7 * 60_000 } }),
    job("silent", { delivery: { mode: "none" } }),
    job("elsewhere", to("whatsapp", "+5511")),
    job("someone's", { sessionKey: "agent:main:feishu:direct:ou_1", delivery: { channel: "telegram" } }),
  ];
  const { config, notes } = await imported(
    { channels: { ...mine.channels, discord: {} } },
    { "cron/jobs.json": { version: 1, jobs } },
  );
  expect(config.cron.jobs.map(({ id, schedule, to: recipient }) => [id, schedule, recipient])).toEqual([
    ["Previsao-do-dia", "0 9 * * *", "telegram:1"],
    ["j1", "0 9 * * *", "telegram:group:-1005:topic:7"],
    ["twin", "20 1-23/6 * * *", "telegram:1"],
    ["twin-2", "0 9 * * *", "telegram:2"],
    ["room", "0 9 * * *", "discord:channel:50"],
    ["friend", "0 9 * * *", "discord:8"],
    ["old", "0 9 * * *", "telegram:3"],
  ]);
  expect(config.cron.jobs[0]).toMatchObject({ message: "Run echo ${HOME}", timezone: "America/Sao_Paulo" });
  expect(notes.match(/(?<=jobs\[\d+\]: ")[^"]+/g)).toEqual(["off", "once", "odd", "silent", "elsewhere", "someone's"]);
});

test("the heartbeat and MCP servers carry over", async () => {
  const heartbeat = { every: "45", target: "last", activeHours: { start: "08:00", end: "22:00", timezone: "user" } };
  const servers = {
    "my docs": { command: "npx", args: ["-y", "docs"], codex: {} },
    remote: { url: "https://mcp.example", transport: "sse", headers: { Authorization: "Bearer ${MCP}" } },
    off: { command: "x", enabled: false },
  };
  const { config } = await imported({ ...mine, agents: { defaults: { heartbeat } }, mcp: { servers } });
  expect(config.agents.defaults.heartbeat).toEqual({
    every: "45m",
    to: "telegram:1",
    activeHours: { start: "08:00", end: "22:00" },
  });
  expect(Object.keys(config.mcp.servers)).toEqual(["my-docs", "remote"]);
  expect(config.mcp.servers.remote).toMatchObject({
    type: "sse",
    headers: { Authorization: "Bearer <MCP>" },
    allow: "owner",
  });
});

test("rooms keep their prompts and history, and commands their users", async () => {
  const groups = { "*": { requireMention: false }, "-5": { systemPrompt: "Be brief.", requireMention: true } };
  const { config, report } = await imported({
    messages: { groupChat: { historyLimit: 8 }, queue: { mode: "collect" } },
    commands: { allowFrom: { telegram: ["tg:1"] } },
    channels: { telegram: { allowFrom: [1, 2], groups }, discord: { allowFrom: ["7"] } },
  });
  expect(config.channels.telegram!.groups).toEqual({
    "*": { allowFrom: ["1", "2"], requireMention: false, historyLimit: 8 },
    "-5": { allowFrom: ["1", "2"], requireMention: true, historyLimit: 8, systemPrompt: "Be brief." },
  });
  expect(config.commands.allow.model).toEqual(["telegram:1", "discord:7"]);
  expect([config.commands.allow.whoami, config.session.queue, report.leftOut]).toEqual([undefined, "collect", []]);
});

test("one agent is imported, with its own bots, model and workspace", async () => {
  const openclaw = {
    agents: {
      defaults: { model: "openai/gpt-5" },
      list: [{ id: "home" }, { id: "work", model: "anthropic/claude-x" }],
    },
    bindings: [{ agentId: "work", match: { channel: "telegram", accountId: "desk" } }],
    channels: { telegram: { accounts: { default: { botToken: "1:a" }, desk: { botToken: "2:b" } } } },
  };
  const files = { "workspace/SOUL.md": "home", "workspace-work/SOUL.md": "work" };
  for (const [agentId, bot, model] of [
    [undefined, "default", "openai/gpt-5"],
    ["work", "desk", "anthropic/claude-x"],
  ]) {
    const { config, report, models, stateDir } = await imported(openclaw, files, agentId);
    expect([report.bots, models.primary.ref]).toEqual([[`telegram/${bot}`], model]);
    expect(readFileSync(`${stateDir}/workspace/SOUL.md`, "utf8")).toBe(config.agentId);
  }
});

test("what stays behind in the workspace is listed", async () => {
  const files = ["SOUL.md", "memory/2026-05-01.md", "skills/tea/SKILL.md", "todo.txt", ".git/HEAD"];
  const { notes } = await imported(mine, Object.fromEntries(files.map((name) => [`workspace/${name}`, "text"])));
  expect(notes).toContain("workspace: only its Markdown files are copied, and not memory, skills, todo.txt");
});

test("a later OpenClaw's databases are said to be unreadable", async () => {
  const { notes, report } = await imported(mine, {
    "state/openclaw.sqlite": "SQLite format 3",
    "agents/main/agent/openclaw-agent.sqlite": "SQLite format 3",
    "agents/main/sessions/a.jsonl.deleted.2026-09-01T00-00-00.000Z": "{}",
  });
  expect(notes.match(/a later OpenClaw wrote this database, and Hawser cannot read it/g)).toHaveLength(2);
  expect(report).toMatchObject({ sessions: 0, bots: ["telegram/default"] });
});
