import { log, select } from "@clack/prompts";
import { WELL_KNOWN } from "../../agent/providers.ts";
import { httpUrl } from "../../config/fields.ts";
import type { ConfigInput } from "../../config/schema.ts";
import { answerTo, askModelId, askSecret, askText } from "./prompts.ts";

type Providers = NonNullable<NonNullable<ConfigInput["models"]>["providers"]>;

export interface ModelChoice {
  id: string;
  /** What the config must say of its provider. */
  settings?: Providers[string];
}

const OTHER = "local";

export async function askModel(): Promise<Pick<ConfigInput, "models" | "agents">> {
  const known = Object.entries(WELL_KNOWN).map(([value, { label, keyVariable }]) => ({
    value,
    label,
    hint: isSet(keyVariable) ? `${keyVariable} is set` : undefined,
  }));
  const options = [
    ...known,
    { value: OTHER, label: "Another OpenAI-compatible server" },
    { value: "", label: "None yet", hint: "an offline echo answers, unless a provider's key is set" },
  ];
  const initialValue = known.find(({ hint }) => hint)?.value;
  const provider = await answerTo(select({ message: "Which model should answer?", options, initialValue }));
  if (!provider) return {};
  const { id, settings } = await askDetails(provider);
  return {
    models: settings && { providers: { [provider]: settings } },
    agents: { defaults: { model: `${provider}/${id}` } },
  };
}

async function askDetails(provider: string): Promise<ModelChoice> {
  if (provider === "ollama") return (await import("./ollama.ts")).askOllamaModel();
  if (provider === OTHER) {
    const baseUrl = await askText("The server's address, usually ending in /v1", httpUrl);
    const apiKey = await askSecret("Its API key, if it needs one", { optional: true });
    return { id: await askModelId(), settings: { baseUrl, apiKey } };
  }
  const { keyVariable, defaultModel } = WELL_KNOWN[provider]!;
  if (isSet(keyVariable)) log.info(`The key in ${keyVariable} will be used.`);
  const settings = isSet(keyVariable) ? undefined : { apiKey: await askSecret("Your API key") };
  return { id: await askModelId(defaultModel), settings };
}

function isSet(variable: string | undefined): boolean {
  return Boolean(variable && process.env[variable]?.trim());
}
