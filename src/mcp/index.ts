// MCP servers as tools for the agent. One line in `gateway/runtime.ts` loads this, only when the config has a server.
import type { ToolSource, ToolSourceStatus } from "../agent/tool-source.ts";
import type { Tools } from "../agent/tools.ts";
import { SECOND } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { type CliAccessNeeds, isOwnersOwnTurn } from "../turn/cli-access.ts";
import type { Run } from "../turn/run.ts";
import { Server, type ServerNeeds } from "./server.ts";

/** A turn that resumes at the start should find its tools, but a server that hangs must not hold up the chat. */
const START_PATIENCE = 5 * SECOND;

type McpNeeds = ServerNeeds & CliAccessNeeds;

export function startMcp(services: McpNeeds): ToolSource {
  return new McpServers(services);
}

class McpServers implements ToolSource {
  readonly #all: Server[];
  readonly #public: Server[];
  /** Ends once the servers that a turn may use have tried to start, or have had their time. */
  readonly #started = new Map<Server, Promise<void>>();
  /** The same object is given to each turn, since the tools' descriptions are worked out once for each. */
  readonly #merged = new Map<Server[], WeakMap<Tools, Tools>>();

  constructor(private readonly services: McpNeeds) {
    this.#all = Object.entries(services.config.mcp.servers).map(
      ([name, settings]) => new Server(name, settings, services, () => this.#merged.clear()),
    );
    this.#public = this.#all.filter(({ settings }) => settings.allow === "anyone");
    for (const server of this.#all)
      this.#started.set(
        server,
        within(services.clock, START_PATIENCE, server.start(), () => {}),
      );
  }

  async toolsFor(run: Run): Promise<Tools> {
    const servers = isOwnersOwnTurn(this.services, run.caller) ? this.#all : this.#public;
    if (run.job.timing === "turn") for (const server of servers) await this.#started.get(server);
    const byOwnTools = this.#merged.get(servers) ?? new WeakMap<Tools, Tools>();
    const tools = byOwnTools.get(run.tools) ?? Object.assign({}, ...servers.map((server) => server.tools), run.tools);
    this.#merged.set(servers, byOwnTools.set(run.tools, tools));
    return tools;
  }

  status(): ToolSourceStatus[] {
    return this.#all.map((server) => server.status());
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((server) => server.close()));
  }
}
