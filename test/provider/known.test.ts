import { expect, onTestFinished, test, vi } from "vitest";
import { Models } from "../../src/agent/models.ts";
import { providersOf, vendorOf } from "../../src/agent/providers.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { startChat } from "../support/dialogue.ts";
import { says, startServer } from "./server.ts";

test.each([
  ["OPENROUTER_API_KEY", "openrouter/openrouter/auto", "openrouter"],
  ["GEMINI_API_KEY", "google/gemini-flash-latest", "gemini"],
  ["GROQ_API_KEY", "groq/openai/gpt-oss-120b", "groq"],
  ["DEEPSEEK_API_KEY", "deepseek/deepseek-flash", "deepseek"],
  ["MOONSHOT_API_KEY", "moonshot/kimi-k3", "moonshot"],
  ["MISTRAL_API_KEY", "mistral/mistral-medium-latest", "mistral"],
])("%s alone chooses %s", (variable, ref, vendor) => {
  const { primary, providers } = new Models(parseConfig({}), undefined, { [variable]: "the-key\n" }, {} as never);
  const provider = providers.get(primary.provider)!;
  expect([primary.ref, provider.apiKey, vendorOf({ ...provider, name: "" })]).toEqual([ref, "the-key", vendor]);
});

test("a key from the environment goes to any of its provider's addresses, and to no other server", () => {
  const providers = {
    moonshot: { baseUrl: "https://api.moonshot.cn/v1" },
    mistral: { baseUrl: "http://127.0.0.1:8000/v1" },
  };
  const known = providersOf(parseConfig({ models: { providers } }), { MOONSHOT_API_KEY: "a", MISTRAL_API_KEY: "b" });
  expect([known.get("moonshot")!.apiKey, known.get("mistral")!.apiKey]).toEqual(["a", undefined]);
});

test("a missing key is named before any request is made, and the fallback answers", async () => {
  vi.stubEnv("GROQ_API_KEY", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { baseUrl, requests } = await startServer([says("openai-completions")]);
  const { alice, logs } = await startChat(
    {
      // The path makes it count as Groq's address.
      models: { providers: { groq: { baseUrl: `${baseUrl}/api.groq.com` }, mistral: { baseUrl } } },
      agents: { defaults: { model: { primary: "groq/a", fallbacks: ["mistral/b"] } } },
    },
    { agent: null },
  );
  expect(await alice.on("telegram").says("hi")).toContain("Shipped.");
  expect(logs.join("\n")).toContain("groq needs a key. Set GROQ_API_KEY");
  expect(requests.map(({ body }) => body.model)).toEqual(["b"]);
  expect(requests[0]!.body).not.toHaveProperty("stream_options");
});
