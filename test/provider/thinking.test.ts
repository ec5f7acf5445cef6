import { expect, test } from "vitest";
import { effectiveThinking } from "../../src/agent/provider/thinking.ts";
import type { ThinkingLevel } from "../../src/sessions/row.ts";
import { type Api, chunk, json, says, SHIPPED, startProvider, stream } from "./server.ts";

const FIELDS = /think|reasoning|output_config|chat_template/;
const DEFAULT = "the model's default";
const APIS: Record<string, Api> = { anthropic: "anthropic-messages", openai: "openai-responses" };
const refusal = (message: string) => json(400, { error: { message } });

test.each<[string, ThinkingLevel, string, object]>([
  ["anthropic/claude-sonnet-5", "off", "off", { thinking: { type: "disabled" } }],
  ["anthropic/claude-sonnet-5", "high", "high", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  [
    "anthropic/claude-sonnet-5-5",
    "off",
    "low",
    { thinking: { type: "between_tools" }, output_config: { effort: "low" } },
  ],
  ["anthropic/claude-opus-5-5", "off", "low", { output_config: { effort: "low" } }],
  ["anthropic/claude-fable-5-2", "off", "low", { output_config: { effort: "low" } }],
  ["anthropic/claude-haiku-4-5", "low", "low", { thinking: { type: "enabled", budget_tokens: 2000 } }],
  ["openai/gpt-5.5", "off", "off", { reasoning: { effort: "none" } }],
  ["openai/gpt-5-mini", "off", "minimal", { reasoning: { effort: "minimal" } }],
  ["openai/gpt-6-sol", "off", "off", { reasoning: { effort: "none" } }],
  ["openai/gpt-6-astra", "off", "low", { reasoning: { effort: "low" } }],
  ["openai/o3", "off", "low", { reasoning: { effort: "low" } }],
  ["openai/gpt-4.1", "high", "off", {}],
  ["ollama/qwen3", "off", "off", { reasoning_effort: "none" }],
  ["ollama/gpt-oss:20b", "off", "low", { reasoning_effort: "low" }],
  ["deepseek/deepseek-chat", "off", "off", { thinking: { type: "disabled" } }],
  ["openrouter/z-ai/glm-5", "off", "off", { reasoning: { effort: "none" } }],
  ["gemini/gemini-2.5-flash", "off", "off", { reasoning_effort: "none" }],
  ["gemini/gemini-2.5-pro", "off", "low", { reasoning_effort: "low" }],
  ["local/Qwen3-8B", "off", DEFAULT, { chat_template_kwargs: { enable_thinking: false } }],
  ["local/unknown", "off", DEFAULT, {}],
  ["local/unknown", "medium", "medium", { reasoning_effort: "medium" }],
])("%s, asked for %s, runs with %s", async (ref, thinking, effective, fields) => {
  const [, name, id] = /(.*?)\/(.*)/.exec(ref)!;
  const api = APIS[name!] ?? "openai-completions";
  const { ask, model, provider, requests } = await startProvider({ api, name, id }, says(api));
  await ask({ thinking });
  expect(Object.fromEntries(Object.entries(requests[0]!.body).filter(([key]) => FIELDS.test(key)))).toEqual(fields);
  expect(effectiveThinking(provider, model, thinking)).toBe(effective);
});

test.each([
  ["off", "Reasoning is mandatory for this endpoint and cannot be disabled.", ["none", undefined, undefined], DEFAULT],
  ["high", '"llama3.2" does not support thinking', ["high", "none", "none"], "off"],
] as const)("when %s is refused, the next best is used and reported", async (thinking, message, sent, effective) => {
  const { ask, model, provider, requests } = await startProvider(
    { name: "ollama" },
    refusal(message),
    says("openai-completions"),
  );
  expect(await ask({ thinking })).toMatchObject(SHIPPED);
  await ask({ thinking });
  expect(requests.map(({ body }) => body.reasoning_effort)).toEqual(sent);
  expect(effectiveThinking(provider, model, thinking)).toBe(effective);
});

test("a refusal that only happens to mention thinking changes nothing", async () => {
  const { ask, model, provider } = await startProvider({ name: "ollama" }, refusal('Bad message: "I think so"'));
  await expect(ask({ thinking: "high" })).rejects.toMatchObject({ fault: "rejected" });
  expect(effectiveThinking(provider, model, "high")).toBe("high");
});

test("a model that thinks although told not to is not reported as off", async () => {
  const answer = stream([chunk({ reasoning: "Hm." }), chunk({ content: "Shipped." }, "stop")]);
  const { ask, model, provider } = await startProvider({ name: "ollama" }, answer);
  await ask({ thinking: "off" });
  expect(effectiveThinking(provider, model, "off")).toBe(DEFAULT);
});
