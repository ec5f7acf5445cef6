// A host's program on the built package, whose tools note their effects in a ledger.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { telegram } from "../../dist/adapters/telegram/index.js";
import { createGateway } from "../../dist/src/index.js";
import { note } from "./ledger.mjs";

const SLOW_TOOL_MS = 150;
const { config, stateDir, bot, ledger, agentKind } = JSON.parse(process.argv[2]);

/** Each run has a result of its own, so the ledger can tell which run a stored result came from. */
async function effect(tool, message, work) {
  note(ledger, "started", { tool, message });
  await work?.();
  const result = `done-${randomUUID()}`;
  note(ledger, "finished", { tool, message, result });
  return result;
}

const inputSchema = z.object({ message: z.string() });
const slowly = () => sleep(SLOW_TOOL_MS);

async function takeTicket(turn, message) {
  const result = await turn.step("ticket", () => effect("ticket", message));
  note(ledger, "stored", { tool: "ticket", message, result });
  await slowly();
}

const tools = {
  refund: { inputSchema, execute: ({ message }) => effect("refund", message) },
  ship: { inputSchema, execute: ({ message }) => effect("ship", message, slowly) },
  lookUp: { inputSchema, idempotent: true, execute: ({ message }) => effect("lookUp", message, slowly) },
  book: {
    inputSchema,
    idempotent: true,
    execute: ({ message }, { turn }) => effect("book", message, () => takeTicket(turn, message)),
  },
};

async function ownAgent() {
  const { stepCountIs, streamText } = await import("ai");
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const model = createOpenAICompatible({ name: "rig", baseURL: config.models.providers.rig.baseUrl })("m");
  return (turn) =>
    streamText({
      model,
      // Without the history the model asks again for calls that have run, and Hawser must answer those from the store.
      ...(agentKind === "own, with history" ? { messages: turn.modelMessages } : { prompt: turn.text }),
      tools: turn.tools,
      stopWhen: stepCountIs(10),
      abortSignal: turn.signal,
    });
}

const agent = agentKind === "built-in" ? undefined : await ownAgent();
const gateway = createGateway({ config, stateDir, tools, agent });
process.once("SIGTERM", () => void gateway.close().then(() => process.exit()));
// A gateway that waits for its turn to poll has nothing else that keeps the process alive.
setInterval(() => {}, 60_000);
const connection = await gateway.connect(telegram(bot));
if (!connection.ok) throw connection.error;
console.log("connected");
