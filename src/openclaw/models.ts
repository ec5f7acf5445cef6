import { CLI_PRESETS } from "../agent/cli/presets.ts";
import { configSchema } from "../config/schema.ts";
import { configuredProviders, type ImportedProvider, KNOWN_PROVIDERS } from "./providers.ts";
import { savedKey } from "./secrets.ts";
import { asName, hasVariable, section, type Setting } from "./setting.ts";
import type { Source } from "./source.ts";

export const agentFields = configSchema.shape.agents.unwrap().shape.defaults.unwrap().shape;

/** The models that the config names, as far as Hawser can run them. */
export class ImportedModels {
  readonly cliBackends: Record<string, object> = {};
  readonly #providers: Map<string, ImportedProvider | undefined>;
  /** The providers that some model needs. */
  readonly #used = new Set<string>();

  constructor(private readonly source: Source) {
    this.#providers = configuredProviders(source);
    for (const [name, setting] of source.ofAgent("cliBackends").entries()) {
      const backend = setting.as(agentFields.cliBackends.unwrap().valueType);
      const canRun = asName(name) === name && (backend?.command || Object.hasOwn(CLI_PRESETS, name));
      if (backend && canRun) this.cliBackends[name] = backend;
      else setting.note("it needs a plain name and a command");
    }
  }

  /** `provider/id`, or undefined with a note. */
  refOf(setting: Setting, typed = setting.text()): string | undefined {
    if (!typed || hasVariable(typed)) return typed;
    const [, name, id] = /^([^/\s]+)\/(\S+)$/.exec(typed.includes("/") ? typed : (this.#expand(typed) ?? "")) ?? [];
    if (!name) return setting.note(`expected provider/id, not "${typed}"`);
    const provider = name.toLowerCase();
    const isCli = Object.hasOwn(this.cliBackends, provider) || Object.hasOwn(CLI_PRESETS, provider);
    const canCall = this.#providers.has(provider) ? this.#providers.get(provider) : KNOWN_PROVIDERS.has(provider);
    if (!isCli && !canCall) return setting.note(`Hawser lacks the provider ${provider}. Add it to models.providers`);
    this.#used.add(provider);
    return `${provider}/${id}`;
  }

  /** `agents.defaults.model`. The first that can be run becomes the default. */
  defaultModel(): string | { primary: string; fallbacks: string[] } | undefined {
    const setting = this.source.ofAgent("model");
    const wanted =
      typeof setting.value === "string" ? [setting] : [setting.get("primary"), ...setting.get("fallbacks").items()];
    const [primary, ...fallbacks] = new Set(wanted.flatMap((each) => this.refOf(each) ?? []));
    if (!primary) this.source.note("agents.defaults.model", "no default model could be carried over. Set one");
    return primary && fallbacks.length > 0 ? { primary, fallbacks } : primary;
  }

  /** `agents.defaults.models`. */
  choices(): Record<string, { alias?: string }> | undefined {
    const entries = this.source.ofAgent("models").entries();
    const listed = entries.flatMap(([typed, setting]) => {
      const ref = typed.endsWith("/*") ? setting.note("list each model by its id") : this.refOf(setting, typed);
      return ref ? [{ ref, setting: setting.get("alias") }] : [];
    });
    const refs = [...listed.map(({ ref }) => ref), ...this.#providersModels()];
    const taken = new Set<string>();
    const choices = listed.map(({ ref, setting }) => {
      const typed = setting.text();
      const alias = typed && asName(typed);
      if (!typed) return [ref, {}];
      const isOthersId = (other: string): boolean => other !== ref && idIn(other) === alias?.toLowerCase();
      if (!alias || taken.has(alias.toLowerCase()) || refs.some(isOthersId))
        return [ref, setting.note("an alias needs Latin letters or digits, and must name only one model") ?? {}];
      taken.add(alias.toLowerCase());
      if (alias !== typed) setting.note(`an alias is one word, so it is now ${alias}`);
      return [ref, { alias }];
    });
    return section(Object.fromEntries(choices) as Record<string, { alias?: string }>);
  }

  /** `models.providers`. Call it last, since a well-known provider is there only if a model uses it. */
  providers(): Record<string, ImportedProvider | undefined> | undefined {
    for (const name of this.#used) {
      if (!this.#providers.has(name) && KNOWN_PROVIDERS.has(name))
        this.#providers.set(name, section({ apiKey: savedKey(this.source, name) }));
    }
    return section(Object.fromEntries(this.#providers));
  }

  /** The variables that well-known providers will take their keys from. */
  keyVariables(): string[] {
    const keyless = [...this.#used].filter((name) => !this.#providers.get(name)?.apiKey);
    return keyless.flatMap((name) => KNOWN_PROVIDERS.get(name)?.keyVariable ?? []);
  }

  /** An alias, or an id without its provider. */
  #expand(word: string): string | undefined {
    const wanted = word.toLowerCase();
    const entries = this.source.ofAgent("models").entries();
    const aliased = entries.find(([, entry]) => entry.get("alias").word() === wanted)?.[0];
    const maker = word.startsWith("claude-") ? "anthropic" : word.startsWith("gpt-") ? "openai" : undefined;
    return aliased ?? this.#providersModels().find((ref) => idIn(ref) === wanted) ?? (maker && `${maker}/${word}`);
  }

  #providersModels(): string[] {
    return [...this.#providers].flatMap(([name, provider]) => provider?.models?.map(({ id }) => `${name}/${id}`) ?? []);
  }
}

function idIn(ref: string): string {
  return ref.slice(ref.indexOf("/") + 1).toLowerCase();
}
