import { LRUCache } from "lru-cache";
import {
  type Address,
  backoffMs,
  type Outgoing,
  type OutgoingFile,
  SendError,
  within,
} from "../../src/channel/index.ts";
import type { Bot } from "./bot.ts";
import { isBadLogin, isRateLimit, toSendError } from "./errors.ts";

const TIME_LIMIT_MS = 60_000;
// From here `backoffMs` gives a second, then two, and so on.
const FIRST_BACKOFF = 3;

/** Single attempts to change what a chat shows. */
export class Sender {
  /** By chat, since WhatsApp and Teams limit each one by itself. */
  readonly #rateLimitsInARow = new LRUCache<string, number>({ max: 10_000 });
  #isLoginBad = false;

  constructor(private readonly bot: Bot) {}

  send(to: Address, message: Outgoing): Promise<string> {
    return this.#attempt(to, async (threadId) => {
      const { id } = await this.#post(to, threadId, this.#postable(message));
      this.bot.recent.add(threadId, id, { text: message.text, isOwn: true });
      return id;
    });
  }

  async edit(to: Address, messageId: string, message: Outgoing): Promise<void> {
    await this.#attempt(to, (threadId) => this.bot.sdk.editMessage(threadId, messageId, this.#postable(message)));
  }

  remove(to: Address, messageId: string): Promise<void> {
    return this.#attempt(to, (threadId) => this.bot.sdk.deleteMessage(threadId, messageId));
  }

  async typing(to: Address): Promise<void> {
    await this.bot.sdk.startTyping(await this.bot.routes.sdkIdOf(to));
  }

  async sendFile(to: Address, file: OutgoingFile): Promise<void> {
    const { sdk, platform } = this.bot;
    const mimeType = platform.mimeTypeFor ? platform.mimeTypeFor(file) : file.mimeType;
    if (!mimeType) throw new SendError("final", `The ${sdk.name} adapter cannot send ${file.mimeType}.`);
    const files = [{ filename: file.name, mimeType, data: Buffer.from(file.data) }];
    await this.#attempt(to, (threadId) => this.#post(to, threadId, { raw: "", files }));
  }

  #post(to: Address, threadId: string, postable: unknown): Promise<{ id: string }> {
    const { sdk } = this.bot;
    const isTopLevel = to.chatType !== "direct" && to.threadId === undefined;
    return isTopLevel && sdk.postChannelMessage
      ? sdk.postChannelMessage(threadId, postable)
      : sdk.postMessage(threadId, postable);
  }

  /** The text is already in the platform's markup. An adapter's own converter would turn `[model]` into `\[model]`. */
  #postable({ text, buttons = [] }: Outgoing): unknown {
    // Adapters replace this with an emoji even in raw text.
    const raw = text.replace(/\{(?=\{emoji:)/gi, "{\u200B");
    if (buttons.length === 0) return { raw };
    if (this.bot.platform.takesButtons?.(raw, buttons) === false)
      throw new SendError("final", "The text or a label is too long for a message with buttons.");
    const actions = buttons.map((button) =>
      "url" in button
        ? { type: "link-button", ...button }
        : { type: "button", id: button.payload, label: button.label },
    );
    const children = [
      { type: "text", content: raw },
      { type: "actions", children: actions },
    ];
    return { card: { type: "card", children }, fallbackText: raw };
  }

  async #attempt<Result>(to: Address, call: (threadId: string) => Promise<Result>): Promise<Result> {
    const { host, routes, sdk } = this.bot;
    const chat = to.chatId ?? to.peerId ?? "";
    const tooSlow = (): never => {
      throw new SendError("passing", `${sdk.name} did not answer within a minute.`);
    };
    try {
      const result = await within(host.clock, TIME_LIMIT_MS, routes.sdkIdOf(to).then(call), tooSlow);
      if (this.#isLoginBad) host.report("sending");
      this.#isLoginBad = false;
      this.#rateLimitsInARow.delete(chat);
      return result;
    } catch (cause) {
      const rateLimits = this.#rateLimitsInARow.get(chat) ?? 0;
      const error = toSendError(cause, backoffMs(FIRST_BACKOFF + rateLimits));
      if (isRateLimit(cause)) this.#rateLimitsInARow.set(chat, rateLimits + 1);
      if (isBadLogin(cause)) {
        this.#isLoginBad = true;
        host.report("sending", error);
      }
      throw error;
    }
  }
}
