import type { Config, ProviderConfig } from "../config/schema.ts";

export interface Provider extends ProviderConfig {
  /** Its key under `models.providers`. */
  name: string;
  api: NonNullable<ProviderConfig["api"]>;
  /** The environment variable that may hold its key. */
  keyVariable?: string;
  /** Its address is known, and refuses a request with no key. */
  needsKey?: boolean;
  /** Used when only the key is given. */
  defaultModel?: string;
  takesImages?: boolean;
}

type KnownProvider = Partial<Omit<Provider, "name" | "models">> & { label: string };

/** In order of preference, when the environment has several keys. */
export const WELL_KNOWN: Readonly<Record<string, KnownProvider>> = {
  anthropic: {
    label: "Anthropic",
    api: "anthropic-messages",
    keyVariable: "ANTHROPIC_API_KEY",
    defaultModel: "claude-sonnet-5",
    takesImages: true,
  },
  openai: {
    label: "OpenAI",
    api: "openai-responses",
    keyVariable: "OPENAI_API_KEY",
    defaultModel: "gpt-5.5",
    takesImages: true,
  },
  openrouter: {
    label: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariable: "OPENROUTER_API_KEY",
    defaultModel: "openrouter/auto",
    needsKey: true,
  },
  google: {
    label: "Google Gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariable: "GEMINI_API_KEY",
    defaultModel: "gemini-flash-latest",
    needsKey: true,
    takesImages: true,
  },
  groq: {
    label: "Groq",
    baseUrl: "https://api.groq.com/openai/v1",
    keyVariable: "GROQ_API_KEY",
    defaultModel: "openai/gpt-oss-120b",
    needsKey: true,
  },
  deepseek: {
    label: "DeepSeek",
    baseUrl: "https://api.deepseek.com/v1",
    keyVariable: "DEEPSEEK_API_KEY",
    defaultModel: "deepseek-flash",
    needsKey: true,
  },
  moonshot: {
    label: "Moonshot (Kimi)",
    baseUrl: "https://api.moonshot.ai/v1",
    keyVariable: "MOONSHOT_API_KEY",
    defaultModel: "kimi-k3",
    needsKey: true,
  },
  mistral: {
    label: "Mistral",
    baseUrl: "https://api.mistral.ai/v1",
    keyVariable: "MISTRAL_API_KEY",
    defaultModel: "mistral-medium-latest",
    needsKey: true,
  },
  ollama: { label: "Ollama", baseUrl: "http://127.0.0.1:11434/v1" },
};

/** The config's providers first, then the well-known ones that it leaves out. */
export function providersOf(config: Config, env: NodeJS.ProcessEnv): Map<string, Provider> {
  const names = new Set([...Object.keys(config.models.providers), ...Object.keys(WELL_KNOWN)]);
  return new Map(
    [...names].map((name) => {
      const configured = config.models.providers[name];
      const known = knownAt(name, configured?.baseUrl);
      const apiKey = (known?.keyVariable && env[known.keyVariable]?.trim()) || undefined;
      return [name, { name, api: "openai-completions", models: [], apiKey, ...known, ...configured }];
    }),
  );
}

/** A server of one's own may be called `mistral` after its model. It needs no key, and must not be sent Mistral's. */
function knownAt(name: string, baseUrl: string | undefined): KnownProvider | undefined {
  const known = WELL_KNOWN[name];
  const isElsewhere = known?.needsKey && baseUrl && vendorAt(baseUrl) !== vendorAt(known.baseUrl!);
  return isElsewhere ? undefined : known;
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
  if (name === "google") name = "gemini";
  return vendorAt(baseUrl) ?? (Object.hasOwn(VENDORS, name) ? (name as Vendor) : undefined);
}

function vendorAt(baseUrl: string): Vendor | undefined {
  return (Object.keys(VENDORS) as Vendor[]).find((vendor) => VENDORS[vendor].test(baseUrl));
}

/** In tokens. OpenAI's figures are the part of the window that a request may fill. The first match counts. */
const WINDOWS: [RegExp, number][] = [
  [/^claude-(fable|(sonnet|opus)-(4-[6-9]|[5-9]))/, 1_000_000],
  [/^claude-/, 200_000],
  [/^gpt-5\.[45](-pro)?(-\d|$)/, 922_000],
  [/^gpt-[56](?!.*-chat)/, 272_000],
  [/^gemini-(2\.5|[3-9]|flash|pro)(?!.*(image|tts|audio))/, 1_000_000],
];

/** The window of a model that the config gives none, if it is a well-known one. */
export function knownWindow(id: string): number | undefined {
  return WINDOWS.find(([pattern]) => pattern.test(id))?.[1];
}
