import { MINUTE } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { BotPart } from "../channel/adapter.ts";
import { type Connection, botLabel } from "../delivery/channels.ts";
import type { Needs } from "../services.ts";

type Part = BotPart | "login";

// A waiting reply is tried at least once a minute, which renews the fault. With no reply to send, nothing would clear it.
const SENDING_FAULT_LIFE_MS = 5 * MINUTE;

/** Keeps a connection's `state` and `error` true, and logs each change once. */
export class BotHealth {
  readonly #faults = new Map<Part, string>();
  #cancelExpiry: (() => void) | undefined;

  constructor(
    private readonly services: Needs<"secrets" | "log" | "clock" | "closing">,
    private readonly connection: Connection,
    private readonly opened: Promise<void>,
  ) {}

  /** Returns the reason, with secrets blanked. */
  failing(part: Part, cause: unknown): string {
    const { secrets, clock } = this.services;
    const reason = secrets.redact(messageOf(cause));
    if (this.#faults.get(part) !== reason) this.#log("error", `is not connected: ${reason}`);
    this.#faults.set(part, reason);
    if (part === "login") this.connection.canSend = false;
    if (part === "sending") {
      this.#cancelExpiry?.();
      this.#cancelExpiry = clock.after(SENDING_FAULT_LIFE_MS, () => this.#clear(part), true);
    }
    this.#show();
    return reason;
  }

  working(part: Part): void {
    if (part === "login") this.connection.canSend = true;
    const wasFailing = this.#clear(part);
    if (wasFailing && this.#faults.size === 0) this.#log("info", "is connected now.");
  }

  #clear(part: Part): boolean {
    const wasFailing = this.#faults.delete(part);
    this.#show();
    return wasFailing;
  }

  #show(): void {
    const { connection } = this;
    const [error] = this.#faults.values();
    connection.error = error;
    connection.state = error !== undefined ? "failed" : connection.canSend ? "ready" : "connecting";
  }

  #log(level: "info" | "error", news: string): void {
    const { log, closing } = this.services;
    if (closing.aborted) return;
    // A store that did not open has been reported already, and is the only cause worth naming.
    this.opened.then(() => log[level](`${botLabel(this.connection)} ${news}`)).catch(() => {});
  }
}
