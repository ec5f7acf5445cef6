// The tools that `approvals` names. Middleware and MCP servers add tools to a turn, so only a turn can check the names.
import type { Tools } from "../agent/tools.ts";
import { closeMatch } from "../base/text.ts";
import type { Config } from "../config/schema.ts";

/** A key that seems meant for this tool but misses it, which would let people approve their own calls. */
export function slipFor({ approvals }: Config, tool: string, tools: Tools): string | undefined {
  if (Object.hasOwn(approvals, tool)) return undefined;
  // An MCP server's tool has the server's name in front.
  const isMeant = (key: string): boolean => tool.endsWith(`__${key}`) || closeMatch(key, Object.keys(tools)) === tool;
  return Object.keys(approvals).find((key) => !Object.hasOwn(tools, key) && isMeant(key));
}
