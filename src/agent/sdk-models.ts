// What differs between the AI SDK's providers.
import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Model, Turn } from "./agent.ts";
import type { Provider } from "./providers.ts";

export async function languageModel(
  { api, baseUrl, apiKey, keyVariable }: Provider,
  model: Model,
): Promise<LanguageModelV3> {
  // Given no key, the SDK would take the environment's and send it to whatever server this is.
  const settings = { baseURL: baseUrl, apiKey: apiKey ?? (keyVariable ? undefined : "none") };
  switch (api) {
    case "anthropic-messages":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model.id);
    case "openai-responses":
      return (await import("@ai-sdk/openai")).createOpenAI(settings).responses(model.id);
    case "openai-completions": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const baseURL = baseUrl ?? "https://api.openai.com/v1";
      return createOpenAICompatible({ name: "compatible", baseURL, apiKey, includeUsage: true })(model.id);
    }
  }
}

const THINKING_BUDGETS = { low: 2000, medium: 8000, high: 24_000 };
const THINKS_BY_BUDGET = /claude-(3|[a-z]+-4-([0-5]|20\d{6})(-|$))/;

export function providerOptions({ api }: Provider, { thinking, model }: Turn): SharedV3ProviderOptions | undefined {
  const effort = thinking === "off" ? undefined : thinking;
  switch (api) {
    case "anthropic-messages": {
      const cacheControl = { type: "ephemeral" };
      if (!effort) return { anthropic: { cacheControl } };
      if (!THINKS_BY_BUDGET.test(model.id))
        return { anthropic: { cacheControl, thinking: { type: "adaptive" }, effort } };
      return { anthropic: { cacheControl, thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[effort] } } };
    }
    case "openai-responses":
      return { openai: { store: false, reasoningEffort: effort } };
    case "openai-completions":
      return effort && { compatible: { reasoningEffort: effort } };
  }
}
