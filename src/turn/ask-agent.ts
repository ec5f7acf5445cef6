// One try at the turn, on one model: it builds the `Turn`, calls the agent and reads what comes back.
import { type Answer, type Message, type Model, RUN_MODEL_LOOP, type Turn } from "../agent/agent.ts";
import type { ModelClient, StopReason } from "../agent/model-client.ts";
import type { ModelMessage } from "../agent/model-messages.ts";
import { type ReadResult, readResult } from "../agent/read-result.ts";
import { noteTagsOf } from "../agent/think-tags.ts";
import { NO_TOOLS } from "../agent/tools.ts";
import { inNewTurn, modelView, textView } from "../agent/views.ts";
import type { AskingNeeds } from "../approvals/ask.ts";
import type { Phrase, Said } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import { cliSessionId } from "../sessions/expiry.ts";
import type { History } from "../sessions/history.ts";
import { textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import { type AgentCall, spawner, withAgent } from "./agent-call.ts";
import type { AgentTurn, Outcome } from "./agent-turn.ts";
import type { CompactionNeeds } from "./compaction.ts";
import { EarlyReplies } from "./early-replies.ts";
import { fitWindow } from "./fit-window.ts";
import { keepHostMessages } from "./host-messages.ts";
import { HostTools } from "./host-tools.ts";
import { HostTurn, type TurnSource } from "./host-turn.ts";
import { words } from "./messages/index.ts";
import { runModelLoop } from "./model-loop.ts";
import { runStep } from "./run-step.ts";
import type { Run } from "./run.ts";
import { ToolRunner } from "./tool-runner.ts";

export type AskNeeds = CompactionNeeds & AskingNeeds & Needs<"secrets">;

const REMARKS: Record<StopReason, Phrase | undefined> = {
  stop: undefined,
  toolUse: words("stoppedAfterTools"),
  length: words("cutOff"),
  refusal: words("declined"),
  incomplete: words("endedEarly"),
};

export async function askAgent(run: Run, services: AskNeeds, agentTurn: AgentTurn): Promise<Outcome> {
  const { model } = agentTurn;
  const asking = services.models.checkWindow(model);
  if (asking) await run.cancellation.race(asking);
  // Before the time-out begins, since a compaction has time-outs of its own.
  const history = await fitWindow(run, services, agentTurn);
  return withAgent(run, services, model, (call) => new Try(run, services, agentTurn, call, history).outcome());
}

class Try implements TurnSource {
  readonly #tools: ToolRunner;
  #hostTools: HostTools | undefined;
  #replies: EarlyReplies | undefined;
  #builtTurn: Turn | undefined;
  #text: ReturnType<typeof textView> | undefined;
  #modelMessages: ModelMessage[] | undefined;
  /** Set if the gateway's own model loop ran. */
  #lastMessage: TranscriptMessage | undefined;

  constructor(
    private readonly run: Run,
    private readonly services: AskNeeds,
    private readonly agentTurn: AgentTurn,
    private readonly call: AgentCall,
    private history: History,
  ) {
    this.#tools = new ToolRunner(
      run,
      services,
      agentTurn,
      call.cancellation,
      () => (this.#builtTurn ??= new HostTurn(run, agentTurn, this)),
    );
  }

  async outcome(): Promise<Outcome> {
    const { run, agentTurn, call } = this;
    const { model } = agentTurn;
    agentTurn.streamedText = "";
    const { decision } = run.job;
    const approved = decision?.isApproved && run.steps.calls.length === 0 ? decision.call : undefined;
    if (approved || run.steps.calls.some(({ result }) => !result)) {
      await (approved ? this.#tools.runApproved(approved) : this.#tools.settleCutOffCalls());
      this.history = await fitWindow(run, this.services, agentTurn);
      this.#text = this.#modelMessages = undefined;
    }

    const turn = (this.#builtTurn = new HostTurn(run, agentTurn, this));
    const result = await readResult(await call.agent(turn), {
      model,
      cancellation: call.cancellation,
      onUsage: turn.reportUsage,
      onText: (text) => (agentTurn.streamedText = text),
      onEvent: (event) => this.#forHost().follow(event),
    });
    if (this.#replies) await this.#replies.stored;
    call.cancellation.throwIfCancelled();
    // After a call, a host's streamed text is several texts joined, already without their reasoning.
    const isAsWritten = this.#lastMessage || run.steps.calls.length === 0;
    const learned = isAsWritten && noteTagsOf(agentTurn.streamedText, model, this.services.store);
    if (learned) run.draft.changes.records.push(learned);
    const lastMessage = this.#lastMessage ?? (await this.#keepHostMessages(result));
    if (result.resumeId && result.resumeId !== turn.resumeId && !agentTurn.isIsolated)
      bindProvider(run, model, result.resumeId);
    // A host that gives text after a call has ended its turn as it meant to.
    const isMeant = result.stopReason === "toolUse" && !this.#lastMessage && result.text.trim();
    const remark = isMeant ? undefined : REMARKS[lastMessage.stopReason as StopReason];
    const sawModelMessages = this.#modelMessages !== undefined || this.#lastMessage !== undefined;
    run.session.isHistoryUnread = !sawModelMessages && !this.#text;
    const remarks: Said[] = [];
    for (const line of agentTurn.files.unread(sawModelMessages ? model : undefined))
      remarks.push(await run.language.say(line));
    if (remark) remarks.unshift(await run.language.say(remark));
    return { text: result.text, extras: result.extras, lastMessage, remarks };
  }

  get messages(): Message[] {
    return this.#textView().messages;
  }

  get modelMessages(): ModelMessage[] {
    if (this.#modelMessages) return this.#modelMessages;
    const messages = this.#view(this.history);
    const earlierCalls = this.run.steps.calls.slice(0, this.#tools.start.calls);
    const areWhole = earlierCalls.every(({ wholeFor }) => wholeFor === this.agentTurn.model.ref);
    return (this.#modelMessages = areWhole ? messages : inNewTurn(messages));
  }

  get signal(): AbortSignal {
    return this.call.cancellation.signal;
  }

  get resumeId(): string | undefined {
    const { isIsolated, model } = this.agentTurn;
    return isIsolated ? undefined : cliSessionId(this.run.session.row, model.provider);
  }

  get knownMessages(): number {
    return this.resumeId ? this.#textView().knownTo : 0;
  }

  get tools(): Turn["tools"] {
    return this.run.tools === NO_TOOLS ? NO_TOOLS : this.#forHost().wrapped();
  }

  step<Result>(name: string, work: () => Result | PromiseLike<Result>): Promise<Result> {
    return runStep(this.run, this.call.cancellation, name, work);
  }

  reply(reply: unknown): Promise<void> {
    return (this.#replies ??= new EarlyReplies(this.run, this.call.cancellation)).send(reply);
  }

  spawn(task: string, options?: { model?: string }): Promise<string> {
    return spawner(this.run, this.services)(task, options);
  }

  async [RUN_MODEL_LOOP](client: ModelClient): Promise<Answer> {
    const { run, services, agentTurn, call } = this;
    const tools = this.#tools;
    tools.earlier.areSeen = true;
    let isFirst = true;
    const nextMessages = async (): Promise<ModelMessage[]> => {
      const history = isFirst ? this.history : await fitWindow(run, services, agentTurn);
      isFirst = false;
      return this.#view(history);
    };
    this.#lastMessage = await runModelLoop({
      run,
      agentTurn,
      turn: this.#builtTurn!,
      client,
      call,
      tools,
      nextMessages,
    });
    return { text: agentTurn.textEndingWith(textOf(this.#lastMessage)) };
  }

  #forHost(): HostTools {
    return (this.#hostTools ??= new HostTools(this.run, this.agentTurn, this.#tools));
  }

  #keepHostMessages(result: ReadResult): Promise<TranscriptMessage> {
    const record = { start: this.#tools.start, repeatedIds: this.#hostTools?.repeatedIds };
    return keepHostMessages(this.run, this.agentTurn, record, result, this.#modelMessages);
  }

  #textView(): ReturnType<typeof textView> {
    return (this.#text ??= textView(this.history, this.agentTurn.model.provider));
  }

  #view(history: History): ModelMessage[] {
    const { model, files } = this.agentTurn;
    return modelView(history, { model, timezone: this.services.config.session.timezone, files: files.bytes });
  }
}

export function bindProvider({ session }: Run, { provider }: Model, resumeId: string | undefined): void {
  const { [provider]: _replaced, ...others } = session.row.cliSessionIds ?? {};
  session.update({ cliSessionIds: resumeId ? { ...others, [provider]: resumeId } : others, cliSessionBindings: null });
}
