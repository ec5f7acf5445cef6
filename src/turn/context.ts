import type { ToolSet } from "ai";
import type { BackgroundKind } from "../agent/agent.ts";
import type { Envelope, Origin } from "../channel/envelope.ts";
import type { Row } from "../sessions/row.ts";

/** One message on its way through the middleware chain. */
export interface Context {
  readonly envelope: Envelope;
  readonly origin: Origin;
  readonly kind: "chat" | BackgroundKind;
  readonly session: { readonly key: string; readonly id: string; readonly row: Readonly<Row> };
  /** Set if the message is a command. */
  readonly command?: { readonly name: string; readonly args: string };
  readonly isOwner: boolean;
  /** Above 1, this message has been through the chain before and was cut short. */
  readonly attempt: number;
  readonly signal: AbortSignal;
  /** What the agent will be asked. Change it before `next()`. */
  text: string;
  /** The agent's answer, once `next()` has resolved. What it holds at the end is recorded and delivered. */
  answer: string | undefined;
  /** Sends Markdown to where the message was written, when the chain ends. It does not enter the history. */
  reply(text: string): void;
  /** Adds to the system prompt of this turn, and to `/context`. */
  addPromptPart(name: string, text: string): void;
  addTools(tools: ToolSet): void;
}

/** Not calling `next` ends the message here. */
export type Middleware<Ctx = Context> = (ctx: Ctx, next: () => Promise<void>) => unknown;
