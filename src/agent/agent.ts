import type { ToolSet } from "ai";
import type { Origin } from "../channel/envelope.ts";
import type { ThinkingLevel } from "../sessions/row.ts";

export interface Message {
  role: "user" | "assistant";
  content: string;
}

export interface Model {
  /** `provider/id`. */
  ref: string;
  provider: string;
  id: string;
  alias?: string;
  /** In tokens. */
  contextWindow: number;
  maxTokens?: number;
  takesImages: boolean;
}

/** Of one call to a model. */
export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
}

/** A file that came with the message. */
export interface TurnAttachment {
  name: string;
  mimeType: string;
  /** Fetches it from the platform. Rejects, saying why, if it is too large or cannot be had. */
  read(): Promise<Uint8Array>;
}

export type BackgroundKind = "cron" | "hook" | "heartbeat" | "wake" | "subagent";

export interface Turn {
  /** The history that fits the model's window, ending with the new message. */
  messages: Message[];
  /** The new message alone, as it was written. */
  text: string;
  system: string;
  /** `compact` asks for a summary of old history, which goes to no chat. */
  kind: "chat" | "compact" | BackgroundKind;
  model: Model;
  thinking: ThinkingLevel;
  tools: ToolSet;
  attachments: TurnAttachment[];
  origin: Origin;
  session: { key: string; id: string };
  /** Above 1, the turn has run before and was cut short: mind side effects. */
  attempt: number;
  /** Whether anyone will see the answer as it is written. */
  streaming: boolean;
  /** What the provider last returned as `resumeId` in this session. */
  resumeId?: string;
  /** How many of the leading `messages` the provider already has under `resumeId`. */
  knownMessages: number;
  /** Aborts on `/stop`, `/new`, `/reset`, a time-out or shutdown. */
  readonly signal: AbortSignal;
  /** Call it once for each call to a model. */
  reportUsage(this: void, usage: Usage): void;
  /** Runs a sub-agent in a session of its own, whose key it returns. The result comes back as a system event. */
  spawn(this: void, task: string, options?: { model?: string }): Promise<string>;
}

export interface Answer {
  text: string;
  usage?: Usage;
  /** For a provider that keeps the history itself: its id for this conversation. */
  resumeId?: string;
}

export type AgentResult = string | Answer | AsyncIterable<string>;

/** Answers a turn, in Markdown. An empty answer sends nothing. */
export type Agent = (turn: Turn) => AgentResult | Promise<AgentResult>;

/** The provider no longer knows `turn.resumeId`. The gateway clears it, tells the user and runs the turn without it. */
export class ResumeExpiredError extends Error {
  override readonly name = "ResumeExpiredError";
}
