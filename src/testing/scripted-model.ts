import { type Agent, builtInAgent } from "../agent/agent.ts";
import type { ModelReply } from "../agent/model-client.ts";
import type { ModelMessage } from "../agent/model-messages.ts";
import { newId } from "../base/ids.ts";
import { type Part, textPart } from "../base/parts.ts";

/** What the model does with one request: it answers, calls tools, or fails with the error. */
export type ScriptedReply = string | { text?: string; calls: { name: string; input?: unknown }[] } | Error;

export interface ScriptedRequest {
  system: string;
  messages: ModelMessage[];
  /** The names of the tools that it was offered. */
  tools: string[];
}

type Script = readonly ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>);

/** An agent that runs the gateway's own model loop, on a model that gives the script's replies one after another. */
export function scriptedModel(script: Script): Agent & { requests: ScriptedRequest[] } {
  const requests: ScriptedRequest[] = [];
  const agent = builtInAgent({
    async ask({ system, messages, tools, onText }): Promise<ModelReply> {
      const request = { system, messages, tools: tools.map(({ name }) => name) };
      const number = requests.push(request);
      const reply = typeof script === "function" ? await script(request) : script[number - 1];
      if (reply === undefined) throw new Error(`The script has no reply for request ${number}.`);
      if (reply instanceof Error) throw reply;
      const { text = "", calls } = typeof reply === "string" ? { text: reply, calls: [] } : reply;
      onText(text);
      const content: Part[] = text ? [textPart(text)] : [];
      for (const { name, input = {} } of calls) content.push({ type: "toolCall", id: newId(), name, arguments: input });
      return { content, stopReason: calls.length > 0 ? "toolUse" : "stop", usage: {} };
    },
  });
  return Object.assign(agent, { requests });
}
