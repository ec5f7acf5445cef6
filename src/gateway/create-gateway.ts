import { resolve } from "node:path";
import { ask, cancel, send } from "../actions/send.ts";
import { Automation } from "../automation/index.ts";
import { SECOND } from "../base/clock.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { didYouMean } from "../base/text.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { configuredBots } from "../config/bots.ts";
import { hostCommand } from "../commands/host-command.ts";
import { parseConfig } from "../config/parse.ts";
import type { Gateway, GatewayOptions } from "./gateway.ts";
import { Runtime } from "./runtime.ts";
import { runUpkeep } from "../operator/upkeep.ts";
import type { LocalApi } from "../server/index.ts";
import { checkSchemas, type InferringState, type State } from "../state/schemas.ts";
import { configuredStore } from "../store/open.ts";
import { notify } from "../inbox/system-events.ts";
import type { Needs } from "../services.ts";

const OPTIONS = [
  "agent",
  "config",
  "tools",
  "state",
  "stateDir",
  "store",
  "api",
  "logger",
  "clock",
] satisfies (keyof GatewayOptions)[];
const DRAIN_MS = 8 * SECOND;

/** Starts a gateway. Add middleware and commands, and connect channels, straight away: they wait for the store themselves. */
export function createGateway<Session = State["session"], Person = State["person"]>(
  options?: InferringState<GatewayOptions<NoInfer<State<Session, Person>>>, Session, Person>,
): Gateway<State<Session, Person>>;
export function createGateway(options: GatewayOptions = {}): Gateway {
  checkOptions(options);
  const config = parseConfig(options.config);
  const stateDir = resolve(options.stateDir ?? ".hawser");
  const runtime = new Runtime({
    ...options,
    config,
    stateDir,
    store: options.store ?? configuredStore(config, stateDir),
  });
  const { services, pipeline, registry, connections } = runtime;
  const automation = new Automation(services);
  let api: LocalApi | undefined;
  let upkeep: Promise<void> | undefined;
  let hooks: Promise<Gateway["hooks"]> | undefined;
  let closed: Promise<void> | undefined;

  const started = runtime.start().then(async () => {
    await warnOfOwnerlessMain(services);
    automation.start();
    upkeep = runUpkeep(services);
  });
  const ready = started.then(async () => {
    if (options.api !== false) api = await (await import("../server/index.ts")).startLocalApi(runtime);
  });
  ready.catch((error: unknown) => services.log.error(messageOf(error)));

  /** Runs one of the host's calls once the store is open. */
  async function act<Result>(work: () => Promise<Result>): Promise<Result> {
    await started;
    if (services.lanes.stopped.aborted) throw new HawserError("closed", "The gateway is closed.");
    return work();
  }
  const operate = <Result>(method: string, input: unknown): Promise<Result> =>
    act(
      async () =>
        new (await import("../operator/operator.ts")).Operator(services).call(method, input) as Promise<Result>,
    );

  const gateway: Gateway = {
    ready,
    connect: (adapter) => connections.connect(adapter),
    use(middleware) {
      pipeline.middleware.push(middleware);
      return gateway;
    },
    command(name, command) {
      registry.add(typeof command === "function" ? hostCommand(name, { run: command }) : hostCommand(name, command));
      connections.publishMenus();
      return gateway;
    },
    onRollover: (listener) => pipeline.rollovers.add(listener),
    onError: (listener) => services.failures.listeners.add(listener),
    onReply: (hook, hookOptions) => services.replyHooks.add(hook, hookOptions),
    send: (to, reply, sendOptions) => act(() => send(services, to, reply, sendOptions)),
    ask: (to, prompt, askOptions) => act(() => ask(services, to, prompt, askOptions)),
    cancel: (id) => act(() => cancel(services, id)),
    sessions: {
      list: (query) => operate("sessions", query),
      get: (key) => operate("session", { key }),
      reset: (key) => operate("reset", { key }),
      delete: (key) => operate("delete", { key }),
    },
    forget: (account) => act(async () => (await import("../actions/forget.ts")).forget(services, account)),
    notify: (text, target = {}) => act(() => notify(services, text, target)),
    cron(job) {
      automation.addCronJob(job);
      return gateway;
    },
    async hooks(request) {
      hooks ??= started.then(async () => (await import("../automation/hooks.ts")).hooksHandler(services));
      return (await hooks)(request);
    },
    async pageLink() {
      await ready;
      if (!api) throw new HawserError("bad-input", "This gateway has no page, since it was created with api: false.");
      return api.pageLink();
    },
    idle: () => started.then(() => services.schedule.settled).then(() => services.lanes.idle()),
    close: ({ drainMs = DRAIN_MS } = {}) =>
      (closed ??= Promise.allSettled([ready])
        .then(() => runtime.close(drainMs, () => Promise.all([automation.stopped(), upkeep])))
        .finally(() => api?.close())),
  };
  return gateway;
}

function checkOptions(options: GatewayOptions): void {
  const unknown = Object.keys(options).find((key) => !(OPTIONS as string[]).includes(key));
  if (unknown) {
    const advice = `${didYouMean(unknown, OPTIONS)} Keys of the config file go under "config".`;
    throw new HawserError("bad-config", `createGateway has no option "${unknown}".${advice}`);
  }
  checkSchemas(options.state);
  if (options.agent !== undefined && typeof options.agent !== "function")
    throw new HawserError("bad-config", "The agent must be a function.");
}

/** OpenClaw puts everyone's DMs in `main`. Here nobody reaches it from a chat app until the owner is known. */
async function warnOfOwnerlessMain({
  config,
  directory,
  store,
  log,
}: Needs<"config" | "directory" | "store" | "log">): Promise<void> {
  if (config.session.dmScope !== undefined || directory.people.owner.accounts.length > 0) return;
  const row = await store.row(directory.mainKey);
  const isLocal = LOCAL_CHANNELS.includes(row?.lastChannel ?? "terminal");
  if (!row || (row.lastEntryId && isLocal && configuredBots(config).length === 0)) return;
  const id = isLocal ? "telegram:<your id>" : (row.origin?.from ?? row.lastTo);
  log.warn(
    `${directory.mainKey} holds a conversation, but no owner is set. If it is yours, continue it by setting owner: ["${id}"] in the config.`,
  );
}
