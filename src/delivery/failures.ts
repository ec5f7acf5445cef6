import { messageOf } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { Listeners } from "../base/listeners.ts";
import { excerpt } from "../base/text.ts";
import type { Needs } from "../services.ts";
import type { RecordChange } from "../store/port.ts";
import { Table } from "../store/table.ts";

export interface Failure {
  at: number;
  kind: "delivery" | "turn";
  /** An address, or a session's key. */
  subject: string;
  reason: string;
}

/** What `gateway.onError` is given. `cause` is what was thrown, and the message is its message without any secret. */
export class FailureError extends Error {
  override readonly name = "FailureError";

  constructor(
    readonly kind: "turn" | "command" | "send",
    /** A session's key, or for a send its address. */
    readonly subject: string,
    message: string,
    cause: unknown,
  ) {
    super(message, { cause });
  }
}

const MAX_FAILURES = 100;

/** The latest deliveries and turns that failed for good, for the operator to see. */
export class Failures {
  readonly #table: Table<Failure>;
  readonly listeners: Listeners<FailureError>;

  constructor(private readonly services: Needs<"store" | "clock" | "log" | "secrets">) {
    this.#table = new Table(services.store, "failures");
    this.listeners = new Listeners(services.log, "An onError listener");
  }

  /** Logs it and tells the host now. It is remembered once the changes are committed. */
  record(what: FailureError["kind"], subject: string, cause: unknown): RecordChange[] {
    const { clock, log, secrets } = this.services;
    const kind = what === "send" ? "delivery" : "turn";
    const reason = excerpt(secrets.redact(messageOf(cause)), 500);
    log.error(`${what === "send" ? "A delivery to" : `A ${what} in`} ${subject} failed: ${reason}`);
    this.listeners.tell(new FailureError(what, subject, reason, cause));
    return [
      ...this.#table.keepLatest(MAX_FAILURES - 1, ({ at }) => at),
      this.#table.set(newId(), { at: clock.now(), kind, subject, reason }),
    ];
  }

  removeAbout(subjects: readonly string[]): RecordChange[] {
    return this.#table.removeWhere(({ subject }) => subjects.includes(subject));
  }

  latestFirst(): Failure[] {
    return [...this.#table.all.values()].sort((a, b) => b.at - a.at);
  }
}
