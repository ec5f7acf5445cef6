import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import JSON5 from "json5";
import { describe, expect, test } from "vitest";
import { json, type Respond, startServer } from "../provider/server.ts";
import { homeWithBot, newHome } from "../support/cli.ts";
import { hasTerminal, inTerminal, KEYS } from "../support/terminal.ts";
import { eventually } from "../support/waiting.ts";
import { startProxy } from "./proxy-rig.ts";

const written = ({ configPath }) => JSON5.parse(readFileSync(configPath, "utf8"));

async function initWithNoBot(home) {
  const terminal = inTerminal(home.env, "init");
  await terminal.choose("Where will the bot live?", "Nowhere yet");
  return terminal;
}

const INSTALLED = {
  "embedder:latest": { capabilities: ["embedding"] },
  "small:1b": { capabilities: ["completion"] },
  "seeing:4b": {
    capabilities: ["completion", "tools", "vision"],
    model_info: { "general.architecture": "gemma3", "gemma3.context_length": 131_072 },
  },
};
const ollama: Respond = (response, request) => {
  const answers = {
    "/api/tags": { models: Object.keys(INSTALLED).map((name) => ({ name })) },
    "/api/show": INSTALLED[request.body?.model],
    "/api/generate": { done: true },
    "/api/ps": { models: [{ name: "seeing:4b", context_length: 4096 }] },
  };
  json(200, answers[request.path])(response, request);
};

describe.runIf(hasTerminal)("hawser init", () => {
  test("checks a token through the proxy, and writes a config that runs", async () => {
    const [{ telegram, model, heard }, proxy] = await Promise.all([homeWithBot(), startProxy()]);
    const home = newHome();
    const env = { ...home.env, HTTP_PROXY: proxy.url, NO_PROXY: "other.invalid" };
    telegram.dm(42, "#m1");
    const terminal = inTerminal(env, "init", "--api-root", telegram.config.apiRoot);
    await terminal.choose("Where will the bot live?", "Telegram");
    await terminal.answer("The bot's token", "1:a-wrong-token");
    await terminal.shows("token is wrong");
    await terminal.choose("What now?", "Enter it again");
    await terminal.answer("The bot's token", ` ${telegram.config.botToken} `);
    await terminal.shows("the bot is @rig_bot");
    await terminal.choose("Which model should answer?", "Another");
    await terminal.answer("The server's address", model.baseUrl);
    await terminal.answer("Its API key");
    await terminal.answer("The model's id", "echo");
    await terminal.answer("Your own Telegram user id", "@ann");
    await terminal.answer("That is not a user id", `${KEYS.clear}42`);
    expect(await terminal.ended).toBe(0);

    expect(terminal.screen()).not.toMatch(/a-wrong-token|fake-token/);
    expect(proxy.seen).toEqual([expect.stringContaining("/getMe"), expect.stringContaining("/getMe")]);
    expect(statSync(home.configPath).mode & 0o777).toBe(0o600);
    expect(written(home).owner).toEqual(["telegram:42"]);
    await home.start();
    await heard(42, "re: m1");
  });

  test("offers the known providers, and begins at the one whose key is set", async () => {
    const home = newHome();
    home.env.GROQ_API_KEY = "gsk-from-the-environment";
    const terminal = await initWithNoBot(home);
    await terminal.answer("● Groq (GROQ_API_KEY is set)");
    await terminal.answer("The model's id");
    expect(await terminal.ended).toBe(0);
    expect(terminal.screen()).toMatch(/Anthropic[^]*OpenAI[^]*OpenRouter[^]*Gemini[^]*DeepSeek[^]*Moonshot[^]*Mistral/);
    expect(written(home)).toEqual({ agents: { defaults: { model: "groq/openai/gpt-oss-120b" } } });
  });

  test("asks for a key that is not set, and keeps the config that it replaces", async () => {
    const home = newHome({ agentId: "old" });
    const terminal = inTerminal(home.env, "init");
    await terminal.shows("Replace it?");
    terminal.press("y");
    await terminal.choose("Where will the bot live?", "Nowhere yet");
    await terminal.choose("Which model should answer?", "DeepSeek");
    await terminal.answer("Your API key", "sk-typed-key");
    await terminal.answer("The model's id");
    expect(await terminal.ended).toBe(0);
    expect(written(home).models).toEqual({ providers: { deepseek: { apiKey: "sk-typed-key" } } });
    expect((await home.json("status")).model).toBe("deepseek/deepseek-flash");
    expect(readdirSync(home.stateDir).filter((name) => name.endsWith(".bak"))).toHaveLength(1);
  });

  test("finds Ollama's chat models and their windows, once it answers", async () => {
    const { baseUrl } = await startServer([json(503, {}), ollama]);
    const home = newHome();
    const { host } = new URL(baseUrl);
    home.env.OLLAMA_HOST = host;
    const terminal = await initWithNoBot(home);
    await terminal.choose("Which model should answer?", "Ollama");
    await terminal.shows("Ollama does not answer (HTTP 503)");
    await terminal.choose("What now?", "Look again");
    await terminal.choose("Which of Ollama's models?", "seeing:4b (up to 131,072 tokens, tools, vision)");
    await terminal.shows("Its window is 4,096 tokens. For more, start Ollama with OLLAMA_CONTEXT_LENGTH.");
    expect(await terminal.ended).toBe(0);
    expect(terminal.screen()).not.toContain("embedder");
    expect(written(home).models.providers.ollama).toEqual({
      baseUrl: `http://${host}/v1`,
      models: [{ id: "seeing:4b", contextWindow: 131_072, input: ["text", "image"] }],
    });
  });

  test("writes nothing after Ctrl-C", async () => {
    const home = newHome();
    const terminal = await initWithNoBot(home);
    await terminal.shows("Which model should answer?");
    terminal.press(KEYS.interrupt);
    expect(await terminal.ended).toBe(1);
    expect(terminal.screen()).toContain("Nothing was written");
    expect(existsSync(home.stateDir)).toBe(false);
  });
});

test.runIf(hasTerminal)("closing the terminal of hawser start lets the running turn finish", async () => {
  const home = await homeWithBot();
  const terminal = inTerminal(home.env, "start");
  home.model.hold();
  home.telegram.dm(1, "#m1");
  await eventually(() => expect(home.model.requests).toHaveLength(1));
  await terminal.close();
  home.model.release();
  await home.heard(1, "re: m1");
  await eventually(async () =>
    expect(await home.json("status")).toMatchObject({ running: false, queued: { messages: 0, replies: 0 } }),
  );
});
