import { setImmediate as nextTurn } from "node:timers/promises";
import { backoffMs, pause, SECOND, systemClock } from "../../base/clock.ts";
import { HawserError, messageOf } from "../../base/errors.ts";
import type { Logger } from "../../base/log.ts";
import { unstorable } from "../unstorable.ts";
import { Connection, type Login, type LastStoredBatch } from "./connection.ts";
import type { RecordMirror } from "./record-mirror.ts";
import { PUT_OFF } from "./sql/batch.ts";
import { decode, encode } from "./wire.ts";

// Other gateways' commits wait while a batch runs.
const BATCH_CALLS = 256;
const BATCH_CHARACTERS = 1_000_000;
/** At three bytes a character, this fits PostgreSQL's largest jsonb value. */
const MAX_REQUEST_CHARACTERS = 80_000_000;

/** The classes of SQLSTATE that blame a request's own data or size. Any other error means that the database is unwell. */
const BAD_REQUEST = /^(22|54)/;

/** Something for the routine `run` to do. */
export interface Request {
  do: string;
  [argument: string]: unknown;
}

interface Call {
  request: string;
  isCommit: boolean;
  /** The only connection it may run on. */
  session?: AbortSignal;
  /** Its batch was refused, so it is sent alone to find which call was at fault. */
  alone?: boolean;
  /** When it first had to wait for a reconnect. */
  waitingSince?: number;
  /** The batch it was in when the connection ended. */
  inDoubt?: { batch: number; index: number };
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export interface CallQueueOptions {
  login: Login;
  location: string;
  log: Logger;
  /** How long a call waits for a reconnect. */
  patienceMs: number;
  records: RecordMirror;
  onRecords(tables: string[]): void;
  onNotice(notice: string): void;
  onReconnect(): void;
}

/** Carries calls to the database in order, a batch at a time, across as many connections as it takes. */
export class CallQueue {
  readonly #options: CallQueueOptions;
  #connection!: Connection;
  #waiting: Call[] = [];
  #batches = 0;
  #closing = false;
  #wake = (): void => {};
  #finished?: Promise<void>;
  /** Why there is no connection, while there is none. */
  #outage = "";
  /** The last commit, if the database could not store it. */
  #failedCommit?: { request: string; cause: string };

  constructor(options: CallQueueOptions) {
    this.#options = options;
  }

  /** Stands for the latest connection, and is aborted while there is none. */
  get session(): AbortSignal {
    return this.#connection.signal;
  }

  get fault(): string | undefined {
    if (this.session.aborted) return this.#failure("cannot be reached", this.#outage).message;
    return this.#failedCommit && this.#failure("cannot store a change", this.#failedCommit.cause).message;
  }

  /** Finds out whether the commit that failed would succeed now. Nothing is stored. */
  async rehearseFailedCommit(): Promise<void> {
    const failed = this.#failedCommit;
    if (!failed) return;
    const request = { ...decode<Request>(failed.request), do: "rehearse" };
    const succeeded = await this.call<boolean>(request, this.session).catch(() => false);
    if (succeeded && this.#failedCommit === failed) this.#failedCommit = undefined;
  }

  async open(): Promise<void> {
    try {
      await this.#connect();
    } catch (error) {
      throw error instanceof HawserError ? error : this.#failure("cannot be used", messageOf(error));
    }
    this.#finished = this.#run();
  }

  /** Waits for the calls already made. */
  async close(): Promise<void> {
    this.#closing = true;
    this.#wake();
    await this.#finished;
  }

  /** Given a `session`, it runs on that connection or not at all, and then resolves to undefined. */
  call<Result>(request: Request): Promise<Result>;
  call<Result>(request: Request, session: AbortSignal | undefined): Promise<Result | undefined>;
  call(request: Request, session?: AbortSignal): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (session?.aborted) return resolve(undefined);
      if (this.#closing) {
        return session ? resolve(undefined) : reject(new HawserError("closed", "The store is closed."));
      }
      const encoded = encode(request);
      if (encoded.length > MAX_REQUEST_CHARACTERS) {
        throw unstorable(`it has ${encoded.length} characters, and the limit is ${MAX_REQUEST_CHARACTERS}`);
      }
      this.#waiting.push({ request: encoded, isCommit: request.do === "commit", session, resolve, reject });
      this.#wake();
    });
  }

  get #done(): boolean {
    return this.#closing && this.#waiting.length === 0;
  }

  async #run(): Promise<void> {
    while (!this.#done) {
      if (this.session.aborted) await this.#reconnect();
      else if (this.#waiting.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
      else {
        // Lets the callers of this turn of the event loop join the batch.
        await nextTurn();
        await this.#send(this.#takeBatch());
      }
    }
    if (!this.session.aborted) await this.#connection.close();
  }

  #takeBatch(): Call[] {
    let count = 0;
    let characters = 0;
    for (const call of this.#waiting) {
      characters += call.request.length;
      if (count > 0 && (count === BATCH_CALLS || characters > BATCH_CHARACTERS)) break;
      count++;
      if (call.alone) break;
    }
    return this.#waiting.splice(0, count);
  }

  async #send(calls: Call[]): Promise<void> {
    const batch = ++this.#batches;
    const { records } = this.#options;
    const requests = calls.map((call) => call.request);
    const answer = await this.#connection.run(batch, requests, records.version).catch(() => undefined);
    if (!answer) {
      calls.filter((call) => call.isCommit).forEach((call, index) => (call.inDoubt = { batch, index }));
      this.#waiting.unshift(...calls);
    } else if ("results" in answer) {
      this.#options.onRecords(records.apply(answer.records));
      if (this.#failedCommit && answer.results.includes("committed")) this.#failedCommit = undefined;
      this.#waiting.unshift(...calls.filter((_, index) => answer.results[index] === PUT_OFF));
      calls.forEach((call, index) => answer.results[index] !== PUT_OFF && call.resolve(answer.results[index]));
    } else if (calls.length === 1) {
      const call = calls[0]!;
      if (call.isCommit) {
        if (BAD_REQUEST.test(answer.sqlState)) return call.reject(unstorable(answer.refused));
        this.#failedCommit = { request: call.request, cause: answer.refused };
      }
      call.reject(this.#failure("refused a request", answer.refused));
    } else {
      for (const call of calls) call.alone = true;
      this.#waiting.unshift(...calls);
    }
  }

  async #connect(): Promise<void> {
    const { login, records } = this.#options;
    const connection = await Connection.open(login, (notice) => this.#options.onNotice(notice));
    const lastBatch = await connection.lastStoredBatch();
    const answer = await connection.run(0, [], 0);
    if ("refused" in answer) {
      await connection.close();
      throw new Error(answer.refused);
    }
    this.#connection = connection;
    connection.signal.addEventListener("abort", () => {
      this.#outage = messageOf(connection.signal.reason);
      this.#wake();
    });
    this.#options.onRecords(records.replace(answer.records));
    this.#settleDoubts(lastBatch);
  }

  /** A commit that the last stored batch does not show never happened, so it is safe to send again. */
  #settleDoubts(lastBatch: LastStoredBatch | undefined): void {
    this.#waiting = this.#waiting.filter((call) => {
      const { inDoubt } = call;
      call.inDoubt = undefined;
      if (inDoubt && inDoubt.batch === lastBatch?.batch) call.resolve(lastBatch.outcomes[inDoubt.index]);
      else if (call.session?.aborted) call.resolve(undefined);
      else return true;
      return false;
    });
  }

  async #reconnect(): Promise<void> {
    const { log, location } = this.#options;
    log.warn(`Lost the connection to ${location}: ${this.#outage}. Reconnecting.`);
    for (let failures = 1; ; failures++) {
      this.#endCallsThatCannotWait(this.#outage);
      await pause(systemClock, Math.min(backoffMs(failures), SECOND));
      if (this.#done) return;
      try {
        await this.#connect();
        log.info(`Reconnected to ${location}.`);
        return this.#options.onReconnect();
      } catch (error) {
        if (messageOf(error) !== this.#outage) log.warn(`Cannot reconnect to ${location} yet: ${messageOf(error)}.`);
        this.#outage = messageOf(error);
      }
    }
  }

  #endCallsThatCannotWait(cause: string): void {
    const now = performance.now();
    this.#waiting = this.#waiting.filter((call) => {
      call.waitingSince ??= now;
      if (call.session && !call.inDoubt) call.resolve(undefined);
      else if (now - call.waitingSince < this.#options.patienceMs) return true;
      else if (call.inDoubt) call.reject(this.#failure("was lost during a change, which it may have stored", cause));
      else call.reject(this.#failure("cannot be reached", cause));
      return false;
    });
  }

  #failure(what: string, cause: string): HawserError {
    return new HawserError("store-failed", `PostgreSQL at ${this.#options.location} ${what}: ${cause}.`);
  }
}
