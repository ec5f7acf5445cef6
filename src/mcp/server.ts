import type { CallToolResult } from "@modelcontextprotocol/client";
import type { ToolSourceStatus } from "../agent/tool-source.ts";
import type { Tools } from "../agent/tools.ts";
import { backoffMs, MINUTE, pause } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Needs } from "../services.ts";
import type { ServerConfig } from "./config.ts";
import { Connection } from "./connection.ts";
import { secretsOf } from "./secrets.ts";
import { toolsOf } from "./tools.ts";

export type ServerNeeds = Needs<"clock" | "log" | "secrets" | "closing">;

/** A server that ends sooner than this is crashing, and each restart waits longer. */
const SHORTEST_HEALTHY_LIFE = MINUTE;

/** One configured server, kept running until the gateway closes. */
export class Server {
  /** They stay on offer while it restarts, so that the model hears why a call fails and its provider's cache still hits. */
  tools: Tools = {};
  readonly #closed = new AbortController();
  #running: Promise<void> | undefined;
  #connection: Connection | undefined;
  #state: ToolSourceStatus["state"] = "starting";
  #lastFault: string | undefined;
  #restarts = 0;

  constructor(
    private readonly name: string,
    readonly settings: ServerConfig,
    private readonly services: ServerNeeds,
    private readonly toolsChanged: () => void,
  ) {
    for (const secret of secretsOf(settings)) services.secrets.add(secret);
  }

  /** Resolves when its first start has succeeded or failed. */
  start(): Promise<void> {
    return new Promise((tried) => {
      this.#running = this.#keepRunning(tried);
    });
  }

  status(): ToolSourceStatus {
    const tools = Object.keys(this.tools).length;
    return { name: this.name, state: this.#state, tools, restarts: this.#restarts, lastFault: this.#lastFault };
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.#connection?.end("the gateway is stopping");
    await this.#running;
  }

  async #keepRunning(tried: () => void): Promise<void> {
    const { clock } = this.services;
    const { signal } = this.#closed;
    for (let failures = 1; !signal.aborted; failures++, this.#restarts++) {
      const connection = (this.#connection = new Connection(this.settings, clock, (listed) => {
        this.tools = toolsOf(this.name, this.settings, listed, (...call) => this.#call(...call));
        this.toolsChanged();
        if (this.#state === "failed") this.services.log.info(`The MCP server ${this.name} is running again.`);
        this.#state = "running";
        tried();
      }));
      const startedAt = clock.now();
      const fault = await connection.run();
      if (this.#state === "running" && clock.now() - startedAt >= SHORTEST_HEALTHY_LIFE) failures = 1;
      this.#noteFault(fault);
      tried();
      await Promise.all([connection.release(), pause(clock, backoffMs(failures), signal)]);
    }
  }

  #noteFault(fault: string): void {
    const { log, secrets, closing } = this.services;
    fault = secrets.redact(fault);
    const isNews = this.#state !== "failed" || fault !== this.#lastFault;
    // Ctrl-C in a terminal reaches the servers as well.
    if (isNews && !closing.aborted) log.warn(`The MCP server ${this.name} failed, and will be tried again: ${fault}`);
    this.#state = "failed";
    this.#lastFault = fault;
  }

  async #call(tool: string, input: Record<string, unknown>, signal?: AbortSignal): Promise<CallToolResult> {
    if (this.#state !== "running") throw new Error(`The MCP server ${this.name} is down. The call did not run.`);
    return this.#connection!.call(tool, input, signal).catch((error: unknown) => {
      throw new Error(`The MCP server ${this.name} ${messageOf(error)}`);
    });
  }
}
