import { HOUR } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import { configuredBots } from "../config/bots.ts";
import type { Config } from "../config/schema.ts";
import { createGateway } from "../gateway/create-gateway.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { botLabel } from "../delivery/channels.ts";
import { isFinal } from "../store/exclusive.ts";
import { buildAdapter, failedAdapter } from "./bots.ts";
import type { HookListener } from "./hook-listener.ts";
import { logger, print, reportFailure } from "./output.ts";
import { useProxy } from "./proxy/index.ts";
import { type CommonOptions, loadSetup, type Setup } from "./setup.ts";

export interface RunningGateway {
  gateway: Gateway;
  /** For each configured bot, whether it connected or is being tried again. */
  connected: Promise<boolean[]>;
  /** Stops the webhook listener, and drains the gateway. */
  close: () => Promise<void>;
}

/** A gateway with the config's plugins, bots and webhooks. Resolves once the state is open; bots may still be connecting. */
export async function runGateway(
  { config, stateDir }: Setup,
  log: Logger = logger,
  stopAsked?: Promise<void>,
): Promise<RunningGateway> {
  const proxy = await useProxy();
  if (proxy) log.info(`Connections go through the proxy at ${proxy.hosts.join(" and ")}.`);
  const bots = await Promise.all(
    configuredBots(config).map(async (bot) => ({
      bot,
      adapter: await buildAdapter(bot).catch((error: unknown) => failedAdapter(bot, error)),
    })),
  );
  const runPlugins = config.plugins.length > 0 && (await (await import("./plugins.ts")).loadPlugins(config, stopAsked));
  const gateway = createGateway({ config, stateDir, logger: log });
  try {
    if (runPlugins) await runPlugins(gateway);
  } catch (error) {
    await gateway.close({ drainMs: 0 });
    throw error;
  }
  let hooks: HookListener | undefined;
  const close = (): Promise<void> => {
    hooks?.close();
    return gateway.close();
  };

  // Connected at once, so that logging in overlaps with reading the state.
  const connected = Promise.all(
    bots.map(async ({ bot, adapter }) => {
      const result = await gateway.connect(adapter);
      if (result.ok) log.info(`${botLabel(bot)} is connected${adapter.botName ? ` as @${adapter.botName}` : ""}.`);
      return result.ok || !isFinal(result.error);
    }),
  );
  try {
    await Promise.race([gateway.ready, connected.then(() => gateway.ready)]);
    if (hasHooks(config)) {
      hooks = await (await import("./hook-listener.ts")).listenForHooks(gateway, config.gateway);
      log.info(`Webhooks are served at ${hooks.url}`);
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { gateway, connected, close };
}

function hasHooks({ hooks }: Config): boolean {
  return hooks.token !== undefined || Object.keys(hooks.routes).length > 0;
}

export async function start(options: CommonOptions): Promise<void> {
  const stopAsked = stopSignal();
  // A gateway's own timers let the process end.
  setInterval(() => {}, HOUR);
  await serve(options, stopAsked).catch(reportFailure);
  // An SDK may keep a socket or a timer after it is closed.
  process.stderr.write("", () => process.exit());
}

async function serve(options: CommonOptions, stopAsked: Promise<void>): Promise<void> {
  const setup = loadSetup(options);
  const { gateway, connected, close } = await runGateway(setup, logger, stopAsked);
  try {
    print(`Hawser is running on ${setup.stateDir}`, `Page (the link works once): ${await gateway.pageLink()}`);
    const outcomes = await Promise.race([connected, stopAsked]);
    if (outcomes?.length === 0)
      logger.info("No channel is configured. `hawser init` adds one; `hawser chat` needs none.");
    else if (outcomes && !outcomes.includes(true))
      throw new HawserError("channel-failed", "No channel could connect, so the gateway has stopped.");
    await stopAsked;
    logger.info("Stopping. What is not answered in a few seconds resumes at the next start.");
  } finally {
    await close();
  }
}

/** A second SIGINT or SIGTERM ends the process at once, which loses nothing either. */
function stopSignal(): Promise<void> {
  const signals = ["SIGINT", "SIGTERM"];
  return new Promise((resolve) => {
    const stop = (): void => {
      for (const signal of signals) process.off(signal, stop);
      resolve();
    };
    for (const signal of signals) process.on(signal, stop);
    // When a terminal closes, both it and its shell may send this, so the second means no more than the first.
    process.on("SIGHUP", () => resolve());
  });
}
