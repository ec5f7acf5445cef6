import type { PromptPart } from "../agent/prompt.ts";
import { prepareTools, type Tools } from "../agent/tools.ts";
import { estimateTokens, historyTokens, inputBudget, lineTokens, tokensIn } from "../agent/window.ts";
import { count, plural } from "../base/text.ts";
import type { Line } from "../sessions/history.ts";
import { partsOf } from "../sessions/transcript.ts";
import { filesIn } from "../turn/turn-files.ts";
import { eventsText, promptPartsOf } from "../turn/request.ts";
import { type Command, trustedInRooms } from "./command.ts";

export const context: Command<"models" | "workspace"> = {
  name: "context",
  description: "Show what the model is sent",
  usage: "[list|detail]",
  choices: ["list", "detail"],
  timing: "immediate",
  refusal: (caller, args) =>
    trustedInRooms(caller) ?? (/^(list|detail|)$/i.test(args) ? undefined : "Use /context list or /context detail."),
  async run(run, args, services) {
    const detailed = args.toLowerCase() === "detail";
    const { session } = run;
    const model = services.models.of(session.row);
    const parts = promptPartsOf(run, services);
    const tools = await toolSizes(run.tools);
    const history = await session.history();
    const events = eventsText(run);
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
      `History: ${describeLines(history.lines)}${history.summary ? " and a summary" : ""}, ~${count(pastTokens)} tokens`,
    );
    if (detailed) {
      if (history.summary) lines.push(`• summary: ~${count(estimateTokens(history.summary))} tokens`);
      for (const role of ["user", "assistant", "toolResult"]) {
        const own = history.lines.filter(({ message }) => message.role === role);
        const amount =
          role === "toolResult"
            ? `tools: ${plural(own.length, "result")}`
            : `${role}: ${plural(own.length, "message")}`;
        if (own.length > 0 || role !== "toolResult") lines.push(`• ${amount}, ~${count(tokensIn(own))} tokens`);
      }
    }
    if (events) lines.push(`System events waiting: ${session.row.systemEvents!.length}, ~${count(eventTokens)} tokens`);
    lines.push(`Total: ~${count(total)} of ${count(model.contextWindow)} tokens on ${model.ref} (~ marks estimates)`);
    if (total > inputBudget(model)) lines.push("Old results and files are trimmed, or old turns summarised, to fit.");

    const { totalTokens, totalTokensFresh } = session.row;
    if (totalTokens && totalTokensFresh !== false) {
      // The last answer and the waiting events were not part of the last request.
      const lastAnswer = history.lines.at(-1)?.message.role === "assistant" ? lineTokens(history.lines.at(-1)!) : 0;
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

function describeLines(lines: readonly Line[]): string {
  const messages = lines.filter(({ message }) => message.role !== "toolResult");
  const calls = messages.flatMap(({ message }) => partsOf(message)).filter(({ type }) => type === "toolCall").length;
  const files = filesIn(lines).length;
  const amounts = [
    plural(messages.length, "message"),
    calls && plural(calls, "tool call"),
    files && plural(files, "file"),
  ];
  return amounts.filter(Boolean).join(", ");
}

async function toolSizes(tools: Tools): Promise<{ name: string; tokens: number }[]> {
  const { descriptions } = await prepareTools(tools);
  return descriptions.map((tool) => ({ name: tool.name, tokens: estimateTokens(JSON.stringify(tool)) }));
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}
