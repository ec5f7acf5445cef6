import { setTimeout } from "node:timers/promises";
import {
  type Adapter,
  type Address,
  type ChannelHost,
  HawserError,
  type Outgoing,
  type OutgoingFile,
  type Receipt,
  SendError,
} from "../../src/channel/index.ts";
import type { ChatEvent } from "./events.ts";
import { OWNER_CHAT } from "./owner.ts";

/** An open terminal. Each is a chat of its own. */
export interface Viewer {
  readonly id: string;
  show(event: ChatEvent): void;
  isCaughtUp(): boolean;
  end(): void;
}

const NOBODY_THERE = "no terminal is open; run hawser chat";
const WAIT_MS = 20;
const MAX_WAITS = 500;

/** The owner's terminals. It reaches those that are attached now. A reply's buttons are listed as what to type. */
export class TerminalChannel implements Adapter {
  readonly channel = "terminal";
  readonly maxFileBytes = Infinity;
  readonly local = true;
  // A screen scrolls, so there is next to no need to split.
  readonly format = { maxLength: 100_000 };
  readonly #viewers = new Map<string, Viewer>();
  #host: ChannelHost | undefined;

  constructor(readonly botId: string) {}

  listen(host: ChannelHost): void {
    this.#host = host;
  }

  /** Returns a function that detaches it. */
  attach(viewer: Viewer): () => void {
    this.#viewers.set(viewer.id, viewer);
    return () => void this.#viewers.delete(viewer.id);
  }

  /** Passes on what the owner typed. The reply goes to that viewer or, once it has gone, to the others. */
  async write(viewerId: string, message: { id: string; text: string }): Promise<Receipt> {
    if (!this.#host) throw new HawserError("closed", "The terminal chat is not connected.");
    return this.#host.receive({ ...message, origin: { ...OWNER_CHAT, chatId: viewerId } });
  }

  async send(to: Address, message: Outgoing): Promise<string> {
    await this.edit(to, message.nonce, message);
    return message.nonce;
  }

  async edit(to: Address, id: string, { text }: Outgoing): Promise<void> {
    this.#show(to, { type: "message", id, text });
  }

  async remove(to: Address, id: string): Promise<void> {
    this.#show(to, { type: "remove", id });
  }

  async typing(to: Address): Promise<void> {
    this.#show(to, { type: "typing" });
  }

  async sendFile(to: Address, { name, text, data }: OutgoingFile): Promise<void> {
    // Ten large files at once would put a terminal so far behind that it counted as gone.
    const isAnyBehind = (): boolean => [...this.#viewers.values()].some((viewer) => !viewer.isCaughtUp());
    for (let waits = 0; waits < MAX_WAITS && isAnyBehind(); waits++) await setTimeout(WAIT_MS);
    this.#show(
      to,
      text ? { type: "file", name, text } : { type: "file", name, base64: Buffer.from(data).toString("base64") },
    );
  }

  close(): void {
    for (const viewer of this.#viewers.values()) viewer.end();
    this.#viewers.clear();
  }

  #show({ chatId = "" }: Address, event: ChatEvent): void {
    if (this.#viewers.size === 0) throw new SendError("final", NOBODY_THERE);
    const asker = this.#viewers.get(chatId);
    for (const viewer of asker ? [asker] : this.#viewers.values()) viewer.show(event);
  }
}
