// The AI SDK's model for each API, and the options that each takes.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { ProviderOptions } from "../../base/parts.ts";
import type { Model } from "../agent.ts";
import { ModelError } from "../model-error.ts";
import { type Provider, vendorOf } from "../providers.ts";
import { boundedFetch } from "./http.ts";
import { reasoningDetails } from "./openrouter.ts";
import { isOpenAiReasoner, type ThinkingPlan } from "./thinking.ts";

export async function sdkModel(provider: Provider, { id }: Model): Promise<LanguageModelV3> {
  const { name, api, baseUrl, apiKey, keyVariable, needsKey } = provider;
  if (needsKey && !apiKey)
    throw new ModelError("account", `${name} needs a key. Set ${keyVariable}, or models.providers.${name}.apiKey.`);
  // Given no key, the SDK would take the environment's and send it to whatever server this is.
  const settings = { baseURL: baseUrl, apiKey: apiKey ?? (keyVariable ? undefined : "none"), fetch: boundedFetch };
  switch (api) {
    case "anthropic-messages":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(id);
    case "openai-responses":
      return (await import("@ai-sdk/openai")).createOpenAI(settings).responses(id);
    case "openai-completions":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        // The SDK gives Gemini's signatures under this name, and reads them back only under "google".
        name: "google",
        baseURL: baseUrl ?? "https://api.openai.com/v1",
        apiKey,
        fetch: boundedFetch,
        // Mistral reports usage unasked, and refuses a field that it does not know.
        includeUsage: vendorOf(provider) !== "mistral",
        metadataExtractor: reasoningDetails,
        transformRequestBody: isOpenAiReasoner(id)
          ? ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens })
          : undefined,
      })(id);
  }
}

export function callOptions({ api }: Provider, { options }: ThinkingPlan): ProviderOptions | undefined {
  switch (api) {
    case "anthropic-messages":
      return { anthropic: { cacheControl: { type: "ephemeral" }, ...options } };
    case "openai-responses":
      return { openai: { store: false, ...options } };
    case "openai-completions":
      return options && { google: options };
  }
}
