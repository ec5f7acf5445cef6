import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import type { Attachment, Envelope } from "../../src/channel/index.ts";
import { attachmentOf, FILE_BY_ID, type People } from "./content.ts";
import { sendErrorOf } from "./web.ts";

interface Known {
  name?: string;
  locale?: string;
}

/** How a user or a channel is written while its name is not known. */
const ID = /(?<=[@#])[UWCG](?=[A-Z]*\d)[A-Z\d]{2,}\b/g;
// Slack allows a hundred look-ups a minute.
const MAX_LOOK_UPS = 25;

/** Most events carry only ids. Names are fetched for messages that get a turn, and kept for those that follow. */
export class Names implements People {
  readonly #known = new LRUCache<string, Known & { asked: Promise<unknown> }>({ max: 10_000 });

  constructor(
    private readonly client: webApi.WebClient,
    readonly botId: string,
  ) {}

  nameOf(id: string): string | undefined {
    return this.#known.get(id)?.name;
  }

  localeOf(userId: string): string | undefined {
    return this.#known.get(userId)?.locale;
  }

  /** Never rejects. */
  learn(id: string): Promise<unknown> {
    const earlier = this.#known.get(id);
    if (earlier) return earlier.asked;
    const asked: Promise<unknown> = this.#ask(id).then(
      (known) => this.#known.set(id, { ...known, asked }),
      (error: unknown) => sendErrorOf(error).kind === "passing" && this.#known.delete(id),
    );
    this.#known.set(id, { asked });
    return asked;
  }

  /** Puts names in place of ids, and describes the files of which Slack gave only an id. */
  async complete(envelope: Envelope): Promise<Envelope> {
    const { origin, quotes } = envelope;
    const texts = [envelope.text, ...(quotes ?? []).flatMap(({ text, author = "" }) => [author, text]).reverse()];
    const ids = new Set([
      origin.peerId,
      ...(origin.chatType === "direct" ? [] : [origin.chatId]),
      ...(texts.join("\n").match(ID) ?? []),
    ]);
    const unknown = [...ids].filter((id) => !this.nameOf(id)).slice(0, MAX_LOOK_UPS);
    await Promise.all(unknown.map((id) => this.learn(id)));
    const named = (text: string): string => text.replace(ID, (id) => this.nameOf(id) ?? id);
    return {
      ...envelope,
      text: named(envelope.text),
      senderName: envelope.senderName ?? this.nameOf(origin.peerId),
      chatName: this.nameOf(origin.chatId),
      attachments: await this.#described(envelope.attachments),
      quotes:
        quotes &&
        (await Promise.all(
          quotes.map(async (quote) => ({
            ...quote,
            text: named(quote.text),
            author: quote.author && named(quote.author).replace(/^@/, ""),
            attachments: await this.#described(quote.attachments),
          })),
        )),
      incomplete: undefined,
    };
  }

  async #ask(id: string): Promise<Known> {
    if (/^[CG]/.test(id)) {
      const { channel } = await this.client.conversations.info({ channel: id });
      // The bot may be in a private channel whose name the sender may not know.
      return { name: channel?.is_private ? undefined : channel?.name };
    }
    const { user } = await this.client.users.info({ user: id, include_locale: true });
    return { name: user?.profile?.display_name || user?.real_name || user?.name, locale: user?.locale };
  }

  async #described(attachments: Attachment[] | undefined): Promise<Attachment[] | undefined> {
    const describe = async (attachment: Attachment): Promise<Attachment> => {
      if (!attachment.ref.startsWith(FILE_BY_ID)) return attachment;
      // A file that stays unknown is refused aloud when it is read.
      const info = await this.client.files.info({ file: attachment.ref.slice(FILE_BY_ID.length) }).catch(() => {});
      return info?.file ? attachmentOf(info.file) : attachment;
    };
    return attachments && Promise.all(attachments.map(describe));
  }
}
