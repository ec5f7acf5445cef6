// What a host's code may send, and the one check that it passes before anything is stored.
import { createHash } from "node:crypto";
import { HawserError } from "../base/errors.ts";
import { MAX_ATTACHMENT_BYTES, MAX_MESSAGE_LENGTH, MAX_OUTPUT_LENGTH } from "../base/limits.ts";
import { type Button, type Part, textPart } from "../base/parts.ts";
import { count, didYouMean, excerpt } from "../base/text.ts";

export interface ReplyFile {
  name: string;
  mimeType: string;
  data: Uint8Array;
}

export interface RichReply {
  /** Markdown. */
  text?: string;
  /** Pictures show as pictures. */
  files?: readonly ReplyFile[];
  /** Pressing one is the same as writing its `send` in that chat. */
  buttons?: readonly Button[];
}

/** A string is Markdown. */
export type Reply = string | RichReply;

export interface CheckedReply {
  parts: Part[];
  /** The bytes that its file parts name, by `fileId`. Absent if it has no files. */
  bytes?: ReadonlyMap<string, Uint8Array>;
}

const FIELDS = ["text", "files", "buttons"];
const MAX_FILES = 10;
// Each of these is the least that Telegram, Discord and Slack all take.
export const MAX_BUTTONS = 25;
export const MAX_LABEL_LENGTH = 75;
const MAX_URL_LENGTH = 512;
// oxlint-disable-next-line no-control-regex
const FILE_NAME = /^(?!\.\.?$)[^\x00-\x1f/\\]{1,200}$/;
const MIME_TYPE = /^[\w.+-]{1,100}\/[\w.+-]{1,100}(;[ -~]{1,100})?$/;

/** `subject` names the reply in the error. */
export function checkReply(reply: unknown, subject: string): CheckedReply {
  if (typeof reply === "string" && reply.length <= MAX_OUTPUT_LENGTH) return { parts: [textPart(reply)] };
  const refuse = (fault: string): never => {
    throw new HawserError("bad-input", `${subject} ${fault}.`);
  };
  const given = typeof reply === "string" ? { text: reply } : reply;
  if (typeof given !== "object" || given === null || Array.isArray(given))
    return refuse(`must be a string or { text, files, buttons }, not ${kindOf(given)}`);
  const unknown = Object.keys(given).find((field) => !FIELDS.includes(field));
  if (unknown)
    throw new HawserError("bad-input", `${subject} has no field "${unknown}".${didYouMean(unknown, FIELDS)}`);
  if (Object.keys(given).length === 0) refuse("must be a string, or have text, files or buttons");

  const { text = "", files = [], buttons = [] } = given as RichReply;
  if (typeof text !== "string") refuse(`must have a string as its text, not ${kindOf(text)}`);
  if (text.length > MAX_OUTPUT_LENGTH) refuse(`has more than ${count(MAX_OUTPUT_LENGTH)} characters`);
  const fault =
    listFault("files", files, MAX_FILES, fileFault) ?? listFault("buttons", buttons, MAX_BUTTONS, buttonFault);
  if (fault) refuse(fault);

  const parts: Part[] = [textPart(text)];
  const bytes = new Map<string, Uint8Array>();
  for (const { name, mimeType, data } of files) {
    const fileId = fileIdOf(data);
    // A copy, since the host may reuse its buffer before the bytes are stored.
    bytes.set(fileId, Buffer.from(data));
    parts.push({ type: "file", name, mimeType, fileId, bytes: data.length });
  }
  if (buttons.length > 0) parts.push({ type: "buttons", buttons: buttons.map(plainButton) });
  return files.length > 0 ? { parts, bytes } : { parts };
}

export function fileIdOf(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest("hex").slice(0, 32);
}

function listFault<Item>(
  name: string,
  list: readonly Item[],
  limit: number,
  faultOf: (item: Partial<Item>) => string | undefined,
): string | undefined {
  if (!Array.isArray(list)) return `must have an array as its ${name}, not ${kindOf(list)}`;
  if (list.length > limit) return `has ${list.length} ${name}, and the limit is ${limit}`;
  for (const [index, item] of list.entries()) {
    const fault = faultOf(item ?? {});
    if (fault) return `is not valid: ${name}[${index}] ${fault}`;
  }
  return undefined;
}

function fileFault({ name, mimeType, data }: Partial<ReplyFile>): string | undefined {
  if (typeof name !== "string" || !name.trim() || !FILE_NAME.test(name))
    return "needs a name of up to 200 characters, with no folder in it";
  if (typeof mimeType !== "string" || !MIME_TYPE.test(mimeType)) return 'needs a mimeType such as "application/pdf"';
  if (!(data instanceof Uint8Array)) return `needs a Uint8Array or a Buffer as its data, not ${kindOf(data)}`;
  if (data.length <= MAX_ATTACHMENT_BYTES) return undefined;
  return `(${excerpt(name)}) has ${count(data.length)} bytes, and the limit is ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`;
}

function buttonFault({ label, send, url }: { label?: string; send?: string; url?: string }): string | undefined {
  if (!isText(label, MAX_LABEL_LENGTH)) return `needs a label of 1 to ${MAX_LABEL_LENGTH} characters`;
  if ((send === undefined) === (url === undefined)) return 'needs either "send" or "url"';
  if (url === undefined)
    return isText(send, MAX_MESSAGE_LENGTH)
      ? undefined
      : `needs a send of 1 to ${count(MAX_MESSAGE_LENGTH)} characters`;
  const isWebAddress = isText(url, MAX_URL_LENGTH) && /^https?:\/\/\S+$/i.test(url) && URL.canParse(url);
  return isWebAddress ? undefined : `needs an http or https url of up to ${MAX_URL_LENGTH} characters`;
}

function plainButton({ label, send, url }: { label: string; send?: string; url?: string }): Button {
  return url === undefined ? { label, send: send! } : { label, url };
}

function isText(value: unknown, limit: number): value is string {
  return typeof value === "string" && value.length <= limit && value.trim() !== "";
}

function kindOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "an array" : typeof value;
}
