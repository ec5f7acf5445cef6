import type { BackgroundKind } from "../agent/agent.ts";
import { promptPart } from "../agent/prompt.ts";
import type { Tools } from "../agent/tools.ts";
import type { Envelope, Origin } from "../channel/envelope.ts";
import { checkReply, type Reply } from "../replies/reply.ts";
import type { Row } from "../sessions/row.ts";
import { type AnyState, NO_STATE, type State } from "../state/schemas.ts";
import type { Run } from "./run.ts";

/** One message on its way through the middleware chain. */
export interface Context<S extends AnyState = State> {
  readonly envelope: Envelope;
  readonly origin: Origin;
  readonly kind: "chat" | BackgroundKind;
  readonly session: { readonly key: string; readonly id: string; readonly row: Readonly<Row> };
  /** Set if the message is a command. */
  readonly command?: { readonly name: string; readonly args: string };
  readonly isOwner: boolean;
  /** The language that the sender is spoken to in, as a tag such as `pt` or `zh-Hant`. */
  readonly language: string;
  /** Above 1, this message has been through the chain before and was cut short. */
  readonly attempt: number;
  readonly signal: AbortSignal;
  /** This turn's tokens, and the model that was asked last, as `provider/id`. It is there after `next()`, if one was asked. */
  readonly usage: { readonly inputTokens: number; readonly outputTokens: number; readonly model: string } | undefined;
  /** Change it in place. It is stored with this message's commit, unless the turn fails. */
  readonly state: S;
  /** Set if this turn goes on after a person's answer to an approval. `text` is then Hawser's note to the model. */
  readonly approval?: { readonly tool: string; readonly isApproved: boolean };
  /** What the agent will be asked. Change it before `next()`. */
  text: string;
  /** The agent's answer, once `next()` has resolved. What it holds at the end is delivered. */
  answer: string | undefined;
  /** Sends a reply to where the message was written, when the chain ends. It does not enter the history. */
  reply(this: void, reply: Reply): void;
  /** Keeps the message in the history although `next` is not called, and with it any `answer`. */
  record(this: void): void;
  /** Adds to the system prompt of this turn, and to `/context`. */
  addPromptPart(this: void, name: string, text: string): void;
  /** Adds tools to this turn alone. */
  addTools(this: void, tools: Tools<S>): void;
}

/** Not calling `next` ends the message here. */
export type Middleware<Ctx = Context> = (ctx: Ctx, next: () => Promise<void>) => unknown;

const contexts = new WeakMap<Run, Context>();

/** The host's view of a run. It is the same object for each middleware and the command, so they can keep things on it. */
export function contextOf(run: Run): Context {
  const context = contexts.get(run) ?? new HostContext(run);
  contexts.set(run, context);
  return context;
}

class HostContext implements Context {
  readonly #run: Run;
  readonly envelope: Envelope;
  readonly origin: Origin;
  readonly kind: Context["kind"];
  readonly command: Context["command"];
  readonly approval: Context["approval"];
  readonly isOwner: boolean;
  readonly attempt: number;

  constructor(run: Run) {
    const { envelope, task, command, attempts, decision } = run.job;
    this.#run = run;
    this.envelope = envelope;
    this.origin = envelope.origin;
    this.kind = task?.kind ?? "chat";
    this.command = command;
    this.approval = decision && { tool: decision.call.part.name, isApproved: decision.isApproved };
    this.isOwner = run.caller.isOwner;
    this.attempt = attempts;
  }

  readonly reply = (reply: Reply): void => {
    const { replies } = this.#run;
    replies.sendHome(replies.take(checkReply(reply, "A reply")));
  };
  readonly record = (): void => void (this.#run.isRecorded = true);
  readonly addPromptPart = (name: string, text: string): void =>
    void this.#run.promptParts.push(promptPart(name, text));
  readonly addTools = (tools: Tools): void => void (this.#run.tools = { ...this.#run.tools, ...tools });

  get session(): Context["session"] {
    const { key, id, row } = this.#run.session;
    return { key, id, row };
  }

  get state(): State {
    return this.#run.state?.view ?? NO_STATE;
  }

  get language(): string {
    return this.#run.language.tag;
  }

  get signal(): AbortSignal {
    return this.#run.cancellation.signal;
  }

  get usage(): Context["usage"] {
    const { inputTokens, outputTokens, model } = this.#run.spending;
    return model === undefined ? undefined : { inputTokens, outputTokens, model };
  }

  get text(): string {
    return this.#run.text;
  }

  set text(text: string) {
    if (typeof text !== "string") throw new TypeError("ctx.text must be a string.");
    this.#run.text = text;
  }

  get answer(): string | undefined {
    return this.#run.answer;
  }

  set answer(text: string | undefined) {
    this.#run.answer = text;
  }
}
