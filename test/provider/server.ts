// A provider on loopback, and the three wire formats.
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Model } from "../../src/agent/agent.ts";
import type { ModelReply, ModelRequest } from "../../src/agent/model-client.ts";
import type { ModelMessage } from "../../src/agent/model-messages.ts";
import { providerClient } from "../../src/agent/provider/client.ts";
import type { Provider } from "../../src/agent/providers.ts";
import { Cancellation } from "../../src/base/cancellation.ts";
import type { Clock } from "../../src/base/clock.ts";
import { silentLogger } from "../support/loggers.mjs";
import { listenForTest } from "../support/servers.ts";

export type Api = Provider["api"];
export type Request = { path: string; headers: IncomingHttpHeaders; body: any };
export type Respond = (response: ServerResponse, request: Request) => unknown;
export const APIS: Api[] = ["openai-completions", "openai-responses", "anthropic-messages"];
export const QUESTION: ModelMessage = { role: "user", content: [{ type: "text", text: "Where is my order?" }] };
export const LOOK_UP = { name: "lookUp", inputSchema: { type: "object", properties: { order: { type: "string" } } } };

/** Request n gets answer n, and later ones get the last. */
export async function startServer(answers: Respond[]) {
  const requests: Request[] = [];
  const server = createServer((incoming, response) => {
    void text(incoming).then((body) => {
      const count = requests.push({ path: incoming.url!, headers: incoming.headers, body: body && JSON.parse(body) });
      (answers[count - 1] ?? answers.at(-1)!)(response, requests.at(-1)!);
    });
  });
  const port = await listenForTest(server);
  return { requests, baseUrl: `http://127.0.0.1:${port}/v1` };
}

/** A clock on which a retry's wait is noted, and passes at once. Longer timers never fire. */
class HastyClock implements Clock {
  time = Date.parse("2030-01-07T12:00:00Z");
  readonly waits: number[] = [];
  now = () => this.time;
  after(ms: number, action: () => void) {
    if (ms > 60_000) return () => {};
    this.waits.push(ms);
    this.time += ms;
    const timer = setImmediate(action);
    return () => clearImmediate(timer);
  }
}

type Settings = Partial<Model> & { api?: Api; name?: string; clock?: Clock };

export async function startProvider(
  { api = "openai-completions", name = "local", ...settings }: Settings,
  ...answers: Respond[]
) {
  const { baseUrl, requests } = await startServer(answers);
  const provider: Provider = { name, api, baseUrl, apiKey: "key", models: [] };
  const model: Model = {
    ref: "local/m",
    provider: name,
    id: "m",
    contextWindow: 8000,
    takesImages: false,
    ...settings,
  };
  const clock = new HastyClock();
  const client = await providerClient(provider, model, { clock: settings.clock ?? clock, log: silentLogger });
  const previews: string[] = [];
  const ask = (request: Partial<ModelRequest> = {}) =>
    client.ask({
      system: "Be brief.",
      messages: [QUESTION],
      tools: [],
      thinking: "off",
      cancellation: new Cancellation(),
      deadline: Infinity,
      streaming: true,
      onText: (preview) => previews.push(preview),
      ...request,
    });
  return { ask, client, clock, model, previews, provider, requests };
}

/** The history after `reply` was stored as JSON and its calls were run. */
export function historyAfter(reply: ModelReply): ModelMessage[] {
  const content = JSON.parse(JSON.stringify(reply.content)).map(({ providerOptions, ...part }: any) => {
    if (part.type === "thinking") return { type: "reasoning", text: part.thinking, providerOptions };
    if (part.type === "text") return { ...part, providerOptions };
    return { type: "tool-call", toolCallId: part.id, toolName: part.name, input: part.arguments, providerOptions };
  });
  const results = content
    .filter(({ type }: any) => type === "tool-call")
    .map(({ toolCallId, toolName }: any) => ({
      type: "tool-result",
      toolCallId,
      toolName,
      output: { type: "text", value: "shipped" },
    }));
  return [QUESTION, { role: "assistant", content }, { role: "tool", content: results }];
}

export const frames = (events: any[]) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");
export const openStream = (response: ServerResponse) =>
  response.writeHead(200, { "content-type": "text/event-stream" });
export const stream =
  (events: object[]): Respond =>
  (response) =>
    openStream(response).end(frames(events));
export const json =
  (status: number, body: unknown, headers = {}): Respond =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

export const chunk = (delta: object, finish_reason: string | null = null) => ({
  id: "chatcmpl-1",
  object: "chat.completion.chunk",
  choices: [{ index: 0, delta, finish_reason }],
});
export const callChunk = (call: object, input = '{"order":"A1"}') =>
  chunk({ tool_calls: [{ index: 0, type: "function", function: { name: "lookUp", arguments: input }, ...call }] });

export const anthropic = {
  start: { type: "message_start", message: { id: "msg_1", role: "assistant", usage: { input_tokens: 12 } } },
  block: (index: number, content_block: object, ...deltas: object[]) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ],
  end: (stop_reason: string) => [
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  ],
};

export const responses = {
  start: { type: "response.created", response: { id: "resp_1", created_at: 1, model: "m" } },
  item: (output_index: number, item: object, ...deltas: object[]) => [
    { type: "response.output_item.added", output_index, item },
    ...deltas,
    { type: "response.output_item.done", output_index, item },
  ],
  end: (reason?: string) => ({
    type: reason ? "response.incomplete" : "response.completed",
    response: { incomplete_details: reason ? { reason } : null, usage: { input_tokens: 12, output_tokens: 3 } },
  }),
};

/** The events of an answer in `pieces`. With no `end`, they stop before any reason is given. */
export function textEvents(api: Api, pieces: string[], end?: "stop" | "length" | "refusal"): object[] {
  if (api === "anthropic-messages") {
    const deltas = pieces.map((piece) => ({ type: "text_delta", text: piece }));
    const last = end ? anthropic.end({ stop: "end_turn", length: "max_tokens", refusal: "refusal" }[end]) : [];
    return [anthropic.start, ...anthropic.block(0, { type: "text", text: "" }, ...deltas), ...last];
  }
  if (api === "openai-responses") {
    const deltas = pieces.map((delta, index) => ({
      type: "response.output_text.delta",
      sequence_number: index,
      item_id: "msg_1",
      output_index: 0,
      delta,
      obfuscation: "x".repeat(index % 5),
    }));
    const last = end
      ? [responses.end({ stop: undefined, length: "max_output_tokens", refusal: "content_filter" }[end])]
      : [];
    return [responses.start, ...responses.item(0, { type: "message", id: "msg_1" }, ...deltas), ...last];
  }
  const usage = { choices: [], usage: { prompt_tokens: 12, completion_tokens: 3 } };
  const last = end ? [chunk({}, end === "refusal" ? "content_filter" : end), usage] : [];
  return [...pieces.map((content) => chunk({ content })), ...last];
}

export const says = (api: Api, words = "Shipped.") => stream(textEvents(api, [words], "stop"));
export const SHIPPED = { content: [{ type: "text", text: "Shipped." }], stopReason: "stop" };
