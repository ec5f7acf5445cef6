import { UNKNOWN_OUTCOME } from "../agent/views.ts";
import { HawserError } from "../base/errors.ts";
import { type Json, type Part, textPart, type ToolCallPart } from "../base/parts.ts";
import type { Directory } from "../identity/directory.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Assignment } from "../inbox/scheduler.ts";
import { type Line, lineOf } from "../sessions/history.ts";
import { partsOf, said, textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import type { StateChange } from "../state/run-state.ts";
import { type QueueItem, STEPS_PREFIX, type Store } from "../store/port.ts";

export interface ToolResult {
  message: TranscriptMessage;
  /** Its text is the JSON of what the tool returned. */
  isJson?: boolean;
  /** The call was cut off, and this only says so. */
  isUnknown?: boolean;
  /** The call has not run, and waits for this approval. `input` is as in `HeldCall`. */
  approval?: { id: string; input?: unknown };
}

/** How the calls of a stored message were made. */
export interface CallSource {
  /** A host's loop made it, so its input has been through the tool's schema already. */
  isParsed?: boolean;
  /** A host's stream showed the text, reasoning and signatures that this model, as `provider/id`, wrote with it. */
  wholeFor?: string;
  /** It is a further part of the last assistant's message. A stream shows calls that were made together one by one. */
  joinsLast?: boolean;
}

export interface Call extends CallSource {
  part: ToolCallPart;
  result?: ToolResult;
  /** Set while its tool runs in this process, which may be after the time-out. It never rejects. */
  running?: Promise<unknown>;
}

/** The session and the accounts whose history a turn began on. */
interface Readers {
  key: string;
  accounts: string[];
}

interface Beginning {
  question: TranscriptMessage;
  readers: Readers;
}

type Step =
  | Beginning
  | { spare: Beginning }
  | ({ said: TranscriptMessage } & CallSource)
  | { call: number; result: ToolResult }
  | { name: string; value?: Json }
  | { stateChange: StateChange }
  | { stoppedText: string };

const NO_CHANGES: readonly StateChange[] = [];

/**
 * What an agent has done for one job. Steps are stored as they happen, in a lane named after the job, so they follow it
 * to any session or gateway. The commit that ends the job moves them into the transcript.
 */
export class StepLog {
  /** Set once the message has reached the agent, in any attempt. */
  question: TranscriptMessage | undefined;
  /** The assistant's messages and the tools' results. */
  lines: Line[] = [];
  readonly calls: Call[] = [];
  /** What the tools and steps did to the host's state. */
  stateChanges: readonly StateChange[] = NO_CHANGES;
  stoppedText = "";
  #readers: Readers | undefined;
  #spare: Beginning | undefined;
  #named: Map<string, Promise<unknown>> | undefined;
  #unsaved: QueueItem<Step>[] = [];
  readonly #ids = new Set<string>();
  #unsentReplies: QueueItem[] = [];
  #saving: Promise<unknown> | undefined;
  #isLoaded = false;
  #isClosed = false;

  constructor(
    private readonly assignment: Assignment,
    private readonly jobId: string,
  ) {}

  async load(store: Store): Promise<void> {
    if (this.#isLoaded) return;
    const items = (await store.queue(this.#lane)) as readonly QueueItem<Step>[];
    this.#isLoaded = true;
    for (const { id, body } of items) {
      this.#ids.add(id);
      this.#apply(body);
    }
  }

  /** It is stored with the first step, so a turn that takes none costs no commit. */
  begin(question: TranscriptMessage, directory: Directory, caller: Caller): void {
    this.#add(beginningOf(question, directory, caller), "question");
  }

  /** Stores the question for `useSpare`. Unlike a stored beginning, it does not bind a later attempt. */
  saveSpare(question: TranscriptMessage, directory: Directory, caller: Caller): Promise<void> {
    this.#add({ spare: beginningOf(question, directory, caller) }, "spare");
    return this.save();
  }

  /** For a job that is given up: the question as it last reached the agent. */
  useSpare(): void {
    if (!this.question && this.#spare) this.#apply(this.#spare);
  }

  /** False after an unlink or a revocation: the steps may hold words from a history that the sender has left. */
  mayBeReadBy(directory: Directory, caller: Caller): boolean {
    if (!this.#readers) return true;
    const { key, accounts } = this.#readers;
    const now = accountsOf(directory, caller);
    if (accounts.includes(OWNERS_RIGHTS) && !now.includes(OWNERS_RIGHTS)) return false;
    return key === caller.key || accounts.every((account) => now.includes(account));
  }

  /** Keeps it all out of the history. */
  forget(): void {
    this.question = undefined;
  }

  /** Returns the calls in it. */
  addAssistant(message: TranscriptMessage, source?: CallSource): Call[] {
    const known = this.calls.length;
    this.#add({ said: message, ...source });
    return this.calls.slice(known);
  }

  /** A call keeps its first result, unless that only says that the outcome is unknown. */
  addResult(call: Call, result: ToolResult): void {
    if (!call.result || call.result.isUnknown) this.#add({ call: this.calls.indexOf(call), result });
  }

  addStateChanges(changes: readonly StateChange[]): void {
    for (const stateChange of changes) this.#add({ stateChange });
  }

  /** Begins with the calls and results of an earlier answer to the same question. */
  takeOver(messages: readonly TranscriptMessage[]): void {
    for (const message of messages) {
      if (message.role === "assistant") this.addAssistant(message);
      const call = this.calls.find(({ part, result }) => !result && part.id === message.toolCallId);
      const text = textOf(message);
      if (call) this.addResult(call, { message, isUnknown: text === UNKNOWN_OUTCOME, isJson: isJsonText(text) });
    }
  }

  markOpenCallsUnknown(): void {
    for (const call of this.calls)
      if (!call.result)
        this.addResult(call, { message: resultMessage(call.part, [textPart(UNKNOWN_OUTCOME)], true), isUnknown: true });
  }

  /** The stored result of the step `name`. If there is none, `work` makes it. */
  once(name: string, work: () => Promise<Json | undefined>, beforeSaving?: () => unknown): Promise<unknown> {
    const named = (this.#named ??= new Map());
    if (named.has(name)) return named.get(name)!;
    const run = async (): Promise<unknown> => {
      const value = await work();
      this.#add({ name, value });
      beforeSaving?.();
      await this.save();
      return value;
    };
    const result = run();
    named.set(name, result);
    result.catch(() => named.get(name) === result && named.delete(name));
    return result;
  }

  /** Like `once`, for a reply. The step and the reply are in one commit, so a crash neither loses nor repeats it. */
  replyOnce(name: string, prepare: () => Promise<QueueItem | undefined>): Promise<unknown> {
    let reply: QueueItem | undefined;
    const work = async (): Promise<undefined> => void (reply = await prepare());
    return this.once(name, work, () => reply && this.#unsentReplies.push(reply));
  }

  /** Resolves once all that was added is on disk. It rejects if the job has ended or passed to another gateway. */
  async save(): Promise<void> {
    const { lane, cancellation } = this.assignment;
    if (this.#unsaved.length > 0 && !this.#isClosed)
      this.#saving = lane.commit({ enqueue: [...this.#unsaved.splice(0), ...this.#unsentReplies.splice(0)] });
    if (!this.#isClosed && ((await this.#saving) ?? "committed") === "committed") return;
    const error = new HawserError("closed", "This turn has ended, so it can take no more steps.");
    // Or a host's loop would take this for the tool's own error, and ask its model again.
    if (!this.#isClosed) cancellation.cancel(error);
    throw error;
  }

  async saveStopped(stoppedText: string): Promise<void> {
    this.#add({ stoppedText }, "stopped");
    await this.save().catch(() => {});
  }

  /** Nothing is stored after this, so that an agent which ignores its signal leaves nothing behind. */
  close(): Promise<unknown> | undefined {
    this.#isClosed = true;
    return this.#saving?.catch(() => {});
  }

  storedItems(): { lane: string; id: string }[] {
    if (!this.#saving && !this.#isLoaded) return [];
    return Array.from(this.#ids, (id) => ({ lane: this.#lane, id }));
  }

  /** The question, the calls with their results and the text so far. Nothing if the agent was never reached. */
  asUnfinishedTurn(stopReason: "error" | "aborted", textSoFar: string): TranscriptMessage[] {
    if (!this.question) return [];
    this.markOpenCallsUnknown();
    return [this.question, ...this.lines.map(({ message }) => message), said("assistant", textSoFar, { stopReason })];
  }

  get #lane(): string {
    return STEPS_PREFIX + this.jobId;
  }

  #add(step: Step, id = String(this.#ids.size)): void {
    this.#ids.add(id);
    this.#unsaved.push({ lane: this.#lane, id, body: step });
    this.#apply(step);
  }

  #apply(step: Step): void {
    if ("question" in step) {
      this.question = step.question;
      this.#readers = step.readers;
    } else if ("spare" in step) {
      this.#spare = step.spare;
    } else if ("said" in step) {
      this.#applySaid(step.said, step);
    } else if ("result" in step) {
      const call = this.calls[step.call]!;
      const replaced = call.result ? this.lines.findIndex(({ message }) => message === call.result!.message) : -1;
      this.lines[replaced < 0 ? this.lines.length : replaced] = lineOf(step.result.message);
      call.result = step.result;
    } else if ("name" in step) {
      (this.#named ??= new Map()).set(step.name, Promise.resolve(step.value));
    } else if ("stateChange" in step) {
      this.stateChanges = [...this.stateChanges, step.stateChange];
    } else {
      this.stoppedText = step.stoppedText;
    }
  }

  #applySaid(message: TranscriptMessage, { isParsed, wholeFor, joinsLast }: CallSource): void {
    const parts = partsOf(message);
    for (const part of parts) if (part.type === "toolCall") this.calls.push({ part, isParsed, wholeFor });
    if (!joinsLast) return void this.lines.push(lineOf(message));
    const last = this.lines.findLastIndex((line) => line.message.role === "assistant");
    this.lines[last] = lineOf({ ...message, content: [...partsOf(this.lines[last]!.message), ...parts] });
  }
}

/** A transcript does not say whether a result was text or a value. An object or a list is taken for a value. */
function isJsonText(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

const OWNERS_RIGHTS = "owner";

function beginningOf(question: TranscriptMessage, directory: Directory, caller: Caller): Beginning {
  return { question, readers: { key: caller.key, accounts: accountsOf(directory, caller) } };
}

function accountsOf({ people }: Directory, { account, inRoom, isPrivateToOwner }: Caller): string[] {
  const accounts = inRoom ? [] : (people.of(account)?.accounts ?? []);
  return isPrivateToOwner ? [...accounts, OWNERS_RIGHTS] : accounts;
}

export function resultMessage(
  { id, name }: Pick<ToolCallPart, "id" | "name">,
  content: Part[],
  isError: boolean,
): TranscriptMessage {
  return { role: "toolResult", toolCallId: id, toolName: name, content, isError };
}
