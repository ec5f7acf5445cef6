import { z } from "zod";
import type { PromptPart } from "../agent/prompt.ts";
import { prepareTools, type Tools } from "../agent/tools.ts";
import { estimateTokens, historyTokens, inputBudget, lineTokens, tokensIn } from "../agent/window.ts";
import { lines, list, type Phrase, verbatim } from "../language/phrase.ts";
import { type History, linesOf } from "../sessions/history.ts";
import { partsOf } from "../sessions/transcript.ts";
import { eventsText, promptPartsOf } from "../turn/request.ts";
import { filesIn } from "../turn/turn-files.ts";
import { bullet } from "./answer.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";

interface Size {
  name: string;
  tokens: number;
}

const args = z.object({ view: z.enum(["list", "detail"]).default("list") });

export const context: Command<"models" | "workspace", typeof args> = {
  name: "context",
  description: words("aboutContext"),
  group: "Settings",
  access: "trustedInRooms",
  isPrivate: true,
  isConfidential: true,
  args,
  argNames: { view: words("nameSetting") },
  labelOf: (view) => words("contextView", { view }),
  isAboutSession: true,
  timing: "immediate",
  async run(run, { view }, services) {
    const detailed = view === "detail";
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

    const missing = parts.filter(({ status }) => status === "missing").map(({ name }) => name);
    const { totalTokens, totalTokensFresh, systemEvents = [] } = session.row;
    // The last answer and the waiting events were not part of the last request.
    const lastLine = linesOf(history).at(-1);
    const lastAnswer = lastLine?.role === "assistant" ? lineTokens(lastLine) : 0;
    return lines(
      words("contextPrompt", { tokens: promptTokens }),
      ...parts.filter(({ status }) => status !== "missing").map((part) => describePart(part, detailed)),
      describeTools(tools, toolTokens, detailed),
      withTokens(words("contextHistory", { amounts: amountsIn(history) }), pastTokens),
      ...(detailed ? historyDetails(history) : []),
      events && withTokens(words("contextEvents", { count: systemEvents.length }), eventTokens),
      words("contextTotal", { tokens: total, window: model.contextWindow, model: model.ref }),
      total > inputBudget(model) && words("contextTrimmed"),
      totalTokens &&
        totalTokensFresh !== false &&
        words("contextLastRequest", {
          tokens: totalTokens,
          gap: Math.abs(totalTokens - total + lastAnswer + eventTokens),
        }),
      missing.length > 0 && words("contextMissing", { names: list(missing) }),
    );
  },
};

function withTokens(what: Phrase, tokens: number): Phrase {
  return words("contextWithTokens", { what, tokens });
}

function describePart(part: PromptPart, detailed: boolean): Phrase {
  const { status, rawLength: length, injectedLength: kept, text } = part;
  const name = part.name === "base" ? words("contextBase") : part.name;
  const size =
    status === "OK" ? words("contextPart", { name, length }) : words("contextPartCut", { name, length, kept });
  return bullet(detailed ? withTokens(size, estimateTokens(text)) : size);
}

function describeTools(tools: readonly Size[], tokens: number, detailed: boolean): Phrase {
  if (tools.length === 0) return words("contextNoTools");
  const names = detailed ? String(tools.length) : list(tools.map(({ name }) => name));
  const each = detailed ? tools.map((tool) => bullet(withTokens(verbatim(tool.name), tool.tokens))) : [];
  return lines(withTokens(words("contextTools", { tools: names }), tokens), ...each);
}

function amountsIn(history: History): Phrase {
  const messages = linesOf(history).filter(({ message }) => message.role !== "toolResult");
  const calls = messages.flatMap(({ message }) => partsOf(message)).filter(({ type }) => type === "toolCall").length;
  const files = filesIn(linesOf(history)).length;
  return list([
    words("contextMessages", { count: messages.length }),
    ...(calls > 0 ? [words("contextCalls", { count: calls })] : []),
    ...(files > 0 ? [words("contextFiles", { count: files })] : []),
    ...(history.summary ? [words("contextSummary")] : []),
  ]);
}

function historyDetails(history: History): Phrase[] {
  const summary = history.summary ? [withTokens(words("contextSummary"), estimateTokens(history.summary))] : [];
  const byRole = ["user", "assistant", "toolResult"].flatMap((role) => {
    const own = linesOf(history).filter(({ message }) => message.role === role);
    const messages = words("contextMessages", { count: own.length });
    return own.length > 0 ? withTokens(words("contextByRole", { role, messages }), tokensIn(own)) : [];
  });
  return [...summary, ...byRole].map(bullet);
}

async function toolSizes(tools: Tools): Promise<Size[]> {
  const { descriptions } = await prepareTools(tools);
  return descriptions.map((tool) => ({ name: tool.name, tokens: estimateTokens(JSON.stringify(tool)) }));
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}
