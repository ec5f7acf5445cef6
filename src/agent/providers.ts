import type { Config, ProviderConfig } from "../config/schema.ts";

export interface Provider extends ProviderConfig {
  /** Its key under `models.providers`. */
  name: string;
  api: NonNullable<ProviderConfig["api"]>;
  /** The environment variable that may hold its key. */
  keyVariable?: string;
  /** Used when only the key is given. */
  defaultModel?: string;
  takesImages?: boolean;
}

/** In order of preference, when the environment has several keys. */
const WELL_KNOWN: Record<string, Omit<Provider, "name" | "models">> = {
  anthropic: {
    api: "anthropic-messages",
    keyVariable: "ANTHROPIC_API_KEY",
    defaultModel: "claude-sonnet-5",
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
      return [
        name,
        { name, api: "openai-completions", models: [], apiKey, ...known, ...config.models.providers[name] },
      ];
    }),
  );
}

/** The servers whose habits we know, each with a pattern for its address. */
const VENDORS = {
  cerebras: /api\.cerebras\.ai/,
  dashscope: /dashscope[\w-]*\.aliyuncs\.com/,
  deepseek: /api\.deepseek\.com/,
  gemini: /generativelanguage\.googleapis\.com/,
  groq: /api\.groq\.com/,
  mistral: /\.mistral\.ai/,
  moonshot: /api\.moonshot\./,
  ollama: /:11434|\/\/ollama\b/,
  openrouter: /openrouter\.ai/,
  zai: /api\.z\.ai|bigmodel\.cn/,
};
export type Vendor = keyof typeof VENDORS;

/** Known by its address, or else by the provider's name in the config, as behind a proxy. */
export function vendorOf({ name, baseUrl = "" }: Provider): Vendor | undefined {
  const vendors = Object.keys(VENDORS) as Vendor[];
  return vendors.find((vendor) => VENDORS[vendor].test(baseUrl)) ?? vendors.find((vendor) => vendor === name);
}

/** In tokens. OpenAI's figures are the part of the window that a request may fill. The first match counts. */
const WINDOWS: [RegExp, number][] = [
  [/^claude-(fable|(sonnet|opus)-(4-[6-9]|[5-9]))/, 1_000_000],
  [/^claude-/, 200_000],
  [/^gpt-5\.[45](-pro)?(-\d|$)/, 922_000],
  [/^gpt-[56](?!.*-chat)/, 272_000],
];

/** The window of a model that the config gives none, if it is a well-known one. */
export function knownWindow(id: string): number | undefined {
  return WINDOWS.find(([pattern]) => pattern.test(id))?.[1];
}
