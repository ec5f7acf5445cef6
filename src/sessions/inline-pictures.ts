// OpenClaw keeps a picture in its transcript, as base64. A history only names it, like any other file, so that it
// counts as one picture and its bytes stay out of memory until a request needs them.
import { createHash } from "node:crypto";
import { type FilePart, isPicture } from "../base/parts.ts";
import { type Entry, partsOf, type TranscriptMessage } from "./transcript.ts";

interface InlinePicture {
  type: "image";
  data: string;
  mimeType: string;
}

const ID_PREFIX = "inline-";

export function withPicturesNamed(entry: Entry): Entry {
  const { message } = entry;
  if (!message || !partsOf(message).some(isInline)) return entry;
  const content = partsOf(message).map((part, index) => (isInline(part) ? fileFor(part, idOf(entry, index)) : part));
  return { ...entry, message: { ...message, content } };
}

/** The file ids that `withPicturesNamed` gave to this message's pictures. */
export function inlineIdsIn(message: TranscriptMessage): string[] {
  return partsOf(message).flatMap((part) =>
    part.type === "file" && part.fileId?.startsWith(ID_PREFIX) ? part.fileId : [],
  );
}

export function inlinePicturesIn(entry: Entry): { fileId: string; data: string }[] {
  const parts: readonly unknown[] = entry.message ? partsOf(entry.message) : [];
  return parts.flatMap((part, index) => (isInline(part) ? { fileId: idOf(entry, index), data: part.data } : []));
}

function isInline(part: unknown): part is InlinePicture {
  const { type, data } = part as Partial<InlinePicture>;
  return type === "image" && typeof data === "string";
}

function fileFor({ data, mimeType }: InlinePicture, fileId: string): FilePart {
  const file = { type: "file", name: "picture", mimeType: String(mimeType) } as const;
  if (!data || !isPicture(file)) return { ...file, unread: "it is not a JPEG, PNG, GIF or WebP picture" };
  return { ...file, fileId, bytes: Buffer.byteLength(data, "base64") };
}

function idOf({ id }: Entry, index: number): string {
  return ID_PREFIX + createHash("sha256").update(`${id} ${index}`).digest("hex").slice(0, 24);
}
