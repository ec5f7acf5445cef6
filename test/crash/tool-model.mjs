// A loopback OpenAI-compatible model that calls tools, and checks each request as a strict provider does.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../support/ports.mjs";
import { note } from "./ledger.mjs";

// Long enough for a preview to be shown.
const SLOW_ANSWER_MS = 1200;
// A host's agent may be sent this note after the calls of an earlier attempt.
const GO_ON = "[System] Go on";
// Each plan is a list of rounds, and the tools of one round are called together.
const PLANS = [
  [],
  [["refund"]],
  [["ship"]],
  [["lookUp"], ["refund"]],
  [["refund", "ship", "lookUp"]],
  [["refund"], ["book"]],
  [["book", "refund"], ["ship"]],
];

/** The rounds of calls that the message `m<number>` leads to. */
export const planOf = (message) => PLANS[message.slice(1) % PLANS.length];

const MAY_FOLLOW = {
  start: ["user"],
  user: ["assistant"],
  assistant: ["user", "tool"],
  tool: ["tool", "assistant"],
};

/** Why a provider would refuse these messages, if it would. */
export function requestFault(messages) {
  const ids = new Set();
  const open = new Set();
  let previous = "start";
  for (const { role, tool_calls: calls = [], tool_call_id: answered } of messages) {
    if (role === "system" && previous === "start") continue;
    if (!MAY_FOLLOW[previous].includes(role)) return `${role} follows ${previous}`;
    if (role === "tool" && !open.delete(answered)) return "a result has no call";
    if (role !== "tool" && open.size > 0) return "a call has no result";
    for (const { id } of calls) {
      if (ids.has(id)) return "two calls have one id";
      ids.add(id);
      open.add(id);
    }
    previous = role;
  }
  if (open.size > 0) return "a call has no result";
  return previous === "user" || previous === "tool" ? undefined : `the request ends with ${previous}`;
}

/** Calls the tools of a message's plan, then streams `thinking` and `re: <the message>`. Every fifth answer is slow. */
export async function startToolModel(ledger, faults) {
  let requests = 0;

  /** The tools that have a result in this turn. Whatever reaches the model must have been stored first. */
  function noteResults(message, turn) {
    const calls = turn.flatMap(({ tool_calls = [] }) => tool_calls);
    return calls.map(({ id, function: { name: tool } }) => {
      const result = turn.find(({ tool_call_id }) => tool_call_id === id)?.content ?? "";
      note(ledger, result.includes("outcome is unknown") ? "unknown" : "stored", { tool, message, result });
      return tool;
    });
  }

  async function answer({ messages }, response) {
    const number = ++requests;
    const questionAt = messages.findLastIndex(({ role, content }) => role === "user" && !content.startsWith(GO_ON));
    // A time label may come before the text.
    const message = /m\d+$/.exec(messages[questionAt].content)[0];
    const fault = requestFault(messages);
    if (fault) faults.push(`in a request for ${message}, ${fault}`);
    const called = noteResults(message, messages.slice(questionAt));
    const due = planOf(message)
      .map((round) => round.filter((tool) => !called.includes(tool)))
      .find((round) => round.length > 0);

    const send = (delta, finish_reason) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (due) {
      const tool_calls = due.map((name, index) => ({
        index,
        id: `call_${number}_${index}`,
        type: "function",
        function: { name, arguments: JSON.stringify({ message }) },
      }));
      send({ tool_calls }, "tool_calls");
    } else {
      send({ content: "thinking " });
      if (message.slice(1) % 5 === 0) await sleep(SLOW_ANSWER_MS);
      send({ content: `re: ${message}` }, "stop");
    }
    response.end();
  }

  async function handle(request, response) {
    // A killed gateway leaves requests half sent.
    const body = await json(request).catch(() => undefined);
    if (body)
      await answer(body, response).catch((error) => faults.push(`the model could not read a request: ${error}`));
    if (!response.writableEnded) response.destroy();
  }

  const server = createServer((request, response) => void handle(request, response));
  const port = await listen(server);
  return {
    baseUrl: `http://127.0.0.1:${port}`,
    requests: () => requests,
    close: () => server.close().closeAllConnections(),
  };
}
