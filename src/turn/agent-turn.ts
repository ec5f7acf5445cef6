import type { Model } from "../agent/agent.ts";
import { unfinishedAnswer } from "../agent/think-tags.ts";
import type { Said } from "../language/phrase.ts";
import type { CheckedReply } from "../replies/reply.ts";
import type { History } from "../sessions/history.ts";
import { partsOf, textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";
import type { Progress } from "./progress.ts";
import type { StepLog } from "./step-log.ts";
import type { TurnFiles } from "./turn-files.ts";

export interface Outcome {
  /** The whole answer, without reasoning. */
  text: string;
  /** The files and buttons that go with it. */
  extras: CheckedReply | undefined;
  /** What ends the turn in the history, after its steps. */
  lastMessage: TranscriptMessage;
  /** The gateway's own words, to go under the answer. */
  remarks: Said[];
}

/** The state of a message that has reached the agent. It lasts through retries and fallbacks. */
export class AgentTurn {
  isRunning = true;
  /** The message is too long for every model that was tried. */
  isRefused = false;
  /** This try leaves out earlier turns that failed, in case they are what makes the model fail. */
  leavesOutFailedTurns = false;
  /** The text that the model is writing and that no step holds yet, with any reasoning. */
  streamedText = "";
  /** The last request. `fixedText` is the system prompt and the tools' descriptions. */
  request: { history: History; fixedText: string } | undefined;
  /** What the chat is shown meanwhile. */
  progress: Progress | undefined;
  outcome: Outcome | undefined;

  constructor(
    /** The model being asked. */
    public model: Model,
    readonly system: string,
    /** The system events that go before the message. */
    readonly events: string | undefined,
    /** Others will read the answer, so it gets no history, events or resume id. */
    readonly isIsolated: boolean,
    readonly files: TurnFiles,
    private readonly steps: StepLog,
    private readonly store: Store,
  ) {}

  unstoredText(): string {
    return unfinishedAnswer(this.streamedText, this.model, this.store);
  }

  /** Whether the answer, or a call before it, came with reasoning. */
  hasThought(): boolean {
    const thinks = (message: TranscriptMessage): boolean => partsOf(message).some(({ type }) => type === "thinking");
    return thinks(this.outcome!.lastMessage) || this.steps.lines.some(({ message }) => thinks(message));
  }

  /** What the assistant said before its calls, and then `last`. */
  textEndingWith(last: string): string {
    const earlier = this.steps.lines.flatMap(({ message }) => (message.role === "assistant" ? textOf(message) : []));
    return [...earlier, last].filter((text) => text.trim()).join("\n\n");
  }
}
