// One request to a model, as the model loop sees it. `provider/` makes it over HTTP, and `hawser/testing` from a script.
import type { Cancellation } from "../base/cancellation.ts";
import type { Part } from "../base/parts.ts";
import type { ThinkingLevel } from "../sessions/row.ts";
import type { Usage } from "./agent.ts";
import type { ModelMessage } from "./model-messages.ts";

export interface ToolDescription {
  name: string;
  description?: string;
  /** A JSON Schema. */
  inputSchema: object;
  strict?: boolean;
}

export interface ModelRequest {
  system: string;
  /** Shared with later requests, so never changed. */
  messages: ModelMessage[];
  tools: readonly ToolDescription[];
  thinking: ThinkingLevel;
  cancellation: Cancellation;
  /** When the turn's time-out ends, by the gateway's clock. No retry waits past it. */
  deadline: number;
  /** Whether anyone sees the text as it is written. */
  streaming: boolean;
  /** Given all the text of this reply so far. A retry begins again from nothing. */
  onText(this: void, text: string): void;
}

/** `length`: the token limit. `refusal`: the model or a filter declined. `incomplete`: it ended without saying why. */
export type StopReason = "stop" | "toolUse" | "length" | "refusal" | "incomplete";

export interface ModelReply {
  /** A call's `arguments` are parsed JSON, or the model's own text if that is not JSON. */
  content: Part[];
  stopReason: StopReason;
  usage: Usage;
}

export interface ModelClient {
  /** Retries what may pass. Rejects with a `ModelError`, or with the cancellation's reason. */
  ask(request: ModelRequest): Promise<ModelReply>;
  /** The window that the server really gives this model, where it can be asked. It never rejects. */
  realWindow?(): Promise<number | undefined>;
}
