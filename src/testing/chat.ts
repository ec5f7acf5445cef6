import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Agent, Turn } from "../agent/agent.ts";
import { newId } from "../base/ids.ts";
import { splitAccount } from "../config/account.ts";
import { configuredPolicy, DEFAULT_ACCOUNT } from "../config/bots.ts";
import { parseConfig } from "../config/parse.ts";
import type { ConfigInput } from "../config/schema.ts";
import { createGateway } from "../gateway/create-gateway.ts";
import type { Gateway, GatewayOptions } from "../gateway/gateway.ts";
import { BUILT_IN_LANGUAGES } from "../language/catalogue.ts";
import { allMessages } from "../language/check-messages.ts";
import { compile } from "../language/language.ts";
import type { AnyState, InferringState, State } from "../state/schemas.ts";
import { memoryStore } from "../store/memory.ts";
import type { Store } from "../store/port.ts";
import { ChatUser } from "./chat-user.ts";
import { FakeChannel } from "./fake-channel.ts";
import { FakeClock } from "./fake-clock.ts";

export interface ChatOptions<S extends AnyState = State> extends Pick<
  GatewayOptions<S>,
  "tools" | "state" | "stateDir" | "store"
> {
  /** Default: answers `re: <text>`. `null` runs the built-in agent on the config's models. */
  agent?: Agent<S> | null;
  /** Default: telegram, discord and slack. Their DMs are open unless the config gives a `dmPolicy`. */
  channels?: string[];
  clock?: FakeClock;
  /** Adds middleware and commands, at the start and at each restart. */
  setUp?: (gateway: Gateway<S>) => void;
}

export interface Speaker {
  /** Their DM with the bot. Their id is their entry in `identityLinks` for that channel, or else their name. */
  on(channel: string): ChatUser;
}

/** A gateway on fake channels, a fake clock and a memory store, with people to talk to it. */
export class Chat<Session = State["session"], Person = State["person"]> {
  gateway!: Gateway<State<Session, Person>>;
  readonly clock: FakeClock;
  readonly store: Store;
  /** Every turn that the agent was given. */
  readonly turns: Turn<State<Session, Person>>[] = [];
  readonly logs: string[] = [];
  readonly alice = this.person("alice");
  readonly bob = this.person("bob");
  readonly #channels = new Map<string, FakeChannel>();
  readonly #stateDir: string;

  constructor(
    private config: ConfigInput,
    private readonly options: ChatOptions<State<Session, Person>>,
  ) {
    this.clock = options.clock ?? new FakeClock();
    this.store = options.store ?? memoryStore();
    this.#stateDir = options.stateDir ?? join(tmpdir(), `hawser-${newId()}`);
    for (const name of options.channels ?? ["telegram", "discord", "slack"])
      this.#channels.set(name, new FakeChannel(name));
  }

  person(name: string): Speaker {
    return {
      on: (channel) => {
        const linked = this.config.session?.identityLinks?.[name]?.find((account) => account.startsWith(`${channel}:`));
        const peerId = linked ? splitAccount(linked).peerId : name;
        return new ChatUser(this.channel(channel), { chatType: "direct", peerId, chatId: peerId }, name, () =>
          this.gateway.idle(),
        );
      },
    };
  }

  channel(name: string): FakeChannel {
    const channel = this.#channels.get(name);
    if (!channel) throw new Error(`There is no fake channel "${name}". Name it in the channels option.`);
    return channel;
  }

  /** Stops without draining, as a crash would, and starts again on the same store, with a new config if one is given. */
  async restart(config: ConfigInput = this.config): Promise<void> {
    await this.gateway?.close({ drainMs: 0 });
    this.config = config;
    const { agent = ({ text }) => `re: ${text}`, tools, state, setUp } = this.options;
    const log = (line: string): void => void this.logs.push(line);
    this.gateway = createGateway<Session, Person>({
      agent: agent ? (turn) => (this.turns.push(turn), agent(turn)) : undefined,
      config: { ...config, session: { timezone: "UTC", ...config.session } },
      tools,
      state,
      stateDir: this.#stateDir,
      store: this.store,
      clock: this.clock,
      logger: { info: log, warn: log, error: log },
      api: false,
    });
    setUp?.(this.gateway);
    const connecting = [...this.#channels].map(async ([name, channel]) => {
      channel.options = { dmPolicy: configuredPolicy(parseConfig(config), name, DEFAULT_ACCOUNT).dmPolicy ?? "open" };
      const { menu } = channel;
      const { ok } = await this.gateway.connect(channel);
      if (ok) await channel.until(() => channel.menu !== menu || undefined);
    });
    await Promise.all([this.gateway.ready, ...connecting]);
  }
}

/** Starts a `Chat`. Its time zone is UTC unless the config names one. */
export function chat<Session = State["session"], Person = State["person"]>(
  config?: ConfigInput,
  options?: InferringState<ChatOptions<NoInfer<State<Session, Person>>>, Session, Person>,
): Promise<Chat<Session, Person>>;
export async function chat(config: ConfigInput = {}, options: ChatOptions = {}): Promise<Chat> {
  // Moving the fake clock does not wait for a module to load, so a first notice would come late.
  await Promise.all([compile("", "en"), ...BUILT_IN_LANGUAGES.map(allMessages)]);
  const started = new Chat(config, options);
  await started.restart();
  return started;
}
