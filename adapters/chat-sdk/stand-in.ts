// Takes the place of Chat SDK's `Chat` class, whose defaults drop a message that arrives while another is handled.
import { type Incoming, type Logger, messageOf, within } from "../../src/channel/index.ts";
import { receiveOrSkip } from "../shared/receive.ts";
import type { Bot } from "./bot.ts";
import { fromAction, fromMessage, fromSlashCommand } from "./incoming.ts";
import type { SdkAction, SdkMessage, SdkSlashCommand, SdkWebhookOptions } from "./sdk.ts";

const READING_MS = 10_000;

/** The object that an adapter is initialised with, and reports to. */
export interface StandIn {
  processMessage(adapter: unknown, threadId: string, message: SdkMessage): Promise<void>;
}

export function standInForChat(bot: Bot): StandIn {
  const { sdk, platform, host, routes, state, writes } = bot;
  /** By thread: resolves once its latest message has been handed over, so that a quick one overtakes no slow one. */
  const handedOver = new Map<string, Promise<unknown>>();

  async function store(incoming: Incoming | undefined): Promise<void> {
    if (!incoming) return;
    const receipt = await receiveOrSkip(host, sdk.name, incoming);
    await routes.rememberChat(incoming.origin, receipt);
    if (receipt === "stored" || receipt === "duplicate") await state.keepForGood(incoming.origin.peerId);
  }

  function take(thread: string, read: () => Promise<Incoming | undefined>, options?: SdkWebhookOptions): Promise<void> {
    const isOurs = !platform.isForAnotherBot?.(sdk, thread);
    const reading = Promise.resolve(handedOver.get(thread)).then(() => (isOurs ? read() : undefined));
    const stored = writes.watch(reading.then(store));
    const done: Promise<unknown> = reading
      .catch(() => {})
      .then(() => handedOver.get(thread) === done && handedOver.delete(thread));
    handedOver.set(thread, done);
    // Teams' adapter waits for this call.
    options?.waitUntil?.(stored);
    return stored;
  }

  const tooSlow = (): never => {
    throw new Error("the adapter took too long to read it");
  };

  function processMessage(
    _adapter: unknown,
    threadId: string,
    message: SdkMessage | (() => Promise<SdkMessage>),
    options?: SdkWebhookOptions,
  ): Promise<void> {
    const parsed = (): SdkMessage | Promise<SdkMessage> =>
      typeof message === "function" ? within(host.clock, READING_MS, message(), tooSlow) : message;
    return take(threadId, async () => fromMessage(bot, threadId, await parsed()), options);
  }

  const chat = {
    getState: () => state,
    getUserName: () => sdk.userName,
    getLogger: () => loggerOn(host.log),
    processMessage,
    handleIncomingMessage: processMessage,
    processAction: (action: SdkAction, options?: SdkWebhookOptions) =>
      take(action.threadId, () => fromAction(bot, action), options),
    processSlashCommand: (command: SdkSlashCommand, options?: SdkWebhookOptions) =>
      take(command.channelId, () => fromSlashCommand(bot, command), options),
  };
  // Reactions, edits, dialogs and whatever events Chat SDK adds next mean nothing to Hawser.
  const ignore = async (): Promise<void> => {};
  return new Proxy(chat, {
    get: (known, name): unknown =>
      Reflect.get(known, name) ?? (/^(process|abort)/.test(String(name)) ? ignore : undefined),
  });
}

/** Only the message is logged, since the details that adapters add may hold people's words. */
function loggerOn(log: Logger): object {
  const logger = {
    child: () => logger,
    debug() {},
    info() {},
    warn: (message: unknown) => log.warn(messageOf(message)),
    error: (message: unknown) => log.error(messageOf(message)),
  };
  return logger;
}
