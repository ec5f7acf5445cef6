import { newId } from "../base/ids.ts";
import type { Adapter, ChannelHost, MenuCommand, Outgoing, OutgoingFile, Receipt } from "../channel/adapter.ts";
import type { Address, Attachment, Incoming } from "../channel/envelope.ts";
import type { ChannelOptions } from "../config/channel-schema.ts";

/** A message of the bot's, as it now stands. */
export interface FakeMessage {
  id: string;
  to: Address;
  text: string;
  edits: number;
  fileName?: string;
}

/** A chat platform in memory. */
export class FakeChannel implements Adapter {
  messages: FakeMessage[] = [];
  menu: readonly MenuCommand[] = [];
  readonly typingAt: Address[] = [];
  /** What `download` returns, by attachment `ref`. */
  readonly files = new Map<string, Uint8Array>();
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

  async send(to: Address, { text }: Outgoing): Promise<string> {
    const id = newId();
    this.#change(() => this.messages.push({ id, to, text, edits: 0 }));
    return id;
  }

  async sendFile(to: Address, { name, text }: OutgoingFile): Promise<void> {
    this.#change(() => this.messages.push({ id: newId(), to, text, edits: 0, fileName: name }));
  }

  async edit(_to: Address, messageId: string, { text }: Outgoing): Promise<void> {
    this.#change(() => {
      this.messages = this.messages.map((message) =>
        message.id === messageId ? { ...message, text, edits: message.edits + 1 } : message,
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
  }

  #change(apply: () => void): void {
    const failure = this.#failures.shift();
    if (failure) throw failure;
    apply();
    for (const check of this.#watchers) check();
  }
}
