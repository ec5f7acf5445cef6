// In OpenClaw, the mode "idle" with no minutes never resets. Hawser refuses that, and calls it "none".
import type { Config, ResetRule } from "../config/schema.ts";

type Rules = Pick<Config["session"], "reset" | "resetByType" | "resetByChannel">;

export function withIdleRulesComplete({ reset, resetByType, resetByChannel }: Rules): Rules {
  return {
    reset: reset && complete(reset),
    resetByType: resetByType && eachComplete(resetByType, reset),
    resetByChannel: resetByChannel && eachComplete(resetByChannel),
  };
}

function eachComplete(rules: Record<string, ResetRule | undefined>, inherited?: ResetRule): Record<string, ResetRule> {
  return Object.fromEntries(Object.entries(rules).map(([name, rule = {}]) => [name, complete(rule, inherited)]));
}

function complete(rule: ResetRule, inherited?: ResetRule): ResetRule {
  const { mode, idleMinutes } = { ...inherited, ...rule };
  return mode === "idle" ? { ...rule, mode: idleMinutes ? "idle" : "none" } : rule;
}
