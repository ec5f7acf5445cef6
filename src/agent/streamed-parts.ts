import { asJson } from "../base/json.ts";
import type { Part, TextPart, ThinkingPart, ToolCallPart } from "../base/parts.ts";
import type { StreamEvent } from "./read-result.ts";
import { withoutReasoning } from "./think-tags.ts";

/** Rebuilds a model's message from the events of the AI SDK's stream, so that it can be stored before its calls run. */
export class StreamedParts {
  /** Those of the present message that have not been taken. */
  #parts: Part[] = [];
  #isFirst = true;
  /** The texts and the reasoning that are being written, by their kind and id. */
  readonly #open = new Map<string, TextPart | ThinkingPart>();
  /** What earlier messages said, if it was not taken. */
  #earlierText = "";

  /** The text that has not been taken. */
  get text(): string {
    let text = "";
    for (const part of this.#parts) if (part.type === "text") text += part.text;
    return this.#earlierText ? `${this.#earlierText}\n\n${withoutReasoning(text, false)}`.trimEnd() : text;
  }

  add(event: StreamEvent): void {
    const { type, toolCallId: id = "", toolName: name = "", providerMetadata } = event;
    if (type.startsWith("text-") || type.startsWith("reasoning-")) {
      const part = this.#openPart(event);
      if (part.type === "text") part.text += event.text ?? "";
      else part.thinking += event.text ?? "";
      if (providerMetadata) part.providerOptions = providerMetadata;
    } else if (type === "tool-call" && !event.providerExecuted) {
      this.#parts.push({ type: "toolCall", id, name, arguments: {}, providerOptions: providerMetadata });
    } else if (type === "finish-step") {
      this.#earlierText = withoutReasoning(this.text);
      this.#parts = [];
      this.#isFirst = true;
      this.#open.clear();
    }
  }

  /**
   * The call with its signature, and the parts before it. `isFirst` says that they begin their message.
   * Undefined unless it is the next call that the stream has shown.
   */
  takeUpTo(call: ToolCallPart): { parts: Part[]; isFirst: boolean } | undefined {
    const index = this.#parts.findIndex(({ type }) => type === "toolCall");
    const shown = this.#parts[index];
    if (shown?.type !== "toolCall" || shown.id !== call.id) return undefined;
    const before = this.#parts.splice(0, index + 1).slice(0, -1);
    const parts = [...before.map(withoutTags), { ...call, providerOptions: shown.providerOptions }];
    const isFirst = this.#isFirst;
    this.#isFirst = false;
    this.#open.clear();
    return { parts: asJson(parts), isFirst };
  }

  #openPart({ type, id }: StreamEvent): TextPart | ThinkingPart {
    const isText = type.startsWith("text-");
    const key = `${isText} ${id}`;
    const known = type.endsWith("-start") ? undefined : this.#open.get(key);
    if (known) return known;
    const part: TextPart | ThinkingPart = isText ? { type: "text", text: "" } : { type: "thinking", thinking: "" };
    this.#open.set(key, part);
    this.#parts.push(part);
    return part;
  }
}

function withoutTags(part: Part): Part {
  return part.type === "text" ? { ...part, text: withoutReasoning(part.text) } : part;
}
