import { HawserError } from "../base/errors.ts";
import { didYouMean, nearest } from "../base/text.ts";
import type { Config } from "../config/schema.ts";
import type { Needs } from "../services.ts";
import { type Settings, thinkingOf } from "../sessions/row.ts";
import { type Agent, builtInAgent, type Model } from "./agent.ts";
import { CLI_PRESETS } from "./cli/presets.ts";
import { ECHO_MODEL, echoAgent } from "./echo.ts";
import type { ModelClient } from "./model-client.ts";
import { effectiveThinking } from "./provider/thinking.ts";
import { knownWindow, type Provider, providersOf, vendorOf } from "./providers.ts";

const DEFAULT_WINDOW = 128_000;
const HOST_MODEL = "host/agent";
// A provider that names a smaller window than this has been misread.
const SMALLEST_WINDOW = 256;

/** The models that can be chosen, and the agent that runs each. */
export class Models {
  readonly primary: Model;
  readonly fallbacks: readonly Model[];
  readonly providers: ReadonlyMap<string, Provider>;
  readonly #byRef = new Map<string, Model>();
  readonly #agents = new Map<string, Promise<Agent>>();
  /** The windows that providers have named in their refusals. */
  readonly #namedWindows = new Map<Model, number>();
  readonly #thinkAnyway = new Set<Model>();
  readonly #clients = new Map<string, Promise<ModelClient>>();

  constructor(
    private readonly config: Config,
    private readonly hostAgent: Agent | undefined,
    env: NodeJS.ProcessEnv,
    private readonly services: Needs<"clock" | "log" | "secrets">,
  ) {
    this.providers = providersOf(config, env);
    const { model, models, heartbeat } = config.agents.defaults;
    for (const [name, provider] of this.providers) {
      for (const { id } of provider.models) this.#add(`${name}/${id}`, `models.providers.${name}`);
      const isImplied = !hostAgent && !model && provider.apiKey && provider.models.length === 0;
      if (isImplied && provider.defaultModel) this.#add(`${name}/${provider.defaultModel}`, `models.providers.${name}`);
    }
    for (const [ref, { alias }] of Object.entries(models)) {
      const path = `agents.defaults.models["${ref}"]`;
      const listed = this.#add(ref, path);
      const rival = alias && this.find(alias);
      if (rival && rival !== listed) throw badModel(`${path}.alias`, `"${alias}" already names ${rival.ref}`);
      listed.alias = alias;
    }

    const { primary, fallbacks = [] } = typeof model === "object" ? model : { primary: model };
    const firstOrBuiltIn = this.all()[0]?.ref ?? (hostAgent ? HOST_MODEL : ECHO_MODEL);
    this.primary = this.#add(primary ?? firstOrBuiltIn, "agents.defaults.model");
    this.fallbacks = fallbacks.map((name, index) => this.#add(name, `agents.defaults.model.fallbacks[${index}]`));
    if (heartbeat?.model) this.#add(heartbeat.model, "agents.defaults.heartbeat.model");
    for (const [index, job] of config.cron.jobs.entries())
      if (job.model) this.#add(job.model, `cron.jobs[${index}].model`);
    for (const [name, route] of Object.entries(config.hooks.routes))
      if (route.model) this.#add(route.model, `hooks.routes.${name}.model`);
  }

  all(): Model[] {
    return [...this.#byRef.values()];
  }

  /** By `provider/id`, alias or id, ignoring case. An id that two providers share finds nothing. */
  find(name: string): Model | undefined {
    const wanted = name.toLowerCase();
    const named = this.all().find(({ ref, alias }) => ref.toLowerCase() === wanted || alias?.toLowerCase() === wanted);
    const withId = this.all().filter(({ id }) => id.toLowerCase() === wanted);
    return named ?? (withId.length === 1 ? withId[0] : undefined);
  }

  /** The model that `word` is probably a slip for. */
  nearMiss(word: string): string | undefined {
    const names = this.all().flatMap(({ ref, id, alias }) => (alias ? [ref, id, alias] : [ref, id]));
    const closest = nearest(word.slice(0, 200), names)!;
    const letters = (text: string): string => text.toLowerCase().split("").sort().join("");
    // Short words are one letter from too many others: "last" is not a slip for "fast".
    const slipsAllowed = word.length > 6 ? 2 : word.length > 4 ? 1 : 0;
    const isSlip = closest.edits <= slipsAllowed || letters(word) === letters(closest.word);
    const namesProvider = this.all().some(({ provider }) =>
      word.toLowerCase().startsWith(`${provider.toLowerCase()}/`),
    );
    return isSlip || namesProvider ? closest.word : undefined;
  }

  /** A choice that has since left the config gives way to the default. */
  of({ providerOverride, modelOverride }: Settings): Model {
    if (!modelOverride) return this.primary;
    return this.#byRef.get(`${providerOverride ?? this.primary.provider}/${modelOverride}`) ?? this.primary;
  }

  /** A CLI backend keeps its own history, and can act on this machine. */
  isCli({ provider }: Pick<Model, "provider">): boolean {
    return Object.hasOwn(this.config.agents.defaults.cliBackends, provider) || Object.hasOwn(CLI_PRESETS, provider);
  }

  /** What the session's thinking level really does on this model. */
  describeThinking(model: Model, settings: Settings): string {
    const provider = this.#providerCalledFor(model);
    if (provider) return effectiveThinking(provider, model, thinkingOf(settings));
    if (this.isCli(model)) return "the program's own setting";
    const level = thinkingOf(settings);
    return level === "off" && this.#thinkAnyway.has(model) ? "the model's default" : level;
  }

  /** The model has reasoned although thinking was off, as when a host's agent does not follow `turn.thinking`. */
  noteUnwantedThinking(model: Model): void {
    this.#thinkAnyway.add(model);
  }

  /** Remembers a window that the provider has named, until the gateway stops. False if it is no smaller. */
  shrinkWindow(model: Model, tokens: number): boolean {
    if (tokens >= model.contextWindow || tokens < SMALLEST_WINDOW) return false;
    this.services.log.warn(
      `${model.ref} has a window of ${tokens} tokens, not ${model.contextWindow}. Going on with that.`,
    );
    model.contextWindow = tokens;
    this.#namedWindows.set(model, tokens);
    return true;
  }

  /** Ollama cuts a long request without an error, so it is asked for its window. Undefined for any other server. */
  checkWindow(model: Model): Promise<void> | undefined {
    const provider = this.#providerCalledFor(model);
    if (!provider || vendorOf(provider) !== "ollama") return undefined;
    const configured = provider.models.find(({ id }) => id === model.id)?.contextWindow ?? Infinity;
    return this.#clientFor(model).then(async (client) => {
      const real = await client.realWindow?.();
      if (real) model.contextWindow = Math.min(real, configured, this.#namedWindows.get(model) ?? Infinity);
    });
  }

  /** Loaded on first use, since the SDKs are slow to import. */
  agentFor(model: Model): Promise<Agent> {
    const agent = this.#agents.get(model.ref) ?? this.#load(model);
    this.#agents.set(model.ref, agent);
    return agent;
  }

  async #load(model: Model): Promise<Agent> {
    if (this.isCli(model)) {
      const { cliAgent } = await import("./cli/cli-agent.ts");
      return cliAgent(
        { ...CLI_PRESETS[model.provider], ...this.config.agents.defaults.cliBackends[model.provider] },
        this.services.secrets,
      );
    }
    if (this.hostAgent) return this.hostAgent;
    if (model.ref === ECHO_MODEL) return echoAgent;
    return builtInAgent(await this.#clientFor(model));
  }

  #clientFor(model: Model): Promise<ModelClient> {
    const connect = async (): Promise<ModelClient> =>
      (await import("./provider/client.ts")).providerClient(this.providers.get(model.provider)!, model, this.services);
    const client = this.#clients.get(model.ref) ?? connect();
    this.#clients.set(model.ref, client);
    return client;
  }

  /** The provider that the gateway itself calls for this model, if it does. */
  #providerCalledFor(model: Model): Provider | undefined {
    return this.hostAgent || this.isCli(model) ? undefined : this.providers.get(model.provider);
  }

  #add(name: string, path: string): Model {
    const existing = this.#byRef.get(name) ?? (name.includes("/") ? undefined : this.find(name));
    if (existing) return existing;
    const [, providerName, id] = /^([^/\s]+)\/(\S+)$/.exec(name) ?? [];
    if (!providerName || !id) throw badModel(path, `expected "provider/id" or an alias, not "${name}"`);
    const provider = this.providers.get(providerName);
    const listed = provider?.models.find((candidate) => candidate.id === id);
    const model: Model = {
      ref: name,
      provider: providerName,
      id,
      contextWindow: listed?.contextWindow ?? knownWindow(id) ?? DEFAULT_WINDOW,
      maxTokens: listed?.maxTokens,
      takesImages: listed?.input?.includes("image") ?? provider?.takesImages ?? name === HOST_MODEL,
      takesPdfs: listed?.input?.includes("pdf") ?? ["anthropic", "openai", "host"].includes(providerName),
    };
    this.#checkRunnable(model, path);
    this.#byRef.set(name, model);
    return model;
  }

  #checkRunnable(model: Model, path: string): void {
    const provider = this.providers.get(model.provider);
    if (this.isCli(model)) {
      const command =
        this.config.agents.defaults.cliBackends[model.provider]?.command ?? CLI_PRESETS[model.provider]?.command;
      if (!command)
        throw badModel(`agents.defaults.cliBackends.${model.provider}.command`, "expected the program to run");
    } else if (this.hostAgent || model.ref === ECHO_MODEL) {
      return;
    } else if (!provider) {
      const guess = didYouMean(model.provider, [...this.providers.keys()]);
      throw badModel(path, `there is no provider "${model.provider}".${guess} Add it under models.providers`);
    } else if (!provider.baseUrl && !provider.keyVariable) {
      throw badModel(`models.providers.${model.provider}.baseUrl`, "expected the server's address");
    }
  }
}

function badModel(path: string, fault: string): HawserError {
  return new HawserError("bad-config", `The config is not valid:\n  ${path}: ${fault}`);
}
