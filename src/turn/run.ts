import type { PromptPart } from "../agent/prompt.ts";
import type { Tools } from "../agent/tools.ts";
import { Cancellation } from "../base/cancellation.ts";
import type { Listeners } from "../base/listeners.ts";
import type { Backlogs } from "../inbox/backlogs.ts";
import { type Caller, callerOf } from "../inbox/caller.ts";
import { INBOX_PREFIX, type Job } from "../inbox/job.ts";
import type { Assignment } from "../inbox/scheduler.ts";
import type { Language } from "../language/language.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Needs, Services } from "../services.ts";
import type { Rollover } from "../sessions/rollover.ts";
import type { RunState } from "../state/run-state.ts";
import type { AgentTurn } from "./agent-turn.ts";
import { Draft } from "./draft.ts";
import { Replies } from "./replies.ts";
import type { Session } from "./session.ts";
import { Spending } from "./spending.ts";
import { StepLog } from "./step-log.ts";
import { TimeLimit } from "./time-limit.ts";

/** One link of the chain in `pipeline.ts`. It names the services that it needs. */
export type Handler<Name extends keyof Services = never> = (
  run: Run,
  next: () => Promise<void>,
  services: Needs<Name>,
) => Promise<void>;

/** One attempt at one job: what the handlers pass along. Hosts get a `Context` instead. */
export class Run {
  readonly caller: Caller;
  /** All that the job changes, for one commit. */
  readonly draft: Draft;
  readonly replies: Replies;
  /** What the agent has done for this job, in this attempt and earlier ones. */
  readonly steps: StepLog;
  readonly spending = new Spending();
  /** Cancelled when the assignment is, or by the time limit. */
  readonly cancellation: Cancellation;
  readonly timeLimit: TimeLimit;

  /** What the agent will be asked, with which tools and which parts of the host's in its prompt. */
  text: string;
  readonly promptParts: PromptPart[] = [];
  answer: string | undefined;
  /** The message enters the history even if the agent is not asked. */
  isRecorded = false;
  /** Set if the gateway has schemas for the host's state. */
  state: RunState | undefined;
  /** How many earlier runs of this job ended in a conflict, as far as this gateway knows. */
  setbacks = 0;
  /** Set once the message has reached the agent. */
  agentTurn: AgentTurn | undefined;
  /** What an interrupting command cut short, in words, until a reply has said so. */
  interrupted: Phrase | undefined;

  constructor(
    private readonly services: Needs<"store" | "channels" | "directory" | "clock" | "config" | "languages">,
    readonly assignment: Assignment,
    public tools: Tools,
    { rollovers, backlogs }: { rollovers: Listeners<Rollover>; backlogs: Backlogs },
  ) {
    const { lane, item, cancellation } = assignment;
    this.caller = callerOf(services, item.body, lane.name.slice(INBOX_PREFIX.length));
    this.draft = new Draft(services.store, lane, item, rollovers);
    this.replies = new Replies(services, this.draft, backlogs);
    this.steps = new StepLog(assignment, item.id);
    this.cancellation = new Cancellation(cancellation);
    this.timeLimit = new TimeLimit(services, item.body.timing, this.cancellation);
    this.text = item.body.envelope.text;
  }

  get job(): Job {
    return this.draft.job;
  }

  /** The language of whoever wrote, or of whoever background work reports to. */
  get language(): Language {
    const { languages } = this.services;
    return this.job.task ? languages.at(this.replies.homeRoute?.to) : languages.ofSender(this.job.envelope);
  }

  /** There from the session resolver on. */
  get session(): Session {
    return this.draft.session!;
  }
}
