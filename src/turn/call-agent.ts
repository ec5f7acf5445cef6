import { createHash } from "node:crypto";
import type { Answer, Message, Model, Turn } from "../agent/agent.ts";
import { NO_TOOLS } from "../agent/models.ts";
import { Cancellation } from "../base/cancellation.ts";
import { SECOND } from "../base/clock.ts";
import { HawserError } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { cliSessionId } from "../sessions/expiry.ts";
import { thinkingOf } from "../sessions/row.ts";
import { attachmentsOf } from "./attachments.ts";
import type { Exchange } from "./exchange.ts";
import { backgroundOrigin, submit } from "../inbox/submit.ts";

export interface Call {
  model: Model;
  system: string;
  messages: Message[];
  /** How many of the leading messages end with this provider's own last answer. */
  answeredUpTo?: number;
  /** A request for a summary gets no tools or files, and is not the session's last request. */
  isSummary?: boolean;
  /** Given the whole text so far. Set only if someone is watching. */
  onText?: (text: string) => void;
}

const MAX_ANSWER_LENGTH = 1_000_000;

/** One call to one model's agent, under the time-out. */
export async function callAgent(exchange: Exchange, call: Call): Promise<Answer> {
  const { clock, config } = exchange.services;
  const { timeoutSeconds } = config.agents.defaults;
  const cancellation = new Cancellation(exchange.cancellation);
  const cancelTimer = clock.after(timeoutSeconds * SECOND, () =>
    cancellation.cancel(
      new HawserError("model-failed", `${call.model.ref} did not finish within ${timeoutSeconds} seconds.`),
    ),
  );
  try {
    const answer = await cancellation.race(collect(exchange, call, cancellation));
    if (answer.text.length <= MAX_ANSWER_LENGTH) return answer;
    throw new HawserError("model-failed", `${call.model.ref} wrote more than ${count(MAX_ANSWER_LENGTH)} characters.`);
  } finally {
    cancelTimer();
  }
}

async function collect(exchange: Exchange, call: Call, cancellation: Cancellation): Promise<Answer> {
  const agent = await exchange.services.models.agentFor(call.model);
  if (cancellation.reason) throw cancellation.reason;
  const turn = turnOf(exchange, call, cancellation);
  const result = (await agent(turn)) ?? "";
  if (typeof result === "string") return { text: result };
  if (typeof result !== "object" || !(Symbol.asyncIterator in result)) {
    if (typeof result.text !== "string")
      throw new TypeError("An agent must return a string, { text } or a stream of strings.");
    if (result.usage) turn.reportUsage(result.usage);
    return result;
  }
  let text = "";
  for await (const delta of result) {
    if (cancellation.reason) break;
    if (typeof delta !== "string") throw new TypeError("An agent's stream must yield strings.");
    text += delta;
    if (text.length > MAX_ANSWER_LENGTH) break;
    call.onText?.(text);
  }
  return { text };
}

function turnOf(
  exchange: Exchange,
  { model, system, messages, answeredUpTo = 0, isSummary, onText }: Call,
  cancellation: Cancellation,
): Turn {
  const { session, origin, attempt } = exchange;
  const resumeId = isSummary ? undefined : cliSessionId(session.row, model.provider);
  return {
    messages,
    text: isSummary ? messages.at(-1)!.content : exchange.text,
    system,
    kind: isSummary ? "compact" : exchange.kind,
    model,
    thinking: isSummary ? "off" : thinkingOf(session.row),
    tools: isSummary ? NO_TOOLS : exchange.tools,
    attachments: isSummary ? [] : attachmentsOf(exchange),
    origin,
    session: { key: session.key, id: session.id },
    attempt,
    streaming: onText !== undefined,
    resumeId,
    knownMessages: resumeId ? answeredUpTo : 0,
    get signal() {
      return cancellation.signal;
    },
    reportUsage: ({ inputTokens, outputTokens }) => {
      if (!cancellation.reason) exchange.usage.push({ inputTokens, outputTokens });
    },
    spawn: (task, options) => spawn(exchange, task, options?.model),
  };
}

async function spawn(
  { services, session, origin, job, id }: Exchange,
  text: string,
  model: string | undefined,
): Promise<string> {
  if (job.task?.kind === "subagent")
    throw new HawserError("bad-input", "A sub-agent cannot start sub-agents of its own.");
  if (model && !services.models.find(model)) throw new HawserError("bad-input", `There is no model "${model}".`);
  // Derived from the job, so that a turn that runs again after a crash does not start the same sub-agent twice.
  const hash = createHash("sha256").update(`${id} ${model} ${text}`).digest("hex");
  const uuid = hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
  const child = backgroundOrigin("subagent", uuid);
  const parent = { origin, key: job.key, sessionId: session.id };
  await submit(
    services,
    { origin: child, text, task: { kind: "subagent", deliver: false, model, parent } },
    { once: `subagent:${uuid}` },
  );
  return services.directory.keyOf(child);
}
