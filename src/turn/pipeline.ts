// The way of one message, from the inbox to the commit that holds its answer.
//
// Before: an adapter hands the message to `inbox/intake.ts`, which stores it, and `inbox/scheduler.ts` starts it here.
// After: `delivery/outbox.ts` sends the replies that the commit holds.
import { addSourcedTools } from "../agent/tool-source.ts";
import type { Tools } from "../agent/tools.ts";
import { askForApprovals } from "../approvals/ask.ts";
import { settleApproval } from "../approvals/decide.ts";
import { Listeners } from "../base/listeners.ts";
import type { Registry } from "../commands/registry.ts";
import { gatherContext } from "../context/gather.ts";
import { transcribeVoice } from "../context/voice.ts";
import { Attempts } from "../inbox/attempts.ts";
import { Backlogs } from "../inbox/backlogs.ts";
import type { Assignment } from "../inbox/scheduler.ts";
import { Slots } from "../inbox/slots.ts";
import type { Services } from "../services.ts";
import type { Rollover } from "../sessions/rollover.ts";
import { keepState, provideState, queueReruns } from "../state/keep-state.ts";
import type { StateSchemas } from "../state/schemas.ts";
import { answer } from "./answer.ts";
import { commitAtEnd, type JobReport } from "./commit.ts";
import type { Middleware } from "./context.ts";
import { hostMiddleware } from "./host-middleware.ts";
import { openSession } from "./open-session.ts";
import { checkAccess, countAttempt, joinMessages, pauseAfterSetbacks, waitForSlot } from "./preparation.ts";
import { recoverSteps } from "./recovery.ts";
import { runCommand } from "./run-command.ts";
import { type Handler, Run } from "./run.ts";
import { editSession } from "./session-edits.ts";

export class Pipeline {
  readonly slots: Slots;
  readonly attempts: Attempts;
  readonly backlogs: Backlogs;
  readonly rollovers: Listeners<Rollover>;
  readonly observers = new Set<(report: JobReport) => void>();
  readonly middleware: Middleware[] = [];
  /**
   * The jobs in hand on this gateway. The page shows their answers as they are written.
   * It is a list because the old tables of a busy Set keep their runs alive until a full collection.
   */
  readonly running: Run[] = [];
  readonly #chain: readonly Handler<keyof Services>[];

  constructor(
    private readonly services: Services,
    registry: Registry,
    private readonly tools: Tools,
    state: StateSchemas | undefined,
  ) {
    this.slots = new Slots(services.config.agents.defaults.maxConcurrent);
    this.attempts = new Attempts(services, this.slots);
    this.backlogs = new Backlogs(services);
    this.rollovers = new Listeners(services.log, "A rollover listener");

    // Each handler is middleware: it may act before and after the rest, or end the message.
    this.#chain = [
      // A job stays in the inbox until a commit removes it, so one that could not be stored comes here again.
      pauseAfterSetbacks(),
      // Turns share a number of slots, so that one sender cannot starve the others.
      waitForSlot(this.slots),
      // The parts of an album, or of one thought, become one message.
      joinMessages,
      // The sender may have been linked, unlinked or revoked while the message waited.
      checkAccess,
      // Turns that changed one person's state at once take turns.
      ...(state?.person ? [queueReruns()] : []),
      // The session resolver: it finds or creates the session, and resets it if it has expired.
      openSession(registry, this.middleware),
      // The attempt is stored, so that a message which crashes the process is given up in the end.
      countAttempt(this.attempts),
      // When the rest has ended, one commit stores the history, the replies and the end of the job, or the failure.
      commitAtEnd(this.backlogs, this.observers, [keepState, (run) => askForApprovals(run, services)]),
      // Events, notes and the operator's resets need neither middleware nor agent.
      editSession,
      // A turn that ran before goes on from its stored tool calls and steps. One that keeps crashing is given up.
      recoverSteps(this.middleware),
      // Names, a thread's earlier messages and the room's prompt are added.
      gatherContext,
      // A voice note becomes the message's text.
      ...transcribeVoice(services),
      // A job that carries the answer to an approval goes on only if that has not been withdrawn.
      settleApproval,
      // `ctx.state`, which is checked when the rest has ended.
      ...(state ? [provideState(state)] : []),
      // The tools of the MCP servers that the caller may use.
      addSourcedTools,
      // What `gateway.use` added.
      hostMiddleware(this.middleware),
      // A command is answered here. /stop, /new and /reset first interrupt the turns before them.
      runCommand(registry),
      // Anything else goes to the agent, and if its model fails, to the fallbacks.
      answer(),
    ];
  }

  run(assignment: Assignment): Promise<void> {
    const run = new Run(this.services, assignment, this.tools, this);
    let position = 0;
    // Each handler calls it at most once.
    const next = (): Promise<void> => this.#chain[position++]!(run, next, this.services);
    this.running.push(run);
    return next().finally(() => this.running.splice(this.running.indexOf(run), 1));
  }
}
