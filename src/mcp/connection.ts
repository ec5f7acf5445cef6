import { setMaxListeners } from "node:events";
import {
  type CallToolResult,
  Client,
  ProtocolError,
  type RequestOptions,
  type Tool,
} from "@modelcontextprotocol/client";
import { type Clock, DAY, pause, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { ServerConfig } from "./config.ts";
import { type Line, lineTo } from "./transports.ts";

const PING_INTERVAL = 30 * SECOND;

/** One life of a server: from its start until it ends, fails or stops answering. */
export class Connection {
  readonly #client = new Client({ name: "hawser", version: "1" });
  readonly #ended = new AbortController();
  #line: Line | undefined;
  #callsUnderWay = 0;
  #isPinging = false;

  constructor(
    private readonly settings: ServerConfig,
    private readonly clock: Clock,
    private readonly onTools: (tools: Tool[]) => void,
  ) {
    setMaxListeners(0, this.#ended.signal);
  }

  /** Resolves with why it ended. */
  async run(): Promise<string> {
    const { signal } = this.#ended;
    try {
      const line = (this.#line = lineTo(this.settings));
      await this.#inTime((options) => this.#client.connect(line.transport, options));
      this.#client.onclose = () => this.end(line.explain());
      // Over HTTP nothing closes when a server dies. A broken stream is the only sign.
      this.#client.onerror = () => void this.#ping();
      this.#client.setNotificationHandler("notifications/tools/list_changed", () => this.#listTools().catch(() => {}));
      await this.#listTools();
    } catch (error) {
      this.end(this.#line?.explain(error) ?? messageOf(error));
    }
    while (!signal.aborted) {
      await pause(this.clock, PING_INTERVAL, signal);
      // A server with one thread cannot answer while it works.
      if (this.#callsUnderWay === 0) await this.#ping();
    }
    return signal.reason as string;
  }

  end(reason: string): void {
    this.#ended.abort(reason);
  }

  /** Ends the process or the session. */
  async release(): Promise<void> {
    await this.#line?.close().catch(() => {});
  }

  /** An error's message goes on from "The MCP server x". */
  async call(name: string, input: Record<string, unknown>, signal?: AbortSignal): Promise<CallToolResult> {
    this.#callsUnderWay++;
    try {
      return await this.#inTime((options) => this.#client.callTool({ name, arguments: input }, options), signal);
    } catch (error) {
      if (error instanceof ProtocolError) throw new Error(`gave an error: ${error.message}`);
      void this.#ping();
      // The operator's log has the details, which may name this machine's files.
      const fault = error instanceof TooSlowError ? `did not answer in ${this.settings.timeoutSeconds} s` : "failed";
      throw new Error(`${fault}. The call may or may not have taken effect.`);
    } finally {
      this.#callsUnderWay--;
    }
  }

  async #listTools(): Promise<void> {
    const { tools } = await this.#inTime((options) => this.#client.listTools(undefined, options));
    if (!this.#ended.signal.aborted) this.onTools(tools);
  }

  async #ping(): Promise<void> {
    if (this.#isPinging || this.#ended.signal.aborted) return;
    this.#isPinging = true;
    try {
      await this.#inTime((options) => this.#client.ping(options));
    } catch (error) {
      // A refusal is an answer too.
      const isAlive = error instanceof ProtocolError || (error instanceof TooSlowError && this.#callsUnderWay > 0);
      if (!isAlive) this.end(this.#line!.explain(error));
    } finally {
      this.#isPinging = false;
    }
  }

  /** Stops waiting when the time is up, the connection ends or `signal` aborts. The client then tells the server so. */
  #inTime<Result>(request: (options: RequestOptions) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const { timeoutSeconds } = this.settings;
    const stop = new AbortController();
    const finished = new AbortController();
    const cancelTimer = this.clock.after(timeoutSeconds * SECOND, () =>
      stop.abort(new TooSlowError(`it did not answer in ${timeoutSeconds} s`)),
    );
    return new Promise<Result>((resolve, reject) => {
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
      for (const each of [this.#ended.signal, signal]) {
        each?.throwIfAborted();
        each?.addEventListener("abort", () => stop.abort(each.reason), { signal: finished.signal });
      }
      request({ signal: stop.signal, timeout: DAY }).then(resolve, reject);
    }).finally(() => {
      cancelTimer();
      finished.abort();
    });
  }
}

class TooSlowError extends Error {}
