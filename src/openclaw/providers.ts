import { providersOf } from "../agent/providers.ts";
import { httpUrl, name as nameField } from "../config/fields.ts";
import { parseConfig } from "../config/parse.ts";
import { configSchema, type ProviderConfig } from "../config/schema.ts";
import { savedKey, secretOf, variableFor } from "./secrets.ts";
import { definedIn, hasVariable, type Setting } from "./setting.ts";
import type { Source } from "./source.ts";

export type ImportedProvider = Partial<Omit<ProviderConfig, "models">> & { models?: { id: string }[] };

export const KNOWN_PROVIDERS = providersOf(parseConfig({}), {});

const providerFields = configSchema.shape.models.unwrap().shape.providers.unwrap().valueType.shape;

/** For each of OpenClaw's protocols: ours, and what our address has at its end and OpenClaw's may lack. */
const PROTOCOLS = new Map<string, [api: ProviderConfig["api"], ending: string]>([
  ["openai-completions", ["openai-completions", ""]],
  ["openai-responses", ["openai-responses", ""]],
  ["anthropic-messages", ["anthropic-messages", "/v1"]],
  ["ollama", ["openai-completions", "/v1"]],
  ["google-generative-ai", ["openai-completions", "/v1beta/openai"]],
]);
const USUAL_PROTOCOLS = new Map([
  ["anthropic", "anthropic-messages"],
  ["ollama", "ollama"],
  ["google", "google-generative-ai"],
]);

/** The entries of `models.providers` that Hawser can call. A name maps to undefined if it cannot. */
export function configuredProviders(source: Source): Map<string, ImportedProvider | undefined> {
  const entries = source.config.get("models", "providers").entries();
  return new Map(
    entries.map(([typed, setting]) => [typed.toLowerCase(), providerOf(source, typed.toLowerCase(), setting)]),
  );
}

function providerOf(source: Source, name: string, setting: Setting): ImportedProvider | undefined {
  if (!nameField.safeParse(name).success) return setting.note("a provider's name needs Latin letters or digits");
  const models = setting.get("models");
  const typedApi = setting
    .get("api")
    .or(...models.items().map((model) => model.get("api")))
    .word();
  const protocol = PROTOCOLS.get(typedApi ?? USUAL_PROTOCOLS.get(name) ?? "openai-completions");
  if (!protocol) return setting.note(`Hawser does not speak its protocol, ${typedApi}`);
  const address = setting.get("baseUrl").or(setting.get("baseURL"));
  const baseUrl = address.as(httpUrl);
  // With its address refused, its key would go to the well-known one.
  if (!baseUrl && (address.text() || !KNOWN_PROVIDERS.has(name))) return setting.note("it has no address");

  const [api, ending] = protocol;
  if (baseUrl && ending && /\}\/?$/.test(baseUrl)) address.note(`check that this variable's value ends in ${ending}`);
  const key = secretOf(setting.get("apiKey"), variableFor(name, "api_key")) ?? savedKey(source, name);
  const hasUsableId = ({ id }: { id: string }): boolean =>
    !/\s/.test(id) || Boolean(models.note(`"${id}" is not an id`));
  return definedIn({
    api: typedApi || baseUrl ? api : undefined,
    baseUrl: baseUrl && withEnding(baseUrl, ending),
    // OpenClaw takes a variable's bare name for its value.
    apiKey: key?.replace(/^[A-Z][A-Z\d_]*_(KEY|TOKEN)$/, (bare) => variableFor(bare)),
    models: models.as(providerFields.models)?.filter(hasUsableId),
  });
}

function withEnding(baseUrl: string, ending: string): string {
  const base = baseUrl.replace(/\/+$/, "");
  if (!ending || base.endsWith(ending) || (hasVariable(base) && base.endsWith("}"))) return base;
  return base.replace(/\/v1beta$/, "") + ending;
}
