import type { Config, ProviderConfig } from "../config/schema.ts";

export interface Provider extends ProviderConfig {
  api: NonNullable<ProviderConfig["api"]>;
  /** The environment variable that may hold its key. */
  keyVariable?: string;
  /** Used when only the key is given. */
  defaultModel?: string;
  contextWindow?: number;
  takesImages?: boolean;
}

/** In order of preference, when the environment has several keys. */
const WELL_KNOWN: Record<string, Omit<Provider, "models">> = {
  anthropic: {
    api: "anthropic-messages",
    keyVariable: "ANTHROPIC_API_KEY",
    defaultModel: "claude-sonnet-5",
    contextWindow: 200_000,
    takesImages: true,
  },
  openai: { api: "openai-responses", keyVariable: "OPENAI_API_KEY", defaultModel: "gpt-5.5", takesImages: true },
  ollama: { api: "openai-completions", baseUrl: "http://127.0.0.1:11434/v1" },
};

/** The config's providers first, then the well-known ones that it leaves out. */
export function providersOf(config: Config, env: NodeJS.ProcessEnv): Map<string, Provider> {
  const names = new Set([...Object.keys(config.models.providers), ...Object.keys(WELL_KNOWN)]);
  return new Map(
    [...names].map((name) => {
      const known = WELL_KNOWN[name];
      const apiKey = (known?.keyVariable && env[known.keyVariable]?.trim()) || undefined;
      return [name, { api: "openai-completions", models: [], apiKey, ...known, ...config.models.providers[name] }];
    }),
  );
}
