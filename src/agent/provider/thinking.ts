// How each provider is told how hard to think. It imports no SDK, since `/status` asks too.
import type { ProviderOptions } from "../../base/parts.ts";
import type { ThinkingLevel } from "../../sessions/row.ts";
import type { Model } from "../agent.ts";
import { type Provider, vendorOf } from "../providers.ts";

export type EffectiveThinking = ThinkingLevel | "minimal" | "the model's default";

export interface ThinkingPlan {
  effective: EffectiveThinking;
  /** The AI SDK's options for the provider's API. */
  options?: ProviderOptions[string];
}

const LEFT_TO_MODEL: ThinkingPlan = { effective: "the model's default" };

/** By `<level> <model id>`: what we learned when the provider refused or ignored the usual plan. */
const acceptedPlans = new WeakMap<Provider, Map<string, ThinkingPlan>>();

/** What really happens when a session asks `model` for `level`. */
export function effectiveThinking(provider: Provider, model: Model, level: ThinkingLevel): EffectiveThinking {
  return thinkingPlan(provider, model, level).effective;
}

export function thinkingPlan(provider: Provider, { id }: Model, level: ThinkingLevel): ThinkingPlan {
  return acceptedPlans.get(provider)?.get(`${level} ${id}`) ?? usualPlan(provider, id, level);
}

/** What to try, in order, when the provider refuses the plan for `level`. */
export function sparePlans(provider: Provider, { id }: Model, level: ThinkingLevel): ThinkingPlan[] {
  if (!usualPlan(provider, id, level).options) return [];
  const off = usualPlan(provider, id, "off");
  return level !== "off" && off.options ? [off, LEFT_TO_MODEL] : [LEFT_TO_MODEL];
}

export function rememberPlan(provider: Provider, { id }: Model, level: ThinkingLevel, plan: ThinkingPlan): void {
  const plans = acceptedPlans.get(provider) ?? new Map<string, ThinkingPlan>();
  acceptedPlans.set(provider, plans.set(`${level} ${id}`, plan));
}

function usualPlan(provider: Provider, id: string, level: ThinkingLevel): ThinkingPlan {
  if (provider.api === "anthropic-messages") return anthropicPlan(id, level);
  if (isOpenAiReasoner(id)) return effort(nearestOpenAiEffort(id, level));
  if (/^(gpt-[345]|chatgpt)/.test(id)) return { effective: "off" };
  // The SDK sends an effort on this API only for OpenAI's own models.
  if (provider.api === "openai-responses") return LEFT_TO_MODEL;
  return level === "off" ? compatibleOff(provider, id) : effort(level);
}

const BUDGETS = { low: 2000, medium: 8000, high: 24_000 };
const THINKS_BY_BUDGET = /claude-(3|[a-z]+-4-([0-5]|20\d{6})(-|$))/;
const ALWAYS_THINKS = /claude-(fable|mythos|(opus|sonnet)-5-5)/;

function anthropicPlan(id: string, level: ThinkingLevel): ThinkingPlan {
  if (level === "off") {
    const thinking = { type: "disabled" };
    // The SDK turns `disabled` into the least that such a model accepts.
    if (ALWAYS_THINKS.test(id)) return { effective: "low", options: { thinking, effort: "low" } };
    return { effective: "off", options: { thinking } };
  }
  const options = THINKS_BY_BUDGET.test(id)
    ? { thinking: { type: "enabled", budgetTokens: BUDGETS[level] } }
    : { thinking: { type: "adaptive" }, effort: level };
  return { effective: level, options };
}

/** The o-series, and GPT-5 and later. */
export function isOpenAiReasoner(id: string): boolean {
  return /^(o\d+|gpt-([5-9]|[1-9]\d)(\.\d+)?)(-|$)/.test(id) && !/^gpt-(5-chat|35)/.test(id);
}

function nearestOpenAiEffort(id: string, level: ThinkingLevel): ThinkingLevel | "minimal" {
  if (id.startsWith("gpt-5-pro")) return "high";
  if (id.includes("-chat")) return "medium";
  if (/^gpt.*-pro/.test(id)) return level === "high" ? "high" : "medium";
  if (level !== "off") return level;
  if (id.includes("-codex")) return "low";
  if (/^gpt-(5\.|6-sol|6-luna|6\.1-terra)/.test(id)) return "off";
  return id.startsWith("gpt-5") ? "minimal" : "low";
}

function effort(level: ThinkingLevel | "minimal"): ThinkingPlan {
  return { effective: level, options: { reasoningEffort: level === "off" ? "none" : level } };
}

/** No field for this is common to all servers, and some refuse a field that they do not know. */
function compatibleOff(provider: Provider, id: string): ThinkingPlan {
  if (id.includes("gpt-oss")) return effort("low");
  if (/thinking|reasoner|r1|qwq/i.test(id)) return LEFT_TO_MODEL;
  switch (vendorOf(provider)) {
    case "ollama":
      return effort("off");
    case "gemini":
      return effort(id.includes("2.5-flash") ? "off" : "low");
    case "groq":
      return id.includes("qwen3") ? effort("off") : LEFT_TO_MODEL;
    case "openrouter":
      return { effective: "off", options: { reasoning: { effort: "none" } } };
    case "deepseek":
    case "moonshot":
    case "zai":
      return { effective: "off", options: { thinking: { type: "disabled" } } };
    case "dashscope":
      return { effective: "off", options: { enable_thinking: false } };
    default:
      // vLLM, SGLang and llama.cpp obey this. Other servers ignore it, so we cannot say that thinking is off.
      if (!/qwen-?3|glm/i.test(id)) return LEFT_TO_MODEL;
      return { ...LEFT_TO_MODEL, options: { chat_template_kwargs: { enable_thinking: false } } };
  }
}
