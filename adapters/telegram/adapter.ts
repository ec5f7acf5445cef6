import type { Api } from "grammy";
import type { InlineKeyboardMarkup, UserFromGetMe } from "grammy/types";
import {
  type Adapter,
  type Address,
  type Attachment,
  type ChannelHost,
  type ChannelOptions,
  type ChatType,
  HawserError,
  type MenuCommand,
  type Outgoing,
  type OutgoingFile,
  SendError,
} from "../../src/channel/index.ts";
import { UPLOAD_TIME_LIMIT_MS } from "../shared/uploads.ts";
import { keyboardOf, MAX_BUTTONS } from "./buttons.ts";
import { download } from "./downloads.ts";
import { forItsReaders } from "./ephemeral.ts";
import { telegramFormat } from "./format.ts";
import { publishMenus } from "./menus.ts";
import { Previews } from "./previews.ts";
import { type ApiSignal, inTime, isBadToken, reasonOf, refusalIn, toFault, toSendError } from "./requests.ts";
import { topicParameters } from "./topics.ts";
import { MAX_FILE_BYTES, upload } from "./uploads.ts";

// To make a preview, Telegram would fetch whatever address the model wrote.
const NO_PREVIEW = { is_disabled: true };

/** Everything that goes out to Telegram. How updates come in depends on whose bot it is. */
export abstract class TelegramAdapter implements Adapter {
  readonly channel = "telegram";
  readonly format = telegramFormat;
  readonly maxButtons = MAX_BUTTONS;
  readonly maxFileBytes = MAX_FILE_BYTES;
  readonly showsPrivately = true;
  readonly botId: string | undefined;
  readonly secrets: (string | undefined)[];
  /** A host may have commands of its own. On a bot that is all ours, any other entry would only reach the agent. */
  protected abstract readonly sharesMenus: boolean;
  protected me: UserFromGetMe | undefined;
  protected connection: { api: Api; host: ChannelHost } | undefined;
  /** For files, where the usual client would not wait long enough. */
  protected uploader: Api | undefined;
  #madePreviews: Previews | undefined;

  constructor(
    token: string | undefined,
    readonly options: ChannelOptions,
  ) {
    // A token starts with its bot's id.
    this.botId = token?.match(/^\d+(?=:)/)?.[0];
    this.secrets = [token];
  }

  abstract listen(host: ChannelHost): Promise<void>;

  get botName(): string | undefined {
    return this.me?.username;
  }

  chatTypeOf(id: string): ChatType {
    return id.startsWith("-") ? "group" : "direct";
  }

  async send(to: Address, message: Outgoing): Promise<string> {
    this.#previews.admit(to, message);
    const question = to.replyTo && {
      reply_parameters: { message_id: Number(to.replyTo), allow_sending_without_reply: true },
    };
    const extras = Object.assign(textParameters(message), topicParameters(to.topicId), question);
    const sent = await this.#post(
      to,
      (chat, limit) =>
        forItsReaders(to, (only) =>
          this.#api.sendMessage(chat, message.text, only ? { ...extras, ...only } : extras, limit),
        ),
      { message },
    );
    // A message's own id means another message in another chat, and `to` may be a group's former id.
    return `${sent.chat.id}:${sent.message_id}`;
  }

  async sendFile(to: Address, file: OutgoingFile): Promise<void> {
    // grammY would never finish sending it.
    if (file.data.length === 0) throw new SendError("final", "Telegram takes no empty file.");
    await this.#post(
      to,
      (chat, limit) =>
        forItsReaders(to, (only) =>
          upload(this.uploader ?? this.#api, chat, { ...topicParameters(to.topicId), ...only }, file, limit),
        ),
      { limitMs: UPLOAD_TIME_LIMIT_MS },
    );
  }

  async typing(to: Address): Promise<void> {
    const { message_thread_id } = topicParameters(to.topicId);
    await this.#post(to, (chat, limit) => this.#api.sendChatAction(chat, "typing", { message_thread_id }, limit));
  }

  async draft(to: Address, draftId: string, message: Outgoing): Promise<boolean> {
    return this.#previews.draft(to, draftId, message);
  }

  async edit(to: Address, messageId: string, message: Outgoing): Promise<void> {
    this.#previews.admit(to, message);
    const [chat, id] = located(messageId);
    try {
      await inTime((limit) => this.#api.editMessageText(chat, id, message.text, textParameters(message), limit));
    } catch (error) {
      if (!reasonOf(error).includes("message is not modified")) throw toSendError(error, !message.plain);
    }
  }

  async remove(_to: Address, messageId: string): Promise<void> {
    const [chat, id] = located(messageId);
    try {
      await inTime((limit) => this.#api.deleteMessage(chat, id, limit));
    } catch (error) {
      if (!reasonOf(error).includes("message to delete not found")) throw toSendError(error);
    }
  }

  async download({ ref }: Attachment, signal: AbortSignal): Promise<Response> {
    return download(this.#api, ref, signal);
  }

  async publishCommands(commands: readonly MenuCommand[]): Promise<void> {
    try {
      await publishMenus(this.#api, commands, this.sharesMenus ? this.connection!.host.notes : undefined);
    } catch (error) {
      throw toSendError(error);
    }
  }

  get #api(): Api {
    if (!this.connection) throw new HawserError("channel-failed", "The Telegram bot is not connected.");
    return this.connection.api;
  }

  get #previews(): Previews {
    return (this.#madePreviews ??= new Previews(this.#api, this.connection!.host.clock));
  }

  /** One attempt, and one more only where Telegram says that the group now has another id. */
  async #post<Result>(
    to: Address,
    request: (chat: string, limit: ApiSignal) => Promise<Result>,
    { message, limitMs }: { message?: Outgoing; limitMs?: number } = {},
  ): Promise<Result> {
    const chat = to.chatId ?? to.peerId;
    if (!chat) throw new SendError("final", "The address names neither a chat nor a user.");
    try {
      const result = await inTime((limit) => request(chat, limit), limitMs).catch(async (error) => {
        const moved = refusalIn(error)?.parameters.migrate_to_chat_id?.toString();
        if (!moved) throw error;
        await this.connection?.host.chatMoved(chat, moved);
        return inTime((limit) => request(moved, limit), limitMs);
      });
      this.connection?.host.report("sending");
      return result;
    } catch (error) {
      if (isBadToken(error)) this.connection?.host.report("sending", toFault(error));
      throw toSendError(error, message?.plain === false);
    }
  }
}

function textParameters({ plain, buttons }: Outgoing): {
  parse_mode?: "HTML";
  link_preview_options: typeof NO_PREVIEW;
  reply_markup?: InlineKeyboardMarkup;
} {
  return {
    parse_mode: plain ? undefined : "HTML",
    link_preview_options: NO_PREVIEW,
    reply_markup: buttons && keyboardOf(buttons),
  };
}

function located(messageId: string): [chat: string, id: number] {
  const [chat = "", id] = messageId.split(":");
  return [chat, Number(id)];
}
