// The AI SDK's message format, typed structurally so that it fits majors 6 and 7 and the providers' own prompts.
import type { ProviderOptions } from "../base/parts.ts";

interface Text {
  type: "text";
  text: string;
  providerOptions?: ProviderOptions;
}

interface File {
  type: "file";
  data: Uint8Array;
  mediaType: string;
  filename?: string;
}

interface Reasoning {
  type: "reasoning";
  text: string;
  providerOptions?: ProviderOptions;
}

interface ToolCall {
  type: "tool-call";
  toolCallId: string;
  toolName: string;
  input: unknown;
  providerOptions?: ProviderOptions;
}

export type ToolOutput =
  | { type: "text"; value: string }
  | { type: "error-text"; value: string }
  | {
      type: "content";
      value: ({ type: "text"; text: string } | { type: "image-data"; data: string; mediaType: string })[];
    };

interface ToolResult {
  type: "tool-result";
  toolCallId: string;
  toolName: string;
  output: ToolOutput;
}

export type ModelMessage =
  | { role: "user"; content: (Text | File)[] }
  | { role: "assistant"; content: (Text | Reasoning | ToolCall)[] }
  | { role: "tool"; content: ToolResult[] };
