import type { ToolSet } from "ai";
import type { PromptPart } from "../agent/prompt.ts";
import { estimateTokens, historyTokens, lineTokens } from "../agent/window.ts";
import { count, plural } from "../base/text.ts";
import { eventsText, promptPartsOf } from "../turn/request.ts";
import { type Command, trustedInRooms } from "./command.ts";

export const context: Command = {
  name: "context",
  description: "Show what the model is sent",
  usage: "[list|detail]",
  choices: ["list", "detail"],
  timing: "immediate",
  refusal: (caller, args) =>
    trustedInRooms(caller) ?? (/^(list|detail|)$/i.test(args) ? undefined : "Use /context list or /context detail."),
  async run(exchange, args) {
    const detailed = args.toLowerCase() === "detail";
    const { session, services } = exchange;
    const model = services.models.of(session.row);
    const parts = promptPartsOf(exchange);
    const tools = await toolSizes(exchange.tools);
    const history = await session.history();
    const events = eventsText(exchange);
    const promptTokens = sum(parts.map(({ text }) => estimateTokens(text)));
    const toolTokens = sum(tools.map(({ tokens }) => tokens));
    const pastTokens = await historyTokens(history);
    const eventTokens = estimateTokens(events ?? "");
    const total = promptTokens + toolTokens + pastTokens + eventTokens;

    const lines = [
      `System prompt: ~${count(promptTokens)} tokens`,
      ...parts.map((part) => describePart(part, detailed)),
    ];
    if (detailed) {
      lines.push(
        `Tools: ${tools.length}, ~${count(toolTokens)} tokens`,
        ...tools.map(({ name, tokens }) => `• ${name}: ~${count(tokens)} tokens`),
      );
    } else {
      lines.push(
        `Tools: ${tools.length > 0 ? `${tools.map(({ name }) => name).join(", ")} (~${count(toolTokens)} tokens)` : "none"}`,
      );
    }
    lines.push(
      `History: ${plural(history.lines.length, "message")}${history.summary ? " and a summary" : ""}, ~${count(pastTokens)} tokens`,
    );
    if (detailed) {
      if (history.summary) lines.push(`• summary: ~${count(estimateTokens(history.summary))} tokens`);
      for (const role of ["user", "assistant"]) {
        const own = history.lines.filter((line) => line.role === role);
        lines.push(`• ${role}: ${plural(own.length, "message")}, ~${count(sum(own.map(lineTokens)))} tokens`);
      }
    }
    if (events) lines.push(`System events waiting: ${session.row.systemEvents!.length}, ~${count(eventTokens)} tokens`);
    lines.push(`Total: ~${count(total)} of ${count(model.contextWindow)} tokens on ${model.ref} (~ marks estimates)`);

    const { totalTokens, totalTokensFresh } = session.row;
    if (totalTokens && totalTokensFresh !== false) {
      // The last answer and the waiting events were not part of the last request.
      const lastAnswer = history.lines.at(-1)?.role === "assistant" ? lineTokens(history.lines.at(-1)!) : 0;
      lines.push(
        `Last request: ${count(totalTokens)} tokens by the provider's count, ${count(Math.abs(totalTokens - total + lastAnswer + eventTokens))} unexplained`,
      );
    }
    return lines.join("\n");
  },
};

function describePart({ name, status, rawLength, injectedLength, text }: PromptPart, detailed: boolean): string {
  if (status === "missing") return `• ${name}: missing`;
  const tokens = detailed ? `, ~${count(estimateTokens(text))} tokens` : "";
  return `• ${name}: ${status}, raw ${count(rawLength)} characters, injected ${count(injectedLength)}${tokens}`;
}

async function toolSizes(tools: ToolSet): Promise<{ name: string; tokens: number }[]> {
  return Promise.all(
    Object.entries(tools).map(async ([name, { description, inputSchema }]) => {
      const { asSchema } = await import("ai");
      return {
        name,
        tokens: estimateTokens(
          JSON.stringify({ name, description, parameters: await asSchema(inputSchema).jsonSchema }),
        ),
      };
    }),
  );
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}
