// What anything said is made of: in the agent's output, the transcript, the history and the outbox.
// The shapes are OpenClaw's where it has them. All are plain JSON.

export type Json = null | string | number | boolean | Json[] | { [key: string]: Json | undefined };

/** What a provider needs back with a part, such as a signature, under the AI SDK's name for that provider. */
export type ProviderOptions = Record<string, { [key: string]: Json | undefined }>;

export interface TextPart {
  type: "text";
  text: string;
  providerOptions?: ProviderOptions;
}

/** A model's reasoning. It is returned to the model that wrote it, and never shown in a chat. */
export interface ThinkingPart {
  type: "thinking";
  thinking: string;
  providerOptions?: ProviderOptions;
}

/** Names bytes that the store keeps beside the transcript, or says why they could not be read. */
export type FilePart = { type: "file"; name: string; mimeType: string } & (
  | { fileId: string; bytes: number; unread?: undefined }
  | { fileId?: undefined; bytes?: undefined; unread: string }
);

export interface ToolCallPart {
  type: "toolCall";
  id: string;
  name: string;
  arguments: unknown;
  providerOptions?: ProviderOptions;
}

export type Button = { label: string; send: string } | { label: string; url: string };

export interface ButtonsPart {
  type: "buttons";
  buttons: Button[];
}

export type Part = TextPart | ThinkingPart | FilePart | ToolCallPart | ButtonsPart;

export function textPart(text: string): TextPart {
  return { type: "text", text };
}

/** The words that a person would see. */
export function textIn(parts: readonly Part[]): string {
  let text = "";
  for (const part of parts) if (part.type === "text" && part.text) text += text ? `\n${part.text}` : part.text;
  return text;
}

export function buttonsIn(parts: readonly Part[]): Button[] {
  return parts.flatMap((part) => (part.type === "buttons" ? part.buttons : []));
}

export function isText({ mimeType }: { mimeType: string }): boolean {
  return /^(text\/|application\/(json|xml|x-yaml|yaml)\b)/.test(mimeType);
}

export function isPdf({ mimeType }: { mimeType: string }): boolean {
  return mimeType === "application/pdf";
}

export function isSound({ mimeType }: { mimeType: string }): boolean {
  return mimeType.startsWith("audio/");
}

export function isPicture({ mimeType }: { mimeType: string }): boolean {
  return /^image\/(jpeg|png|gif|webp)$/.test(mimeType);
}
