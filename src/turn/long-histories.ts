import type { Timing } from "../inbox/job.ts";
import { Slots } from "../inbox/slots.ts";
import type { Run } from "./run.ts";

const JOBS_PER_SENDER = 8;

/** A job holds its session's history in memory, and one sender can have long ones in many threads. */
export class LongHistories {
  /** Each kind of job has its own, so that `/stop` never waits for the turns that it is to stop. */
  readonly #slots: Partial<Record<Timing, Slots>> = {};

  /** Runs `work` once the sender has few enough such jobs under way. Commands may overtake a turn meanwhile. */
  inTurn({ job, caller, assignment }: Run, work: (hasWaited: boolean) => Promise<void>): Promise<void> {
    const slots = (this.#slots[job.timing] ??= new Slots(Infinity, JOBS_PER_SENDER));
    let hasWaited = false;
    const begin = (): Promise<void> => {
      assignment.allowOvertaking(false);
      return work(hasWaited);
    };
    return slots.hold(caller.account, assignment.cancellation, begin, () => {
      hasWaited = true;
      assignment.allowOvertaking(job.timing === "turn");
    });
  }
}
