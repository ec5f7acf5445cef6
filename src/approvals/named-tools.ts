// The tools that `approvals` names. Middleware and MCP servers add tools to a turn, so only a turn can check the names.
import type { Tool, Tools } from "../agent/tools.ts";
import { closeMatch } from "../base/text.ts";
import type { Config } from "../config/schema.ts";

/** Whoever names an approver for a tool wants them asked. A tool's own function still picks the calls. */
export function isHeldByConfig({ approvals }: Config, name: string, tool: Tool): boolean {
  return Object.hasOwn(approvals, name) && typeof tool.needsApproval !== "function";
}

/**
 * A key that seems meant for this tool but misses it, which would let people approve their own calls. It may be only one
 * letter off, since a key such as `delete_user` beside `delete_order` can name a tool that only other turns have.
 */
export function slipFor({ approvals }: Config, tool: string, tools: Tools): string | undefined {
  if (Object.hasOwn(approvals, tool)) return undefined;
  const names = Object.keys(tools).map(withoutPunctuation);
  // An MCP server's tool has the server's name in front.
  const isMeant = (key: string): boolean =>
    tool.endsWith(`__${key}`) || closeMatch(withoutPunctuation(key), names, 1) === withoutPunctuation(tool);
  return Object.keys(approvals).find((key) => !Object.hasOwn(tools, key) && isMeant(key));
}

function withoutPunctuation(name: string): string {
  return name.replace(/\p{P}/gu, "");
}
