import type { Handler, Run } from "../turn/run.ts";
import type { Tools } from "./tools.ts";

export interface ToolSourceStatus {
  name: string;
  state: "starting" | "running" | "failed";
  tools: number;
  restarts: number;
  lastFault?: string;
}

/** Tools that come and go while the gateway runs, as those of MCP servers do. */
export interface ToolSource {
  /** The turn's tools, with those added that its caller may use. */
  toolsFor(run: Run): Promise<Tools>;
  status(): ToolSourceStatus[];
  close(): Promise<void>;
}

export const addSourcedTools: Handler<"toolSource"> = (run, next, { toolSource }) => {
  if (!toolSource) return next();
  return toolSource.toolsFor(run).then((tools) => {
    run.tools = tools;
    return next();
  });
};
