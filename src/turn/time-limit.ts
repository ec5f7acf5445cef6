import type { Cancellation } from "../base/cancellation.ts";
import { SECOND } from "../base/clock.ts";
import type { Timing } from "../inbox/job.ts";
import { ChatError } from "../language/chat-error.ts";
import type { Needs } from "../services.ts";
import { words } from "./messages/index.ts";

// Nothing can interrupt a quick command, so one that hangs would block its session.
const QUICK_JOB_SECONDS = 60;

/** Bounds the time that middleware and commands may take. Each call to a model has a time-out of its own instead. */
export class TimeLimit {
  #cancelTimer: (() => void) | undefined;
  #hasEnded = false;

  constructor(
    private readonly services: Needs<"clock" | "config">,
    private readonly timing: Timing,
    private readonly cancellation: Cancellation,
  ) {}

  start(): void {
    if (this.#cancelTimer || this.#hasEnded) return;
    const { clock, config } = this.services;
    const seconds = this.timing === "turn" ? config.agents.defaults.timeoutSeconds : QUICK_JOB_SECONDS;
    this.#cancelTimer = clock.after(seconds * SECOND, () =>
      this.cancellation.cancel(
        new ChatError(words("tookTooLong", { seconds }), `It did not finish within ${seconds} seconds.`),
      ),
    );
  }

  /** Stops the timer while `work` runs, and then begins it afresh. */
  pausedFor<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.#cancelTimer) return work();
    this.#cancelTimer();
    this.#cancelTimer = undefined;
    return work().finally(() => this.start());
  }

  end(): void {
    this.#hasEnded = true;
    this.#cancelTimer?.();
  }
}
