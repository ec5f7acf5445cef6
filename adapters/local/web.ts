import {
  type Adapter,
  type Address,
  type Attachment,
  type ChannelHost,
  HawserError,
  type Incoming,
  type Outgoing,
  type OutgoingFile,
  type Receipt,
} from "../../src/channel/index.ts";
import { OWNER_CHAT } from "./owner.ts";

/** Where the web chat's replies wait for a tab, and its uploads for the agent. */
export interface WebChatKeeper {
  keepMessage(to: Address, message: Outgoing): Promise<void>;
  keepFile(to: Address, file: OutgoingFile): Promise<void>;
  readUpload(ref: string): Promise<Response>;
  close(): void;
}

/** The owner's web chat: one chat, however many tabs show it. It has no previews, since tabs follow the turn itself. */
export class WebChannel<Keeper extends WebChatKeeper = WebChatKeeper> implements Adapter {
  readonly channel = "web";
  readonly local = true;
  // Longer than any reply, so that none is split.
  readonly format = { maxLength: 2_000_000 };
  readonly maxButtons = Infinity;
  readonly maxFileBytes = Infinity;
  #host: ChannelHost | undefined;
  #keeper: Promise<Keeper> | undefined;

  constructor(
    readonly botId: string,
    private readonly loadKeeper: () => Promise<Keeper>,
  ) {}

  /** Loaded at first use, so that a gateway whose page nobody opens does without it. */
  keeper(): Promise<Keeper> {
    return (this.#keeper ??= this.loadKeeper());
  }

  listen(host: ChannelHost): void {
    this.#host = host;
  }

  async write(message: Pick<Incoming, "id" | "text" | "attachments" | "button">): Promise<Receipt> {
    if (!this.#host) throw new HawserError("closed", "The web chat is not connected.");
    return this.#host.receive({ ...message, origin: { ...OWNER_CHAT, chatId: OWNER_CHAT.peerId } });
  }

  async send(to: Address, message: Outgoing): Promise<void> {
    await (await this.keeper()).keepMessage(to, message);
  }

  async sendFile(to: Address, file: OutgoingFile): Promise<void> {
    await (await this.keeper()).keepFile(to, file);
  }

  async download({ ref }: Attachment): Promise<Response> {
    return (await this.keeper()).readUpload(ref);
  }

  async close(): Promise<void> {
    (await this.#keeper)?.close();
  }
}
