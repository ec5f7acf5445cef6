// Turns a delivery into the calls that an adapter takes. What a channel cannot draw falls back to text here.
import { isUtf8 } from "node:buffer";
import { messageOf } from "../base/errors.ts";
import { type Button, buttonsIn, type FilePart, isText, textIn } from "../base/parts.ts";
import type { Adapter, OutgoingButton, OutgoingFile } from "../channel/adapter.ts";
import { SendError } from "../channel/send-error.ts";
import { joinChunks, layOut } from "../markup/lay-out.ts";
import type { Chunk } from "../markup/render.ts";
import { words } from "../replies/messages/index.ts";
import { payloadFor } from "../replies/payloads.ts";
import type { Needs } from "../services.ts";
import type { Delivery } from "./delivery.ts";
import { isPassing, showChunk, withdraw } from "./show.ts";

/** One attempt at one message. The same delivery always has the same pieces, so sending can resume at any of them. */
export type Piece = (nonce: string) => Promise<unknown>;

// A longer file would flood a chat that can only take it as messages.
const MAX_FILE_AS_MESSAGES = 20_000;

export class Pieces {
  #first: Chunk | undefined;

  constructor(
    private readonly services: Needs<"store" | "clock" | "directory" | "secrets" | "languages">,
    private readonly adapter: Adapter,
    private readonly delivery: Delivery,
    /** Told of a file that did not arrive, although the rest did. */
    private readonly onFileRefused: (cause: unknown) => void,
  ) {}

  list(): Piece[] {
    const { adapter } = this;
    const { to, parts, fileName, replaces } = this.delivery;
    const text = this.services.secrets.redact(textIn(parts));
    if (fileName && adapter.sendFile) {
      const file = { name: fileName, mimeType: "text/markdown", data: Buffer.from(text), text };
      return [(nonce) => this.#sendFile(file, nonce)];
    }
    const pieces = this.#messages(text);
    if (pieces.length === 0 && replaces) pieces.push((nonce) => withdraw(adapter, to, replaces, nonce));
    for (const part of parts) if (part.type === "file") pieces.push((nonce) => this.#sendFile(part, nonce));
    return pieces;
  }

  #messages(text: string): Piece[] {
    const { format, maxButtons = 0 } = this.adapter;
    const buttons = buttonsIn(this.delivery.parts).map((button) => this.#redacted(button));
    // Pressed in a DM, the buttons of a room's answer would act on another session.
    const isDrawn = buttons.length > 0 && buttons.length <= maxButtons && !this.delivery.askedAt;
    let chunks = this.#chunksOf(text, this.delivery.literal);
    // Platforms draw buttons only under some text.
    if (buttons.length > 0 && (!isDrawn || chunks.length === 0))
      chunks = joinChunks(chunks, this.#chunksOf(asList(buttons), true), format);
    this.#first = chunks[0];
    return chunks.map((chunk, index): Piece => {
      const preview = index === 0 ? this.delivery.replaces : undefined;
      if (isDrawn && index === chunks.length - 1) return (nonce) => this.#showButtons(chunk, buttons, nonce, preview);
      return (nonce) => this.#show(chunk, nonce, preview);
    });
  }

  async #show(chunk: Chunk, nonce: string, preview?: string, buttons?: OutgoingButton[]): Promise<void> {
    let { to } = this.delivery;
    // Only the first message of an answer is attached to its question.
    if (to.replyTo && chunk !== this.#first) to = { ...to, replyTo: undefined };
    try {
      await showChunk(this.adapter, to, chunk, nonce, preview, buttons);
    } catch (error) {
      if (!preview || isPassing(error)) throw error;
      // The preview was deleted or can no longer be edited.
      await showChunk(this.adapter, to, chunk, nonce, undefined, buttons);
    }
  }

  async #showButtons(chunk: Chunk, buttons: Button[], nonce: string, preview?: string): Promise<void> {
    try {
      const drawn: OutgoingButton[] = [];
      for (const button of buttons) drawn.push(await this.#outgoing(button));
      return await this.#show(chunk, nonce, preview, drawn);
    } catch (error) {
      if (isPassing(error)) throw error;
    }
    // The platform may have refused only the buttons, as Telegram does for an address that it dislikes.
    const chunks = joinChunks([chunk], this.#chunksOf(asList(buttons), true), this.adapter.format);
    for (const [index, each] of chunks.entries())
      await this.#show(each, `${nonce}b${index}`, index ? undefined : preview);
  }

  async #outgoing(button: Button): Promise<OutgoingButton> {
    if ("url" in button) return button;
    const payload = await payloadFor(this.services, this.delivery.to, button.send);
    if (!payload) throw new SendError("final", "This store cannot keep a button's long text.");
    return { label: button.label, payload };
  }

  async #sendFile(part: FilePart | OutgoingFile, nonce: string): Promise<void> {
    try {
      await this.#sendOrSay("data" in part ? part : await this.#read(part), nonce);
    } catch (error) {
      if (isPassing(error)) throw error;
      const language = this.services.languages.at(this.delivery.to);
      await this.#say(await language.say(words("fileRefused", { name: part.name })), nonce);
      this.onFileRefused(error);
    }
  }

  /** A short text file that the platform does not take goes as messages. */
  async #sendOrSay(file: OutgoingFile, nonce: string): Promise<void> {
    const { adapter } = this;
    const { channel } = adapter;
    try {
      if (!adapter.sendFile || (adapter.maxFileBytes === undefined && !file.text))
        throw new SendError("final", `The ${channel} adapter cannot send such a file.`);
      if (file.data.length > (adapter.maxFileBytes ?? Infinity))
        throw new SendError("final", `The file is larger than ${channel} takes.`);
      await adapter.sendFile(this.delivery.to, { ...file, nonce });
    } catch (error) {
      if (isPassing(error) || !file.text || file.text.length > MAX_FILE_AS_MESSAGES) throw error;
      await this.#say(`${file.name}\n\n${file.text}`, nonce);
    }
  }

  async #read({ name, mimeType, fileId = "" }: FilePart): Promise<OutgoingFile> {
    const { store, secrets } = this.services;
    const data = await store.files?.get(this.delivery.filesOf!, fileId);
    if (!data) throw new SendError("final", "The file was erased before it could be sent.");
    if (!isText({ mimeType }) || !isUtf8(data)) return { name, mimeType, data, text: "" };
    const written = new TextDecoder().decode(data);
    const text = secrets.redact(written);
    return { name, mimeType, data: text === written ? data : Buffer.from(text), text };
  }

  async #say(text: string, nonce: string): Promise<void> {
    for (const [index, chunk] of this.#chunksOf(text, true).entries()) await this.#show(chunk, `${nonce}t${index}`);
  }

  #redacted(button: Button): Button {
    const { secrets } = this.services;
    const label = secrets.redact(button.label);
    return "url" in button ? { label, url: secrets.redact(button.url) } : { label, send: secrets.redact(button.send) };
  }

  /** A `Format` that throws would throw on every try, and hold up the chat for a day. */
  #chunksOf(text: string, literal = false): Chunk[] {
    try {
      return layOut(text, this.adapter.format, literal);
    } catch (error) {
      throw new SendError("final", `The reply could not be formatted: ${messageOf(error)}`);
    }
  }
}

/** What to type, or where to go, in place of each button. */
function asList(buttons: readonly Button[]): string {
  const lines = buttons.map((button) => {
    const target = "url" in button ? button.url : button.send;
    return target === button.label ? `• ${target}` : `• ${button.label}: ${target}`;
  });
  return lines.join("\n");
}
