// A sub-agent's id ends in a digest of the account that started it, so `forget` finds its session in any state.
import { createHash } from "node:crypto";
import { foldAccount } from "../config/account.ts";
import type { KeySet } from "../operator/unlisted-archives.ts";

/** A UUID. The same `task` gives the same one. */
export function subAgentId(account: string, task: string): string {
  return digestOf(task).replace(/^(.{8})(.{4})(.{3}).*/, "$1-$2-8$3") + markOf(account);
}

/** The keys of the sub-agents that these accounts started. */
export function subAgentsOf(accounts: readonly string[]): KeySet {
  const marks = accounts.map(markOf);
  return { has: (key) => key.split(":")[2] === "subagent" && marks.some((mark) => key.endsWith(mark)), traces: marks };
}

function markOf(account: string): string {
  return digestOf(foldAccount(account)).replace(/^(.{3})(.{12}).*/, "-8$1-$2");
}

function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
