// The history as one provider accepts it. Any model may have written it, since people switch and models fall back.
import { createHash } from "node:crypto";
import type { LanguageModelV3FilePart, LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import type { Model } from "../agent.ts";
import type { ModelRequest } from "../model-client.ts";
import type { ModelMessage, ToolOutput } from "../model-messages.ts";
import { type Provider, vendorOf } from "../providers.ts";

type MessageOf<Role> = Extract<ModelMessage, { role: Role }>;
type AnswerPart = MessageOf<"assistant">["content"][number];

/** Ids that Anthropic and OpenAI both take. */
const USUAL_ID = /^[\w-]{1,40}$/;
const MISTRAL_ID = /^[a-z\d]{9}$/i;
/** Gemini refuses a call that has no signature. Google documents this one for calls that another model made. */
const UNSIGNED_CALL = { google: { thoughtSignature: "skip_thought_signature_validator" } };
/** DeepSeek and Moonshot may refuse an earlier answer that has no reasoning, such as another model's. */
const BLANK_REASONING = { type: "reasoning", text: " " } as const;
/** Providers refuse an empty message, which is what remains of one that held only reasoning. */
const NO_ANSWER = { type: "text", text: "[No answer]" } as const;

export class PromptWriter {
  readonly #isMistral: boolean;
  readonly #validId: RegExp;
  readonly #needsSignatures: boolean;
  readonly #needsReasoning: boolean;
  readonly #refusesReasoning: boolean;

  constructor(
    private readonly provider: Provider,
    private readonly model: Model,
  ) {
    const vendor = vendorOf(provider) ?? "";
    this.#isMistral = vendor === "mistral" || /[sx]tral/i.test(model.id);
    // Kimi reads the tool's name from its own ids, such as `functions.search:0`.
    this.#validId = this.#isMistral ? MISTRAL_ID : /kimi/i.test(model.id) ? /./ : USUAL_ID;
    this.#needsSignatures = vendor === "gemini";
    this.#needsReasoning = provider.api === "openai-completions" && ["deepseek", "moonshot"].includes(vendor);
    this.#refusesReasoning = ["cerebras", "groq", "mistral"].includes(vendor);
  }

  write({ system, messages }: ModelRequest, withReasoning: boolean): LanguageModelV3Prompt {
    const prompt: LanguageModelV3Prompt = system ? [{ role: "system", content: system }] : [];
    for (const message of messages) {
      if (message.role === "user") prompt.push(message);
      else if (message.role === "tool") prompt.push(...this.#results(message));
      else prompt.push(this.#answer(message, withReasoning && !this.#refusesReasoning));
    }
    return prompt;
  }

  #answer(message: MessageOf<"assistant">, withReasoning: boolean): LanguageModelV3Message {
    if (!this.#needsReasoning && message.content.every(({ type }) => type === "text")) return message;
    const kept = withReasoning ? message.content : message.content.filter(({ type }) => type !== "reasoning");
    let calls = 0;
    const content = kept.map((part): AnswerPart => {
      if (part.type !== "tool-call") return part;
      const isFirst = ++calls === 1;
      const lacksSignature = this.#needsSignatures && isFirst && !part.providerOptions?.google;
      const isObject = typeof part.input === "object" && part.input !== null && !Array.isArray(part.input);
      return {
        ...part,
        toolCallId: this.#id(part.toolCallId),
        // Providers refuse a history in which a call's input is not an object.
        input: isObject ? part.input : { invalidInput: part.input },
        providerOptions: lacksSignature ? UNSIGNED_CALL : part.providerOptions,
      };
    });
    if (this.#needsReasoning && !content.some(({ type }) => type === "reasoning")) content.unshift(BLANK_REASONING);
    const details = content[0]?.providerOptions?.openrouter?.details;
    return {
      role: "assistant",
      content: content.length > 0 ? content : [NO_ANSWER],
      providerOptions: details ? { openaiCompatible: { reasoning_details: details } } : undefined,
    };
  }

  /** On `openai-completions` a result is only text, so its pictures follow in a message from the user. */
  #results(message: MessageOf<"tool">): LanguageModelV3Message[] {
    const pictures: LanguageModelV3FilePart[] = [];
    const content = message.content.map((result) => ({
      ...result,
      toolCallId: this.#id(result.toolCallId),
      output: this.#output(result.output, pictures),
    }));
    const messages: LanguageModelV3Message[] = [{ role: "tool", content }];
    if (pictures.length === 0) return messages;
    // Mistral refuses a user's message straight after a result.
    if (this.#isMistral)
      messages.push({ role: "assistant", content: [{ type: "text", text: "I need the pictures." }] });
    const label = { type: "text", text: "[The pictures from the tool results above]" } as const;
    return [...messages, { role: "user", content: [label, ...pictures] }];
  }

  #output(output: ToolOutput, pictures: LanguageModelV3FilePart[]): ToolOutput {
    const { takesImages } = this.model;
    if (output.type !== "content" || (takesImages && this.provider.api !== "openai-completions")) return output;
    const lines = output.value.map((part) => {
      if (part.type === "text") return part.text;
      if (!takesImages) return "[A picture, which this model cannot see]";
      return `[Picture ${pictures.push({ type: "file", data: part.data, mediaType: part.mediaType })} follows]`;
    });
    return { type: "text", value: lines.join("\n") };
  }

  /** A hash gives a call and its result the same id in every request, so the provider's cache still hits. */
  #id(id: string): string {
    return this.#validId.test(id) ? id : createHash("sha256").update(id).digest("hex").slice(0, 9);
  }
}
