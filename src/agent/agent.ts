import type { Origin } from "../channel/envelope.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Reply, RichReply } from "../replies/reply.ts";
import type { ThinkingLevel } from "../sessions/row.ts";
import type { AnyState, State } from "../state/schemas.ts";
import type { ModelClient } from "./model-client.ts";
import type { ModelMessage } from "./model-messages.ts";
import type { TurnTools } from "./tools.ts";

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
  takesPdfs?: boolean;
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

export type BackgroundKind = "cron" | "hook" | "heartbeat" | "wake" | "subagent" | "ask";

export interface Turn<S extends AnyState = State> {
  /** The text of the history that fits the model's window, ending with the new message. It has no calls or times. */
  messages: Message[];
  /** The same history in the AI SDK's format, with times, files, calls and results, this turn's own so far included. */
  readonly modelMessages: ModelMessage[];
  /** The new message alone, as it was written. */
  text: string;
  system: string;
  /** `compact` asks for a summary of old history, which goes to no chat. */
  kind: "chat" | "compact" | BackgroundKind;
  model: Model;
  thinking: ThinkingLevel;
  tools: TurnTools;
  attachments: TurnAttachment[];
  origin: Origin;
  session: { key: string; id: string };
  /** The same object as `ctx.state`. */
  state: S;
  /** Above 1, the turn has run before and was cut short. `tools` and `step` do not repeat what had finished. */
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
  /** Runs `work` once for this message, and gives its result as JSON. If the turn runs again, it gives the stored one. */
  step<Result>(this: void, name: string, work: () => Result | PromiseLike<Result>): Promise<Result>;
  /** Sends a reply now, to where the answer will go. If the turn runs again, the same reply is not sent twice. */
  reply(this: void, reply: Reply): Promise<void>;
  /** Runs a sub-agent in a session of its own, whose key it returns. The result comes back as a system event. */
  spawn(this: void, task: string, options?: { model?: string }): Promise<string>;
}

export interface Answer extends RichReply {
  /** What this turn adds to the history, calls and results included, in the AI SDK's format. */
  messages?: readonly { role: string; content: unknown }[];
  usage?: Usage;
  /** For a provider that keeps the history itself: its id for this conversation. */
  resumeId?: string;
}

/** What the AI SDK's `generateText` and `agent.generate` return. */
export interface GeneratedAnswer {
  readonly text: string;
  readonly steps: readonly unknown[];
}

/** What the AI SDK's `streamText` and `agent.stream` return. */
export interface StreamedAnswer {
  readonly fullStream: AsyncIterable<{ type: string }>;
}

export type AgentResult = string | Answer | GeneratedAnswer | StreamedAnswer | AsyncIterable<string>;

/** Answers a turn, in Markdown. An empty answer sends nothing. */
export type Agent<S extends AnyState = State> = (turn: Turn<S>) => AgentResult | Promise<AgentResult>;

export const RUN_MODEL_LOOP = Symbol("runModelLoop");
export const SAY = Symbol("say");

/** A turn with the members that hosts do not see. */
export interface GatewayTurn extends Turn {
  [RUN_MODEL_LOOP](client: ModelClient): Promise<Answer>;
  [SAY](phrase: Phrase): Promise<string>;
}

/** The built-in agent: the gateway's own model loop, on `client`. */
export function builtInAgent(client: ModelClient): Agent {
  return (turn) => (turn as GatewayTurn)[RUN_MODEL_LOOP](client);
}

/** The provider no longer knows `turn.resumeId`. The gateway clears it, tells the user and runs the turn without it. */
export class ResumeExpiredError extends Error {
  override readonly name = "ResumeExpiredError";
}
