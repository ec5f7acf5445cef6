import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { Directory } from "../identity/directory.ts";
import { followConfig } from "../identity/follow-config.ts";
import { LinkOffers } from "../identity/link-offers.ts";
import { PairingRequests } from "../identity/pairing-requests.ts";
import { SCHEDULED } from "../actions/action.ts";
import { Schedule } from "../actions/schedule.ts";
import type { Agent } from "../agent/agent.ts";
import { Models } from "../agent/models.ts";
import { NO_TOOLS, type Tools } from "../agent/tools.ts";
import { Workspace } from "../agent/prompt.ts";
import { type Clock, SECOND, systemClock } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { type Logger, Secrets, stderrLogger } from "../base/log.ts";
import { forgetWorker } from "../commands/forget.ts";
import { Registry } from "../commands/registry.ts";
import { secretsIn } from "../config/bots.ts";
import type { Config } from "../config/schema.ts";
import { FORGETTINGS, Overheard } from "../context/overheard.ts";
import { Channels } from "../delivery/channels.ts";
import { Failures } from "../delivery/failures.ts";
import { Outbox } from "../delivery/outbox.ts";
import { Intake } from "../inbox/intake.ts";
import { Scheduler } from "../inbox/scheduler.ts";
import { Languages } from "../language/languages.ts";
import { ReplyHooks } from "../replies/reply-hooks.ts";
import type { Services } from "../services.ts";
import type { StateSchemas } from "../state/schemas.ts";
import { assertNoUnfinishedCopy } from "../store/copy.ts";
import { Histories } from "../store/histories.ts";
import { Lanes } from "../store/lanes.ts";
import type { Store } from "../store/port.ts";
import { Pipeline } from "../turn/pipeline.ts";
import { Connections } from "./connections.ts";

export interface RuntimeOptions {
  config: Config;
  stateDir: string;
  store: Store;
  agent?: Agent;
  tools?: Tools;
  state?: StateSchemas;
  clock?: Clock;
  logger?: Logger;
  env?: NodeJS.ProcessEnv;
}

/** The parts of a gateway, wired together. With only `open` called it works no lane, which is how the CLI reads state. */
export class Runtime {
  readonly services: Services;
  readonly registry: Registry;
  readonly pipeline: Pipeline;
  readonly connections: Connections;
  /** Set only while the page is open. */
  onRecordsChanged: (() => void) | undefined;
  readonly #closing = new AbortController();
  #onStarted!: (started: Promise<void>) => void;

  constructor({
    config,
    stateDir,
    store,
    agent,
    tools = NO_TOOLS,
    state,
    clock = systemClock,
    logger = stderrLogger,
    env = process.env,
  }: RuntimeOptions) {
    const secrets = new Secrets();
    const log = secrets.guard(logger);
    const models = new Models(config, agent, env, { clock, log, secrets });
    for (const secret of secretsIn([config, ...models.providers.values()])) secrets.add(secret);
    setMaxListeners(0, this.#closing.signal);
    const directory = new Directory(config, store);
    const lanes = new Lanes(store, clock, log);
    const channels = new Channels(store);
    const closing = this.#closing.signal;
    this.services = {
      config,
      stateDir,
      clock,
      log,
      secrets,
      store,
      models,
      lanes,
      histories: new Histories(store),
      directory,
      languages: new Languages(config, directory, store),
      pairingRequests: new PairingRequests(store, clock),
      linkOffers: new LinkOffers(store, clock),
      channels,
      overheard: new Overheard({ directory, clock, store }),
      failures: new Failures({ store, clock, log, secrets }),
      replyHooks: new ReplyHooks({ store, clock }),
      workspace: new Workspace(config.agents.defaults.workspace ?? join(stateDir, "workspace")),
      schedule: new Schedule({ store, lanes, clock, log, directory, channels, closing }),
      closing,
    };
    this.registry = new Registry(this.services);
    this.pipeline = new Pipeline(this.services, this.registry, tools, state);
    this.connections = new Connections(
      this.services,
      this.registry,
      new Intake(this.services, this.registry, this.pipeline.attempts, this.pipeline.backlogs),
      new Promise((resolve) => (this.#onStarted = resolve)),
    );
  }

  async open(): Promise<void> {
    const { store, clock, log, lanes, directory, schedule, overheard } = this.services;
    const recordsChanged = (table: string): void => {
      directory.recordsChanged(table);
      this.onRecordsChanged?.();
      if (table === SCHEDULED) schedule.checkBy();
      if (table === FORGETTINGS) overheard.dropForgotten();
      // Keys may have changed, and with them the lanes that jobs belong in.
      if (table === directory.links.name || table === directory.movedChats.name) lanes.nudgeAll();
    };
    await store.open({ clock, log, laneChanged: (lane) => lanes.wake(lane), recordsChanged });
    directory.recordsChanged(directory.links.name);
    overheard.dropForgotten();
    assertNoUnfinishedCopy(store);
  }

  /** Opens the store, and takes up the work that was left in it. */
  start(): Promise<void> {
    const started = this.#start();
    this.#onStarted(started);
    return started;
  }

  async #start(): Promise<void> {
    const { services } = this;
    const { messages, mcp } = services.config;
    if (Object.keys(messages).length > 0) await (await import("../language/check-messages.ts")).checkMessages(messages);
    await this.open();
    await followConfig(services);
    if (Object.keys(mcp.servers).length > 0) services.toolSource = (await import("../mcp/index.ts")).startMcp(services);
    services.lanes.add(new Scheduler(services, this.pipeline));
    services.lanes.add(new Outbox(services));
    services.lanes.add(forgetWorker(services));
    await services.lanes.wakeAll();
    services.schedule.start();
  }

  /**
   * Gives the messages in hand `drainMs` to be answered. What is left resumes at the next start. A bot whose platform
   * would not deliver a message again goes on storing new ones until the store closes.
   */
  async close(drainMs = 0, othersStopped = async (): Promise<unknown> => undefined): Promise<void> {
    const { lanes, store, clock } = this.services;
    const { connections } = this;
    this.#closing.abort();
    const drained = connections
      .stopListening(({ platformKeepsMessages = false }) => platformKeepsMessages)
      .then(() => lanes.idle());
    if (drainMs > 0) await waitAtMost(clock, drainMs, drained);
    lanes.stop();
    // A send or a commit that is under way gets a moment to end, so that it is not repeated.
    await waitAtMost(systemClock, LETTING_GO_MS, Promise.all([lanes.idle(), othersStopped()]));
    await waitAtMost(systemClock, LETTING_GO_MS, connections.stopListening());
    await waitAtMost(systemClock, LAST_WRITES_MS, connections.stopStoring());
    try {
      await store.close();
    } finally {
      // Adapters close after the store, so that they can still refuse what arrives while it closes.
      await waitAtMost(systemClock, LETTING_GO_MS, connections.closeAdapters());
      await this.services.toolSource?.close();
    }
  }
}

const LETTING_GO_MS = 500;
const LAST_WRITES_MS = SECOND;

/** Closing goes on whether a step ends, fails or is late. */
async function waitAtMost(clock: Clock, ms: number, step: Promise<unknown>): Promise<void> {
  await within(clock, ms, Promise.allSettled([step]), () => {});
}
