import { type Adapter, type ChannelHost, type ChannelOptions, HawserError } from "../../src/channel/index.ts";
import { download } from "./attachments.ts";
import type { Bot } from "./bot.ts";
import { threadBefore } from "./incoming.ts";
import { platformOf } from "./platforms/index.ts";
import type { Abilities, Platform } from "./platforms/platform.ts";
import { Recent } from "./recent.ts";
import { Routes } from "./routes.ts";
import type { ChatSdkAdapter } from "./sdk.ts";
import { Sender } from "./sender.ts";
import { standInForChat } from "./stand-in.ts";
import { SdkState } from "./state.ts";
import { unavailable, webhookOf } from "./webhook.ts";
import { Writes } from "./writes.ts";

export type { ChatSdkAdapter };

export interface ChatSdkOptions extends ChannelOptions {
  /** The name in `/dock-<channel>` and in accounts. Default: the adapter's own. */
  channel?: string;
  /** What the platform can do, where Hawser does not know it or is wrong. */
  abilities?: Partial<Abilities>;
}

export interface ChatSdkChannel extends Adapter {
  /** Give it every request from the platform. It answers 503 if a message could not be stored. */
  webhook: (request: Request) => Promise<Response>;
}

/** Makes a channel of a webhook adapter for Chat SDK. */
export function chatSdk(sdk: ChatSdkAdapter, { channel, abilities, ...options }: ChatSdkOptions = {}): ChatSdkChannel {
  if (typeof sdk?.handleWebhook !== "function" || typeof sdk.name !== "string")
    throw new HawserError("bad-input", "chatSdk() takes a Chat SDK adapter, as createWhatsAppAdapter({ … }) returns.");
  const platform: Platform = { ...platformOf(sdk.name), ...abilities };
  if (platform.needsNoTree) skipMarkdownParsing(sdk);
  platform.prepare?.(sdk);
  // The gateway calls nothing that uses these until `listen` has resolved.
  let bot: Bot;
  let sender: Sender;
  let receiving: { signal: AbortSignal; webhook: ChatSdkChannel["webhook"] } | undefined;

  return {
    channel: channel ?? sdk.name.toLowerCase().replace(/[^a-z0-9]/g, ""),
    options,
    secrets: secretsOf(sdk),
    format: platform.format,
    maxButtons: platform.maxButtons,
    maxFileBytes: platform.maxFileBytes,
    get botId() {
      return sdk.botUserId;
    },

    async listen(host) {
      bot = botOf(sdk, platform, host);
      const chat = standInForChat(bot);
      await sdk.initialize(chat);
      sender = new Sender(bot);
      receiving = { signal: host.signal, webhook: webhookOf(bot, chat) };
    },
    webhook: async (request) =>
      receiving && !receiving.signal.aborted ? receiving.webhook(request) : unavailable("Not connected"),

    send: (to, message) => sender.send(to, message),
    typing: (to) => sender.typing(to),
    thread: (message) => threadBefore(bot, message),
    download: (attachment) => download(sdk, attachment),
    ...(platform.edits && {
      edit: (to, messageId, message) => sender.edit(to, messageId, message),
      remove: (to, messageId) => sender.remove(to, messageId),
    }),
    ...(platform.maxFileBytes && { sendFile: (to, file) => sender.sendFile(to, file) }),
    close: () => sdk.disconnect?.(),
  };
}

function botOf(sdk: ChatSdkAdapter, platform: Platform, host: ChannelHost): Bot {
  const routes = new Routes(sdk, host.notes, platform);
  const parts = { sdk, platform, host, routes, recent: new Recent(), writes: new Writes(host.log) };
  return { ...parts, state: new SdkState(parts) };
}

/**
 * Adapters parse every message as Markdown, a stranger's too, into a tree that Hawser never reads. That is their largest
 * cost, and for some texts it holds up the process for seconds.
 */
function skipMarkdownParsing(sdk: ChatSdkAdapter): void {
  const converter = Reflect.get(sdk, "formatConverter") as object | undefined;
  if (converter) Object.assign(converter, { toAst: () => ({ type: "root", children: [] }) });
}

/** Chat SDK has no way to ask for them. They are in an adapter's fields, its `config`, or variables named after it. */
function secretsOf(sdk: ChatSdkAdapter): string[] {
  const fields = Object.entries({ ...sdk, ...(Reflect.get(sdk, "config") as object | undefined) });
  const variables = Object.entries(process.env).filter(([name]) => name.startsWith(`${sdk.name.toUpperCase()}_`));
  return [...fields, ...variables].flatMap(([name, value]: [string, unknown]) =>
    typeof value === "string" && /(token|secret|password|api_?key)$/i.test(name) ? value : [],
  );
}
