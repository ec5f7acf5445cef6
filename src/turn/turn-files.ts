import type { Model, TurnAttachment } from "../agent/agent.ts";
import { canSee } from "../agent/views.ts";
import { MAX_MESSAGE_LENGTH } from "../base/limits.ts";
import { type FilePart, isPdf, isPicture, isSound, isText } from "../base/parts.ts";
import type { Attachment } from "../channel/envelope.ts";
import { download, type DownloadNeeds, reasonIn, Unreadable } from "../context/download.ts";
import { identify } from "../context/identify.ts";
import { words } from "../context/messages/index.ts";
import { attachmentsOf } from "../context/quotes.ts";
import { untranscribed } from "../context/voice.ts";
import type { Phrase } from "../language/phrase.ts";
import { fileIdOf } from "../replies/reply.ts";
import type { Needs } from "../services.ts";
import type { Line } from "../sessions/history.ts";
import { insideLabel } from "../sessions/labels.ts";
import { partsOf, transcriptName } from "../sessions/transcript.ts";
import type { Run } from "./run.ts";

// Providers refuse a request much larger than this, once it is in base64.
const MAX_REQUEST_BYTES = 20 * 2 ** 20;

/** The bytes that one turn works with: its message's attachments, and the files that its history names. */
export class TurnFiles {
  // Most turns have no files, so these are made when first needed.
  #bytes: Map<string, Uint8Array> | undefined;
  #downloads: Map<Attachment, Promise<Uint8Array>> | undefined;
  /** What became of each attachment: why it is unread, or the type that its bytes have. */
  #taken: Map<Attachment, { reason: Phrase } | { mimeType: string }> | undefined;

  constructor(
    private readonly run: Run,
    private readonly services: DownloadNeeds & Needs<"store" | "languages">,
  ) {}

  /** By `fileId`. */
  get bytes(): Map<string, Uint8Array> {
    return (this.#bytes ??= new Map());
  }

  /** For an agent that reads them itself. */
  attachments(): TurnAttachment[] {
    return attachmentsOf(this.run.job.envelope).map((attachment) => ({
      name: attachment.name,
      mimeType: attachment.mimeType,
      read: () =>
        this.#read(attachment).catch(async (error: unknown) => {
          throw new Error(await this.#inEnglish(reasonIn(error, this.services)));
        }),
    }));
  }

  /** Fetches and stores the attachments that `model` can take. The part for each of the others says why not. */
  async takeAttachments(model: Model): Promise<FilePart[]> {
    const parts: FilePart[] = [];
    // A quarter of the window even if every byte is a token.
    const room = { text: Math.min(MAX_MESSAGE_LENGTH, model.contextWindow / 4), media: MAX_REQUEST_BYTES };
    for (const attachment of attachmentsOf(this.run.job.envelope)) {
      const { name, mimeType } = attachment;
      try {
        const file = await this.#readFor(model, attachment, room);
        parts.push(await this.keep(name, file.mimeType, file.data).catch(() => refuse(words("notStored"))));
        (this.#taken ??= new Map()).set(attachment, { mimeType: file.mimeType });
      } catch (error) {
        this.run.cancellation.throwIfCancelled();
        const reason = reasonIn(error, this.services);
        this.#downloads?.delete(attachment);
        (this.#taken ??= new Map()).set(attachment, { reason });
        parts.push({ type: "file", name, mimeType, unread: await this.#inEnglish(reason) });
      }
    }
    return parts;
  }

  /** A line for each file that `model` did not get. With no model, the agent read files by itself, but for recordings. */
  unread(model: Model | undefined): Phrase[] {
    return attachmentsOf(this.run.job.envelope).flatMap((attachment) => {
      const taken = model && this.#taken?.get(attachment);
      const reason = !taken
        ? untranscribed.get(attachment)
        : "reason" in taken
          ? taken.reason
          : whyUnseen(model, taken);
      return reason ? words("couldNotRead", { name: insideLabel(attachment.name), reason }) : [];
    });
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
      if (!canSee(model, file)) continue;
      if ((room -= file.bytes) < 0) return;
      if (this.bytes.has(file.fileId)) continue;
      const data = await this.services.store.files?.get(transcriptName(this.run.session.row), file.fileId);
      if (data) this.bytes.set(file.fileId, data);
    }
  }

  async #readFor(
    model: Model,
    attachment: Attachment,
    room: { text: number; media: number },
  ): ReturnType<typeof identify> {
    // These are refused by their label, which spares the download.
    if (isSound(attachment)) refuse(untranscribed.get(attachment) ?? words("noTranscription"));
    if (attachment.mimeType.startsWith("video/") && !attachment.name.endsWith(".ts"))
      refuse(words("otherType", { type: attachment.mimeType }));
    if (isPicture(attachment) && !model.takesImages) refuse(whyUnseen(model, attachment)!);

    const file = await identify(await this.#read(attachment), attachment.mimeType);
    const reason = whyUnseen(model, file);
    if (reason) refuse(reason);
    const kind = isText(file) ? "text" : "media";
    const size = kind === "text" ? new TextDecoder().decode(file.data).length : file.data.length;
    if (size > room[kind])
      refuse(kind === "text" ? words("tooLong") : words("tooLargeTogether", { size: MAX_REQUEST_BYTES / 2 ** 20 }));
    room[kind] -= size;
    return file;
  }

  #read(attachment: Attachment): Promise<Uint8Array> {
    const bytes = this.#downloads?.get(attachment) ?? download(this.run, this.services, attachment);
    (this.#downloads ??= new Map()).set(attachment, bytes);
    bytes.catch(() => this.#downloads?.delete(attachment));
    return bytes;
  }

  /** For the model, and for a host's code. */
  #inEnglish(phrase: Phrase): Promise<string> {
    return this.services.languages.find("en")!.say(phrase);
  }
}

function refuse(reason: Phrase): never {
  throw new Unreadable(reason);
}

function whyUnseen(model: Model, file: { mimeType: string }): Phrase | undefined {
  return canSee(model, file) ? undefined : words(isPdf(file) ? "noPdfs" : "noPictures", { model: model.ref });
}

/** The stored files that the lines name, oldest first. */
export function filesIn(lines: readonly Line[]): (FilePart & { fileId: string; bytes: number })[] {
  const files = [];
  for (const { message } of lines)
    for (const part of partsOf(message)) if (part.type === "file" && part.fileId !== undefined) files.push(part);
  return files;
}
