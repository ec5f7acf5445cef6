// What a tool returned, as the transcript keeps it.
import { messageOf } from "../base/errors.ts";
import { MAX_ATTACHMENT_BYTES, MAX_OUTPUT_LENGTH } from "../base/limits.ts";
import { isPicture, type Part, textPart, type ToolCallPart } from "../base/parts.ts";
import { count, cut } from "../base/text.ts";
import { resultMessage, type ToolResult } from "./step-log.ts";
import type { TurnFiles } from "./turn-files.ts";

type CallName = Pick<ToolCallPart, "id" | "name">;

/** The AI SDK's `ToolResultOutput`, as `toModelOutput` and response messages hold it. */
export interface SdkOutput {
  type: string;
  value?: unknown;
  reason?: string;
}

interface SdkPiece {
  type: string;
  text?: string;
  mediaType?: string;
  filename?: string;
  data?: string | Uint8Array | { data?: string | Uint8Array };
}

export function valueResult(call: CallName, value: unknown, isError = false): ToolResult {
  let text: string;
  try {
    text = typeof value === "string" ? value : JSON.stringify(value ?? null);
  } catch (error) {
    return valueResult(call, `The tool ran, but its result is not JSON: ${messageOf(error)}`, true);
  }
  const isJson = typeof value !== "string" && text.length <= MAX_OUTPUT_LENGTH;
  return { message: resultMessage(call, [textPart(bounded(text))], isError), isJson };
}

export async function sdkResult(call: CallName, output: SdkOutput, files: TurnFiles): Promise<ToolResult> {
  const { type, value, reason } = output;
  if (type === "execution-denied") return valueResult(call, reason ?? "The call was denied.", true);
  if (type !== "content") return valueResult(call, value, type.startsWith("error"));
  const content: Part[] = [];
  for (const piece of value as SdkPiece[]) content.push(await partOf(piece, files));
  return { message: resultMessage(call, content, false) };
}

async function partOf(
  { type, text, data, filename, mediaType: mimeType = "" }: SdkPiece,
  files: TurnFiles,
): Promise<Part> {
  if (type === "text") return textPart(bounded(text ?? ""));
  const name = filename ?? "file";
  const unread = (reason: string): Part => ({ type: "file", name, mimeType, unread: reason });
  const inline = typeof data === "object" && "data" in data ? data.data : data;
  const bytes = typeof inline === "string" ? Buffer.from(inline, "base64") : inline;
  if (!(bytes instanceof Uint8Array) || !isPicture({ mimeType }))
    return unread("only a tool's text and pictures are kept");
  if (bytes.length > MAX_ATTACHMENT_BYTES) return unread(`it is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`);
  return files.keep(name, mimeType, bytes).catch((error: unknown) => unread(messageOf(error)));
}

function bounded(text: string): string {
  if (text.length <= MAX_OUTPUT_LENGTH) return text;
  return `${cut(text, MAX_OUTPUT_LENGTH)}\n[The result was cut at ${count(MAX_OUTPUT_LENGTH)} characters.]`;
}
