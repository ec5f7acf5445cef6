import type { Receipt } from "../channel/adapter.ts";
import type { Incoming } from "../channel/envelope.ts";
import type { ReplyFile } from "../replies/reply.ts";
import type { FakeChannel, FakeMessage } from "./fake-channel.ts";

type Extras = Partial<Omit<Incoming, "origin" | "text">>;

/** One person in one chat. */
export class ChatUser {
  constructor(
    private readonly channel: FakeChannel,
    private readonly origin: Incoming["origin"],
    private readonly senderName: string,
    private readonly idle: () => Promise<void>,
  ) {}

  /** The same person in a room, where what they say mentions the bot unless `addressed` is false. */
  in(chatId: string, within: { threadId?: string; topicId?: string } = {}): ChatUser {
    return new ChatUser(
      this.channel,
      { ...this.origin, chatType: "group", chatId, ...within },
      this.senderName,
      this.idle,
    );
  }

  /** Every message of the bot's in this chat, oldest first. */
  get replies(): string[] {
    return this.#messages().map(({ text }) => text);
  }

  get lastReply(): string | undefined {
    return this.replies.at(-1);
  }

  /** The files that the bot has sent to this chat, oldest first. */
  get files(): ReplyFile[] {
    return this.#messages().flatMap(({ file }) => file ?? []);
  }

  /** The labels of the latest buttons in this chat. */
  get buttons(): string[] {
    return (this.#messages().findLast(({ buttons }) => buttons)?.buttons ?? []).map(({ label }) => label);
  }

  /** Presses the latest button in this chat that has this label. Otherwise it is like `says`. */
  async presses(label: string): Promise<string> {
    const buttons = this.#messages().flatMap(({ to, buttons = [] }) => buttons.map((each) => ({ ...each, to })));
    const button = buttons.findLast((each) => each.label === label);
    if (!button || !("payload" in button)) throw new Error(`This chat has no button "${label}" that sends a message.`);
    return this.says("", { button: button.payload, private: button.to.isPrivate });
  }

  /** Writes, and waits until the gateway has nothing left to do. Returns what came back to this chat. */
  async says(text: string, extras?: Extras): Promise<string> {
    const before = this.replies.length;
    await this.sends(text, extras);
    await this.idle();
    return this.replies.slice(before).join("\n");
  }

  /** Writes, and waits for the next message here. For use while a turn is held up. */
  async asks(text: string, extras?: Extras): Promise<string> {
    const earlier = new Set(this.channel.messages.map(({ id }) => id));
    await this.sends(text, extras);
    return this.channel.until(() => (earlier.has(this.#messages().at(-1)?.id ?? "") ? undefined : this.lastReply));
  }

  /** Writes, and waits only until the message is stored. */
  sends(text: string, extras?: Extras): Promise<Receipt> {
    return this.channel.deliver({ origin: this.origin, text, senderName: this.senderName, addressed: true, ...extras });
  }

  /** Waits for a message in this chat that contains `text`. */
  hears(text: string): Promise<string> {
    return this.channel.until(() => this.replies.find((reply) => reply.includes(text)));
  }

  #messages(): FakeMessage[] {
    const { chatType, peerId, chatId, threadId, topicId } = this.origin;
    return this.channel.messages.filter(({ to }) =>
      chatType === "direct"
        ? to.chatType === "direct" && to.peerId === peerId
        : to.chatId === chatId && to.threadId === threadId && to.topicId === topicId,
    );
  }
}
