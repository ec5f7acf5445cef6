import { Cancellation } from "../base/cancellation.ts";
import { SECOND } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import { MAX_ATTEMPTS } from "../base/limits.ts";
import type { Registry } from "../commands/registry.ts";
import type { Lane } from "../store/lanes.ts";
import type { QueueItem } from "../store/port.ts";
import { doChore } from "./session-edits.ts";
import { concludeFailure, concludeTurn } from "./conclude.ts";
import { Exchange } from "./exchange.ts";
import { isFromChat, type Job, laneOf } from "../inbox/job.ts";
import { resolveSession } from "./resolve-session.ts";
import type { Services } from "../services.ts";
import { gatherAlbum } from "../inbox/albums.ts";
import { Attempts } from "../inbox/attempts.ts";
import { Chain } from "./chain.ts";
import { cancelJobs, describeCancelled } from "./interruption.ts";
import { Slots } from "../inbox/slots.ts";

/** One job's time in the pipeline. */
export interface Run {
  lane: Lane;
  item: QueueItem<Job>;
  cancellation: Cancellation;
  startedAt: number;
  /** The turns that this job interrupts. */
  cancels: QueueItem<Job>[];
  /** The turn that is running beside it. */
  overtakes: Run | undefined;
  /** It is a turn, and has reached the part that may be slow. */
  canBeOvertaken: boolean;
  exchange: Exchange | undefined;
  /** Other jobs were in the lane when it was last read. */
  hasCompany: boolean;
}

export interface JobReport {
  kind: string;
  outcome: "done" | "failed" | "cancelled";
  /** Since it was received. */
  ms: number;
}

/**
 * Takes one job from the inbox to its commit: session resolver, the host's middleware, then a command or the agent.
 * A job whose commit is refused stays in the inbox, and so runs again.
 */
export class Pipeline {
  readonly slots: Slots;
  readonly observers = new Set<(report: JobReport) => void>();
  readonly attempts: Attempts;
  readonly chain: Chain;

  constructor(
    private readonly services: Services,
    registry: Registry,
  ) {
    this.slots = new Slots(services.config.agents.defaults.maxConcurrent);
    this.attempts = new Attempts(services, this.slots);
    this.chain = new Chain(registry);
  }

  async run(run: Run): Promise<void> {
    const exchange = new Exchange(this.services, run.lane, run.item, run.cancellation, run.overtakes?.startedAt);
    run.exchange = exchange;
    if (exchange.job.timing !== "turn") return this.#process(exchange, run);

    const sender = exchange.job.task ? exchange.kind : exchange.account;
    const granted = this.slots.acquire(sender);
    try {
      if (granted) {
        allowOvertaking(run, true);
        await run.cancellation.race(granted).catch(() => {});
        allowOvertaking(run, false);
      }
      if (exchange.envelope.albumId && !exchange.command) await gatherAlbum(exchange);
      if (!run.cancellation.reason) await this.#process(exchange, run);
    } finally {
      if (granted) void granted.then(() => this.slots.release(sender));
      else this.slots.release(sender);
    }
  }

  async #process(exchange: Exchange, run: Run): Promise<void> {
    // The inbox moves it to its new lane.
    if (this.#hasMoved(exchange)) return;
    if (this.#hasLostAccess(exchange)) {
      exchange.sendHome({ text: "You are no longer admitted, so I did not answer that.", literal: true });
      await exchange.finish();
      return;
    }

    await resolveSession(exchange);
    // Or the turn, which commits later, would set the idle clock back.
    run.overtakes?.exchange?.session?.update({ lastInteractionAt: exchange.session.row.lastInteractionAt });
    if (!(await this.attempts.begin(exchange))) return;
    if (exchange.job.timing === "turn") allowOvertaking(run, true);

    exchange.interrupted = describeCancelled(run.cancels);
    let outcome: JobReport["outcome"] = "done";
    try {
      await this.#handle(exchange);
    } catch (error) {
      outcome = "failed";
      if (!run.cancellation.reason) await this.#fail(exchange, error);
    }
    if (run.cancellation.reason) outcome = "cancelled";
    else await this.#finish(exchange, run);

    const kind = exchange.job.chore?.kind ?? (exchange.command ? "command" : exchange.kind);
    for (const observe of this.observers)
      observe({ kind, outcome, ms: this.services.clock.now() - exchange.job.receivedAt });
  }

  async #handle(exchange: Exchange): Promise<void> {
    const { job, cancellation } = exchange;
    if (job.chore) return doChore(exchange, job.chore);
    if (job.attempts > MAX_ATTEMPTS) {
      throw new HawserError(
        "model-failed",
        `It was cut short ${MAX_ATTEMPTS} times, so I have given it up. Please send it again.`,
      );
    }
    const chain = this.chain.run(exchange);
    if (job.timing === "turn") {
      await cancellation.race(chain).finally(() => exchange.progress?.stop());
    } else {
      // Nothing can interrupt a quick command, so one that hangs would block its session.
      const deadline = new Cancellation(cancellation);
      const late = (): void => deadline.cancel(new HawserError("model-failed", "It did not finish within a minute."));
      await deadline.race(chain).finally(this.services.clock.after(60 * SECOND, late));
    }
    if (exchange.answer !== undefined) await concludeTurn(exchange, exchange.answer);
  }

  async #fail(exchange: Exchange, error: unknown): Promise<void> {
    if (exchange.command || exchange.job.chore) {
      exchange.discardStaged();
      exchange.session.detach();
    }
    await concludeFailure(exchange, error);
  }

  async #finish(exchange: Exchange, { cancels }: Run): Promise<void> {
    // The sender has left this session while the agent was writing from its history.
    if (exchange.answeredBy && this.#hasMoved(exchange)) return;
    if (exchange.interrupted) exchange.sendHome({ text: exchange.interrupted, literal: true });
    // The platform shows a native command as pending until something answers it.
    if (exchange.envelope.native && exchange.staged.enqueue.length === 0)
      exchange.sendHome({ text: "Done.", literal: true });
    if (cancels.length > 0) cancelJobs(exchange, cancels);
    for (const { id } of cancels) this.attempts.forget(id);
    await exchange.finish();
  }

  #hasMoved({ job, lane }: Exchange): boolean {
    return laneOf(this.services.directory, job) !== lane.name;
  }

  #hasLostAccess({ job, origin, envelope }: Exchange): boolean {
    const { channels, directory } = this.services;
    const policy = isFromChat(job) && !job.guest && origin.chatType === "direct" && channels.get(origin)?.policy;
    return policy ? !directory.admits(policy, envelope) : false;
  }
}

function allowOvertaking(run: Run, allowed: boolean): void {
  run.canBeOvertaken = allowed;
  if (allowed && run.hasCompany) run.lane.nudge();
}
