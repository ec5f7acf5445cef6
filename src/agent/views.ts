// The two ways in which an agent is given a history: as text, and in the AI SDK's format.
import {
  type FilePart,
  isPdf,
  isPicture,
  type Part,
  textIn,
  type TextPart,
  textPart,
  type ToolCallPart,
} from "../base/parts.ts";
import { type History, type Line, linesOf } from "../sessions/history.ts";
import { insideLabel, quoteLookalikes, SUMMARY_LABEL, SYSTEM_EVENT_PREFIX, timeLabel } from "../sessions/labels.ts";
import { partsOf, textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import type { Message, Model } from "./agent.ts";
import type { ModelMessage, ToolOutput } from "./model-messages.ts";

type Content<Role> = Extract<ModelMessage, { role: Role }>["content"];

export const UNKNOWN_OUTCOME =
  "The outcome is unknown: this call was cut off, so it may or may not have taken effect. Check before you repeat it.";

const ENDINGS: Record<string, string | undefined> = {
  error: "[This turn failed here, and the person got no answer.]",
  aborted: "[This turn was stopped here.]",
  approval: "[This turn ended here, to wait for an approval.]",
  length: "[This answer reached the token limit here.]",
};
const NO_ANSWER = "[No answer was given.]";
const PAUSED = "[This turn was paused here.]";
const GO_ON = `${SYSTEM_EVENT_PREFIX}Go on from the results above, and answer the message before them.`;
// Keeping a line's text as a model reads it may double its memory, and saves only a cost that each line has.
const LONGEST_KEPT_LINE = 1000;
const NO_QUESTION = `${SYSTEM_EVENT_PREFIX}The conversation begins.`;

/**
 * What was said up to the last question, without calls or times. `knownTo` is how many messages end with `provider`'s own
 * last answer.
 */
export function textView(history: History, provider: string): { messages: Message[]; knownTo: number } {
  const { summary } = history;
  const lines = linesOf(history);
  const messages: Message[] = summary ? [{ role: "user", content: summaryText(summary) }] : [];
  let knownTo = 0;
  let isAfterCall = false;
  for (const { message } of lines.slice(0, lines.findLastIndex(({ role }) => role === "user") + 1)) {
    const { role, stopReason } = message;
    if (role !== "user" && role !== "assistant") {
      isAfterCall = true;
      continue;
    }
    let content = textOf(message);
    if (stopReason === "aborted" || (content && stopReason === "error"))
      content = `${content}\n\n${ENDINGS[stopReason]}`.trimStart();
    if (!content) continue;
    const last = messages.at(-1);
    if (isAfterCall && role === "assistant" && last?.role === role) last.content += `\n\n${content}`;
    else messages.push({ role, content });
    if (message.provider === provider) knownTo = messages.length;
    isAfterCall = false;
  }
  return { messages, knownTo };
}

export interface ViewOptions {
  model: Model;
  timezone: string | undefined;
  /** By `fileId`. A file that is not here is only named. */
  files: ReadonlyMap<string, Uint8Array>;
}

/** Whatever the transcript holds, roles alternate, call ids are unique, and every call is followed by its result. */
export function modelView(history: History, options: ViewOptions): ModelMessage[] {
  const view = new ModelView(options);
  if (history.summary) view.addUser([wholeText(summaryText(history.summary))]);
  for (const line of linesOf(history)) view.add(line);
  return view.messages;
}

/**
 * Providers check that each call of the present turn comes with their own reasoning or signature. Gemini refuses a request
 * in which one does not, and Claude stops thinking. A message from the user begins a new turn, in which that check passes.
 */
export function inNewTurn(messages: readonly ModelMessage[]): ModelMessage[] {
  return [
    ...messages,
    { role: "assistant", content: [wholeText(PAUSED)] },
    { role: "user", content: [wholeText(GO_ON)] },
  ];
}

export function canSee(model: Model, file: { mimeType: string }): boolean {
  return isPicture(file) ? model.takesImages : !isPdf(file) || model.takesPdfs === true;
}

function summaryText(summary: string): string {
  return `${SUMMARY_LABEL}\n${quoteLookalikes(summary)}`;
}

class ModelView {
  readonly messages: ModelMessage[] = [];
  /** The places of results that have not come yet, with the id that the transcript gives their call. */
  #openCalls: { id: string; result: Content<"tool">[number] }[] = [];
  readonly #usedIds = new Set<string>();

  constructor(private readonly options: ViewOptions) {}

  add(line: Line): void {
    const { role, message, plainText } = line;
    const known = plainText === undefined ? undefined : [textPart(plainText)];
    if (role === "user") this.addUser(known ?? keepIfPlain(line, this.#userContent(line)));
    else if (role !== "assistant") this.#addResult(message);
    else if (known) this.#addAssistant(known);
    else {
      const results: Content<"tool"> = [];
      this.#addAssistant(keepIfPlain(line, this.#assistantContent(message, results)));
      if (results.length > 0) this.messages.push({ role: "tool", content: results });
    }
  }

  addUser(content: Content<"user">): void {
    const last = this.messages.at(-1);
    if (last?.role === "user") return join(last.content, content);
    if (last?.role === "tool") this.messages.push({ role: "assistant", content: [wholeText(NO_ANSWER)] });
    this.messages.push({ role: "user", content });
    if (this.#openCalls.length > 0) this.#openCalls = [];
  }

  #userContent({ message, sentAt }: Line): Content<"user"> {
    const text = textOf(message);
    // An event has no time of its own. A turn that the gateway begins, as for `ask` or an approval, has one.
    const isEvent = message.timestamp === undefined && text.startsWith(SYSTEM_EVENT_PREFIX);
    const label = isEvent ? "" : timeLabel(sentAt, this.options.timezone);
    const content: Content<"user"> = [wholeText(label ? `${label} ${text}` : text || "…")];
    for (const part of partsOf(message)) if (part.type === "file") join(content, [this.#fileContent(part)]);
    return content;
  }

  #fileContent(file: FilePart): Content<"user">[number] {
    const { model, files } = this.options;
    const name = insideLabel(file.name);
    const data = file.fileId && files.get(file.fileId);
    const isUnseen = !canSee(model, file);
    if (!data || isUnseen) {
      const reason =
        file.unread ??
        (isUnseen ? `this model does not take ${isPdf(file) ? "PDFs" : "pictures"}` : "it is no longer in the request");
      return wholeText(`[Could not read ${name}: ${reason}]`);
    }
    if (isPicture(file)) return { type: "file", data, mediaType: file.mimeType };
    // Anthropic refuses some characters in a title, and OpenAI wants the ending.
    if (isPdf(file))
      return {
        type: "file",
        data,
        mediaType: file.mimeType,
        filename: `${plainName(name.replace(/\.pdf$/i, ""), 60)}.pdf`,
      };
    return wholeText(`[Contents of ${name}]\n${quoteLookalikes(new TextDecoder().decode(data))}`);
  }

  #addAssistant(content: Content<"assistant">): void {
    if (this.messages.length === 0) this.addUser([wholeText(NO_QUESTION)]);
    const last = this.messages.at(-1)!;
    if (last.role === "assistant") join(last.content, content);
    else this.messages.push({ role: "assistant", content });
  }

  /** Adds a place to `results` for each call. */
  #assistantContent(message: TranscriptMessage, results: Content<"tool">): Content<"assistant"> {
    const { model } = this.options;
    // Signatures and reasoning mean nothing to another model, and some refuse them.
    const isOwn = message.provider === model.provider && message.model === model.id;
    const content: Content<"assistant"> = [];
    for (const part of partsOf(message)) {
      const providerOptions = isOwn && "providerOptions" in part ? part.providerOptions : undefined;
      const extras = providerOptions && { providerOptions };
      if (part.type === "text" && part.text?.trim()) content.push({ ...wholeText(part.text), ...extras });
      else if (part.type === "thinking" && isOwn && !("thinkingSignature" in part))
        content.push({ type: "reasoning", text: part.thinking, ...extras });
      else if (part.type === "toolCall") content.push({ ...this.#openCall(part, results), ...extras });
    }
    if (results.length > 0) return content;
    const hasText = content.some(({ type }) => type === "text");
    const ending = ENDINGS[message.stopReason ?? ""] ?? (hasText ? undefined : NO_ANSWER);
    if (ending) join(content, [wholeText(ending)]);
    return content;
  }

  #openCall({ id, name, arguments: input }: ToolCallPart, results: Content<"tool">): Content<"assistant">[0] {
    const toolName = plainName(name, 64);
    // Some providers repeat their ids.
    const plainId = plainName(id, 36);
    let toolCallId = plainId;
    for (let n = this.#usedIds.size; this.#usedIds.has(toolCallId); n++) toolCallId = `${plainId.slice(0, 30)}_${n}`;
    this.#usedIds.add(toolCallId);
    const output: ToolOutput = { type: "error-text", value: UNKNOWN_OUTCOME };
    results.push({ type: "tool-result", toolCallId, toolName, output });
    this.#openCalls.push({ id, result: results.at(-1)! });
    const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
    return { type: "tool-call", toolCallId, toolName, input: isObject ? input : {} };
  }

  #addResult(message: TranscriptMessage): void {
    const index = this.#openCalls.findIndex(({ id }) => id === message.toolCallId);
    if (index >= 0)
      this.#openCalls.splice(index, 1)[0]!.result.output = this.#output(partsOf(message), message.isError);
  }

  #output(parts: readonly Part[], isError: boolean | undefined): ToolOutput {
    if (!parts.some(({ type }) => type === "file"))
      return { type: isError ? "error-text" : "text", value: wholeText(textIn(parts)).text || "(no output)" };
    const pieces = parts.map((part) => (part.type === "file" ? this.#fileContent(part) : wholeText(textIn([part]))));
    const value = pieces.map((piece) =>
      piece.type === "file"
        ? { type: "image-data" as const, mediaType: piece.mediaType, data: Buffer.from(piece.data).toString("base64") }
        : piece,
    );
    return { type: "content", value };
  }
}

/** Plain text reads the same in every request, whatever its model and files. */
function keepIfPlain<Piece extends { type: string; text?: string }>(line: Line, content: Piece[]): Piece[] {
  const isPlain = partsOf(line.message).every((part) => part.type === "text" && !part.providerOptions);
  if (isPlain && content.length === 1 && line.length <= LONGEST_KEPT_LINE) line.plainText = content[0]!.text;
  return content;
}

/** Providers refuse half of a surrogate pair, which a tool leaves when it cuts its result in the middle of an emoji. */
function wholeText(text: string): TextPart {
  return { type: "text", text: text.toWellFormed() };
}

/** Providers take only these characters in a call's id and name, but a model may write any. */
function plainName(name: string, length: number): string {
  return (
    String(name)
      .replace(/[^\w-]/g, "_")
      .slice(0, length) || "call"
  );
}

/** Neighbouring texts become one, since some servers take a message's content only as a string. */
function join<Piece extends { type: string; text?: string; providerOptions?: unknown }>(
  content: Piece[],
  more: readonly Piece[],
): void {
  for (const piece of more) {
    const last = content.at(-1);
    const arePlainTexts =
      last?.type === "text" && piece.type === "text" && !last.providerOptions && !piece.providerOptions;
    if (arePlainTexts) last.text += `\n\n${piece.text}`;
    else content.push(piece);
  }
}
