import type { Clock } from "../base/clock.ts";
import { newId } from "../base/ids.ts";
import type { Logger, Secrets } from "../base/log.ts";
import { excerpt } from "../base/text.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

export interface Failure {
  at: number;
  kind: "delivery" | "turn";
  /** An address, or a session's key. */
  subject: string;
  reason: string;
}

const MAX_FAILURES = 100;

/** The latest deliveries and turns that failed for good, for the operator to see. */
export class Failures {
  readonly #table: Table<Failure>;

  constructor(private readonly services: { store: Store; clock: Clock; log: Logger; secrets: Secrets }) {
    this.#table = new Table(services.store, "failures");
  }

  /** Logs it now. It is remembered once the changes are committed. */
  record(kind: Failure["kind"], subject: string, cause: string): RecordChange[] {
    const { clock, log, secrets } = this.services;
    const reason = excerpt(secrets.redact(cause), 500);
    log.error(`${kind === "turn" ? "A turn in" : "A delivery to"} ${subject} failed: ${reason}`);
    return [
      ...this.#table.keepLatest(MAX_FAILURES - 1, ({ at }) => at),
      this.#table.set(newId(), { at: clock.now(), kind, subject, reason }),
    ];
  }

  latestFirst(): Failure[] {
    return [...this.#table.all.values()].sort((a, b) => b.at - a.at);
  }
}
