// One request to a provider, asked again while that may help.
import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { pause, SECOND } from "../../base/clock.ts";
import type { Needs } from "../../services.ts";
import { withoutTimeLabel } from "../../sessions/labels.ts";
import type { Model } from "../agent.ts";
import type { ModelClient, ModelReply, ModelRequest } from "../model-client.ts";
import type { ModelError } from "../model-error.ts";
import { type Provider, vendorOf } from "../providers.ts";
import { providerFailure, retryAfterMs } from "./errors.ts";
import { TooLargeError } from "./http.ts";
import { ollamaWindow } from "./ollama.ts";
import { PromptWriter } from "./prompt.ts";
import { readStream, replyOf } from "./reply.ts";
import { callOptions, sdkModel } from "./sdk-model.ts";
import { rememberPlan, sparePlans, type ThinkingPlan, thinkingPlan } from "./thinking.ts";

/** The waits are short, since a fallback model may be next. */
const RETRY_WAITS = [250, 750, 2000];
/** A provider that asks for more is down, as far as a person in a chat is concerned. */
const LONGEST_WAIT = 60 * SECOND;

/** Stored reasoning goes bad when the key or the earlier history changes. */
const REFUSES_REASONING = /signature|encrypted.content|reasoning_content|thinking.{0,3} block/i;
const REFUSES_THINKING_SETTING = /think|reasoning|effort|chat_template_kwargs/i;
/** As Ollama, OpenRouter and vLLM say it. */
const REFUSES_TOOLS = /does not support tools|no endpoints found that support tool use|--enable-auto-tool-choice/i;

export async function providerClient(
  provider: Provider,
  model: Model,
  { clock, log }: Needs<"clock" | "log">,
): Promise<ModelClient> {
  const sdk = await sdkModel(provider, model);
  const prompts = new PromptWriter(provider, model);
  let takesTools = true;

  async function askOnce(request: ModelRequest, plan: ThinkingPlan, withReasoning: boolean): Promise<ModelReply> {
    const call: LanguageModelV3CallOptions = {
      prompt: prompts.write(request, withReasoning),
      tools: request.tools.map((tool) => ({ type: "function", ...tool })),
      maxOutputTokens: model.maxTokens,
      providerOptions: callOptions(provider, plan),
      abortSignal: request.cancellation.signal,
    };
    // An answer in one piece costs less CPU than a stream.
    const generated =
      request.streaming || request.tools.length > 0
        ? await readStream((await sdk.doStream(call)).stream, (text) => request.onText(withoutTimeLabel(text)))
        : await sdk.doGenerate(call);
    const reply = replyOf(generated, request.messages);
    for (const part of reply.content) if (part.type === "text") part.text = withoutTimeLabel(part.text);
    return reply;
  }

  /** Undefined if there is to be no retry. */
  function waitBeforeRetry(failure: ModelError, retries: number, deadline: number): number | undefined {
    const usual = RETRY_WAITS[retries];
    if (usual === undefined || failure.fault !== "outage" || isTooLarge(failure)) return undefined;
    // The random part keeps turns that failed together from all asking again together.
    const wait = retryAfterMs(failure, clock.now()) ?? Math.round(usual * (1 - Math.random() / 4));
    return wait <= LONGEST_WAIT && clock.now() + wait < deadline ? wait : undefined;
  }

  async function ask(request: ModelRequest): Promise<ModelReply> {
    const { cancellation, thinking } = request;
    let plan = thinkingPlan(provider, model, thinking);
    let plansRefused = 0;
    let withReasoning = true;
    let retries = 0;
    while (!cancellation.reason) {
      const withTools = takesTools && request.tools.length > 0;
      try {
        const reply = await askOnce(withTools ? request : { ...request, tools: [] }, plan, withReasoning);
        if (plansRefused > 0) rememberPlan(provider, model, thinking, plan);
        // Some servers accept the setting and think all the same.
        if (plan.effective === "off" && reply.content.some((part) => part.type === "thinking" && part.thinking.trim()))
          rememberPlan(provider, model, thinking, { ...plan, effective: "the model's default" });
        return reply;
      } catch (error) {
        if (cancellation.reason) break;
        const failure = providerFailure(error, model.ref);
        const refusal = failure.fault === "rejected" ? failure.message.slice(model.ref.length) : "";
        const spare = sparePlans(provider, model, thinking)[plansRefused];
        if (withTools && REFUSES_TOOLS.test(failure.message)) {
          takesTools = false;
          log.warn(`${failure.message} It gets no tools from now on.`);
        } else if (withReasoning && REFUSES_REASONING.test(refusal)) {
          withReasoning = false;
          log.warn(`${failure.message} Asking again without its earlier reasoning.`);
        } else if (spare && REFUSES_THINKING_SETTING.test(refusal)) {
          plan = spare;
          plansRefused++;
          log.warn(`${failure.message} Asking again with thinking set to ${plan.effective}.`);
        } else {
          const wait = waitBeforeRetry(failure, retries++, request.deadline);
          if (wait === undefined) throw failure;
          log.warn(`${failure.message} Asking again in ${wait} ms.`);
          await pause(clock, wait, cancellation.signal);
        }
      }
    }
    throw cancellation.reason;
  }

  if (vendorOf(provider) !== "ollama") return { ask };
  return { ask, realWindow: ollamaWindow(provider, model, clock) };
}

function isTooLarge(error: unknown): boolean {
  return error instanceof TooLargeError || (error instanceof Error && isTooLarge(error.cause));
}
