// The work that a session has in hand, which its transcript does not hold yet.
import { asJobs, inboxLane, isWritten, type Job } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import type { Run } from "../turn/run.ts";
import { type Message, type Reading, shownMessage, textMessage } from "./messages.ts";

export interface OpenTurn {
  state: "running" | "waiting";
  question: Message;
  /** Its calls, their results and the text so far. Empty while another gateway runs it. */
  answer: Message[];
}

export class Activity {
  constructor(
    private readonly services: Needs<"store" | "clock">,
    private readonly running: readonly Run[],
  ) {}

  async counts(key: string): Promise<{ running: number; waiting: number }> {
    const turns = (await this.#jobsIn(key)).filter(isTurn);
    const running = turns.filter((turn) => this.#isRunning(turn)).length;
    return { running, waiting: turns.length - running };
  }

  async openTurns(key: string, reading: Reading): Promise<OpenTurn[]> {
    // A note has been sent already, and only waits to enter the history.
    const shown = (await this.#jobsIn(key)).filter((job) => isTurn(job) || isNote(job));
    return shown.map((turn) => ({
      state: this.#isRunning(turn) ? "running" : "waiting",
      question: this.#questionOf(turn, reading),
      answer: this.#answerSoFar(turn, reading),
    }));
  }

  async #jobsIn(key: string): Promise<readonly QueueItem<Job>[]> {
    return asJobs(await this.services.store.queue(inboxLane(key)));
  }

  #runOf({ id }: QueueItem<Job>): Run | undefined {
    for (const run of this.running) if (run.assignment.item.id === id) return run;
    return undefined;
  }

  /** A turn that a restart cut short waits again, until its bot has connected. */
  #isRunning(turn: QueueItem<Job>): boolean {
    return turn.body.attempts > 0 && (this.services.store.isShared === true || this.#runOf(turn) !== undefined);
  }

  #answerSoFar(turn: QueueItem<Job>, reading: Reading): Message[] {
    const run = this.#runOf(turn);
    if (!run?.agentTurn) return [];
    const now = this.services.clock.now();
    const steps = run.steps.lines.flatMap(
      ({ message }, index) => shownMessage(`${turn.id} ${index}`, now, message, reading) ?? [],
    );
    const text = reading.secrets.redactUnfinished(run.agentTurn.unstoredText());
    return text.trim() ? [...steps, textMessage(`${turn.id} text`, "assistant", now, text)] : steps;
  }

  #questionOf(turn: QueueItem<Job>, { secrets, inRoom }: Reading): Message {
    const { envelope, receivedAt } = turn.body;
    // The time that the transcript will give it, by which the page knows it again.
    const at = this.#runOf(turn)?.steps.question?.timestamp ?? envelope.sentAt ?? receivedAt;
    const role = isNote(turn) ? "assistant" : isWritten(turn.body) ? "user" : "event";
    const question = textMessage(envelope.id, role, at, secrets.redact(envelope.text));
    for (const { name, mimeType } of envelope.attachments ?? [])
      question.parts.push({ type: "file", name, mimeType, unread: "" });
    return { ...question, author: inRoom ? envelope.senderName : undefined };
  }
}

function isTurn({ body }: QueueItem<Job>): boolean {
  return body.timing === "turn";
}

export function isNote({ body }: QueueItem<Job>): boolean {
  return body.edit?.kind === "note";
}
