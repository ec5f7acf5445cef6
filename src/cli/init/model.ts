import { log, select } from "@clack/prompts";
import { z } from "zod";
import { providersOf } from "../../agent/providers.ts";
import { httpUrl } from "../../config/fields.ts";
import { parseConfig } from "../../config/parse.ts";
import type { ConfigInput } from "../../config/schema.ts";
import { answerTo, askSecret, askText } from "./prompts.ts";

const CHOICES = [
  { value: "anthropic", label: "Anthropic" },
  { value: "openai", label: "OpenAI" },
  { value: "ollama", label: "Ollama on this machine" },
  { value: "local", label: "Another OpenAI-compatible server" },
  { value: "", label: "None yet", hint: "an offline echo answers" },
];

export async function askModel(): Promise<Pick<ConfigInput, "models" | "agents">> {
  const provider = await answerTo(select({ message: "Which model should answer?", options: CHOICES }));
  if (!provider) return {};
  const known = providersOf(parseConfig({}), process.env).get(provider);
  const baseUrl = known ? undefined : await askText("The server's address, usually ending in /v1", httpUrl);
  let apiKey: string | undefined;
  if (known?.apiKey) log.info(`The key in ${known.keyVariable} will be used.`);
  else if (known?.keyVariable) apiKey = await askSecret("Your API key");
  else if (!known) apiKey = await askSecret("Its API key, if it needs one", { optional: true });
  const id = await askText("The model's id", z.string().regex(/^\S+$/, "Expected one word."), known?.defaultModel);
  return {
    models: baseUrl || apiKey ? { providers: { [provider]: { baseUrl, apiKey } } } : undefined,
    agents: { defaults: { model: `${provider}/${id}` } },
  };
}
