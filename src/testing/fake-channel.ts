import { newId } from "../base/ids.ts";
import type {
  Adapter,
  ChannelHost,
  MenuCommand,
  Outgoing,
  OutgoingButton,
  OutgoingFile,
  Receipt,
} from "../channel/adapter.ts";
import type { Address, Attachment, Incoming } from "../channel/envelope.ts";
import type { ChannelOptions } from "../config/channel-schema.ts";
import type { ReplyFile } from "../replies/reply.ts";

/** A message of the bot's, as it now stands. */
export interface FakeMessage {
  id: string;
  to: Address;
  text: string;
  edits: number;
  fileName?: string;
  file?: ReplyFile;
  buttons?: OutgoingButton[];
}

/** A chat platform in memory. */
export class FakeChannel implements Adapter {
  messages: FakeMessage[] = [];
  menu: readonly MenuCommand[] = [];
  readonly typingAt: Address[] = [];
  /** What `download` returns, by attachment `ref`. */
  readonly files = new Map<string, Uint8Array>();
  /** Set either to undefined to play a channel that lacks it. */
  maxButtons: number | undefined = 25;
  maxFileBytes: number | undefined = Infinity;
  showsPrivately = true;
  botId = "fake";
  readonly botName = "fake_bot";
  readonly #failures: Error[] = [];
  readonly #watchers = new Set<() => void>();
  #host: ChannelHost | undefined;

  constructor(
    readonly channel: string,
    public options?: ChannelOptions,
  ) {}

  /** Plays a user's message. Its `id` is new unless given. */
  deliver(message: Omit<Incoming, "id"> & { id?: string }): Promise<Receipt> {
    if (!this.#host) throw new Error(`The fake ${this.channel} channel is not connected.`);
    return this.#host.receive({ ...message, id: message.id ?? newId() });
  }

  /** The next send or edit throws this. */
  failNext(error: Error): void {
    this.#failures.push(error);
  }

  /** Resolves with what `find` returns, as soon as that is something. It is asked whenever a message changes. */
  until<Found>(find: () => Found | undefined): Promise<Found> {
    return new Promise((resolve) => {
      const check = (): void => {
        const found = find();
        if (found === undefined) return;
        this.#watchers.delete(check);
        resolve(found);
      };
      this.#watchers.add(check);
      check();
    });
  }

  listen(host: ChannelHost): void | Promise<void> {
    this.#host = host;
  }

  async send(to: Address, { text, buttons }: Outgoing): Promise<string> {
    const id = newId();
    this.#change(() => this.messages.push({ id, to, text, edits: 0, ...(buttons && { buttons }) }));
    return id;
  }

  async sendFile(to: Address, { name, mimeType, data, text }: OutgoingFile): Promise<void> {
    this.#change(() =>
      this.messages.push({ id: newId(), to, text, edits: 0, fileName: name, file: { name, mimeType, data } }),
    );
  }

  async edit(_to: Address, messageId: string, { text, buttons }: Outgoing): Promise<void> {
    this.#change(() => {
      this.messages = this.messages.map((message) =>
        message.id === messageId
          ? { ...message, text, edits: message.edits + 1, ...(buttons && { buttons }) }
          : message,
      );
    });
  }

  async remove(_to: Address, messageId: string): Promise<void> {
    this.#change(() => (this.messages = this.messages.filter(({ id }) => id !== messageId)));
  }

  async typing(to: Address): Promise<void> {
    this.typingAt.push(to);
  }

  async download({ ref }: Attachment): Promise<Response> {
    return new Response(this.files.get(ref), { status: this.files.has(ref) ? 200 : 404 });
  }

  async publishCommands(commands: readonly MenuCommand[]): Promise<void> {
    this.menu = commands;
    for (const check of this.#watchers) check();
  }

  #change(apply: () => void): void {
    const failure = this.#failures.shift();
    if (failure) throw failure;
    apply();
    for (const check of this.#watchers) check();
  }
}
