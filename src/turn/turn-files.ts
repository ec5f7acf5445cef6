import { isUtf8 } from "node:buffer";
import type { Model, TurnAttachment } from "../agent/agent.ts";
import { MINUTE } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { MAX_ATTACHMENT_BYTES, MAX_MESSAGE_LENGTH } from "../base/limits.ts";
import { type FilePart, isPicture, isText } from "../base/parts.ts";
import type { Attachment } from "../channel/envelope.ts";
import { attachmentsOf } from "../context/quotes.ts";
import { fileIdOf } from "../replies/reply.ts";
import type { Needs } from "../services.ts";
import type { Line } from "../sessions/history.ts";
import { partsOf, transcriptName } from "../sessions/transcript.ts";
import type { Run } from "./run.ts";

const TOO_LARGE = `it is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`;
// Providers refuse a request much larger than this, once it is in base64.
const MAX_REQUEST_BYTES = 20 * 2 ** 20;

/** The bytes that one turn works with: its message's attachments, and the files that its history names. */
export class TurnFiles {
  /** By `fileId`. */
  readonly bytes = new Map<string, Uint8Array>();
  readonly #downloads = new Map<Attachment, Promise<Uint8Array>>();

  constructor(
    private readonly run: Run,
    private readonly services: Needs<"store" | "channels" | "secrets" | "clock">,
  ) {}

  /** For an agent that reads them itself. */
  attachments(): TurnAttachment[] {
    return attachmentsOf(this.run.job.envelope).map((attachment) => ({
      name: attachment.name,
      mimeType: attachment.mimeType,
      read: () => this.#read(attachment),
    }));
  }

  /** Fetches and stores the attachments that `model` can take. The part for each of the others says why not. */
  async takeAttachments(model: Model): Promise<FilePart[]> {
    const parts: FilePart[] = [];
    // A quarter of the window even if every byte is a token.
    const room = { text: Math.min(MAX_MESSAGE_LENGTH, model.contextWindow / 4), pictures: MAX_REQUEST_BYTES };
    for (const attachment of attachmentsOf(this.run.job.envelope)) {
      const { name, mimeType } = attachment;
      try {
        parts.push(await this.keep(name, mimeType, await this.#readFor(model, attachment, room)));
      } catch (error) {
        this.run.cancellation.throwIfCancelled();
        this.#downloads.delete(attachment);
        parts.push({ type: "file", name, mimeType, unread: messageOf(error) });
      }
    }
    return parts;
  }

  /** Stores bytes beside the transcript. */
  async keep(name: string, mimeType: string, data: Uint8Array): Promise<FilePart> {
    const fileId = fileIdOf(data);
    try {
      await this.services.store.files?.put(transcriptName(this.run.session.row), fileId, data);
    } catch (cause) {
      throw new Error("it could not be stored", { cause });
    }
    this.bytes.set(fileId, data);
    return { type: "file", name, mimeType, fileId, bytes: data.length };
  }

  /** Makes `bytes` hold the files that `lines` name: the newest, as far as one request can carry them. */
  async load(lines: readonly Line[], model: Model): Promise<void> {
    let room = MAX_REQUEST_BYTES + MAX_MESSAGE_LENGTH;
    for (const file of filesIn(lines).reverse()) {
      if (isPicture(file) && !model.takesImages) continue;
      if ((room -= file.bytes) < 0) return;
      if (this.bytes.has(file.fileId)) continue;
      const data = await this.services.store.files?.get(transcriptName(this.run.session.row), file.fileId);
      if (data) this.bytes.set(file.fileId, data);
    }
  }

  async #readFor(model: Model, attachment: Attachment, room: { text: number; pictures: number }): Promise<Uint8Array> {
    if (isPicture(attachment)) {
      if (!model.takesImages) throw new Error(`${model.ref} does not take pictures`);
      const data = await this.#read(attachment);
      if (data.length > room.pictures)
        throw new Error(`a message's pictures may have ${MAX_REQUEST_BYTES / 2 ** 20} MiB together`);
      room.pictures -= data.length;
      return data;
    }
    if (!isText(attachment))
      throw new Error(`only pictures and text files can be read, and this is ${attachment.mimeType}`);
    const data = await this.#read(attachment);
    if (!isUtf8(data)) throw new Error("it is not UTF-8 text");
    const { length } = new TextDecoder().decode(data);
    if (length > room.text) throw new Error("it is too long for the model's window");
    room.text -= length;
    return data;
  }

  #read(attachment: Attachment): Promise<Uint8Array> {
    const { clock, secrets } = this.services;
    const tooSlow = (): never => {
      throw new Error("it did not arrive within two minutes");
    };
    const download =
      this.#downloads.get(attachment) ??
      within(clock, 2 * MINUTE, this.run.cancellation.race(this.#download(attachment)), tooSlow).catch(
        (error: unknown) => {
          this.#downloads.delete(attachment);
          throw new Error(secrets.redact(messageOf(error)));
        },
      );
    this.#downloads.set(attachment, download);
    return download;
  }

  async #download(attachment: Attachment): Promise<Uint8Array> {
    const { origin } = this.run.job.envelope;
    const adapter = this.services.channels.get(origin)?.adapter;
    if (!adapter?.download) throw new Error(`files cannot be fetched from ${origin.channel}`);
    if ((attachment.bytes ?? 0) > MAX_ATTACHMENT_BYTES) throw new Error(TOO_LARGE);
    const response = await adapter.download(attachment, this.run.cancellation.signal);
    if (!response.ok || !response.body) throw new Error(`${origin.channel} answered with HTTP ${response.status}`);
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    // The stated size may be missing or wrong.
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      if ((bytes += chunk.length) > MAX_ATTACHMENT_BYTES) throw new Error(TOO_LARGE);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }
}

/** The stored files that the lines name, oldest first. */
export function filesIn(lines: readonly Line[]): (FilePart & { fileId: string; bytes: number })[] {
  const files = [];
  for (const { message } of lines)
    for (const part of partsOf(message)) if (part.type === "file" && part.fileId !== undefined) files.push(part);
  return files;
}
