import { z } from "zod";
import { isHeldForApproval } from "../approvals/ask.ts";
import { withdrawApprovalsOf } from "../approvals/commands.ts";
import { excerpt } from "../base/text.ts";
import { list, type Phrase, sentences } from "../language/phrase.ts";
import { partsOf, textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import { lastExchangeOf, takeBack } from "../turn/take-back.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { goOnAsMessage } from "./reset.ts";

// Without arguments, so that a question about the command, such as `/undo是什么`, takes nothing back.
const args = z.object({});

export const undo: Command<"store" | "clock", typeof args> = {
  name: "undo",
  description: words("aboutUndo"),
  access: "trustedInRooms",
  args,
  isAboutSession: true,
  timing: "queued",
  async run(run, _args, services) {
    const exchange = await lastExchangeOf(run.session, services.store);
    if (!exchange) return words("nothingToUndo");
    await takeBack(run.session, exchange);
    const calls = exchange.rest.flatMap(partsOf).flatMap((part) => (part.type === "toolCall" ? part.id : []));
    withdrawApprovalsOf(run, services, calls);
    const tools = toolsThatActed(exchange.rest);
    return sentences(
      words("undone", { question: excerpt(textOf(exchange.question)) }),
      tools && words("undoneAfterTools", tools),
    );
  },
};

export const retry: Command<"store", typeof args> = {
  name: "retry",
  description: words("aboutRetry"),
  access: "trustedInRooms",
  args,
  isAboutSession: true,
  timing: "queued",
  async run(run, _args, services) {
    const exchange = await lastExchangeOf(run.session, services.store);
    if (!exchange) return words("nothingToRetry");
    const { question, rest, entries } = exchange;
    // The calls and their results go along, so that no tool acts twice for one message.
    const steps = rest.flatMap((message) => {
      const content = partsOf(message).filter(({ type }) => type !== "text");
      const hasCalls = message.role === "assistant" && content.some(({ type }) => type === "toolCall");
      return hasCalls ? { ...message, content, usage: undefined } : message.role === "toolResult" ? message : [];
    });
    // The new answer enters the room's history, so it is for the whole room even if the button was private.
    const asked = { text: textOf(question), private: undefined };
    goOnAsMessage(run, asked, { retry: { entryId: entries[0]!.id, question, steps } });
    const tools = toolsThatActed(rest);
    return tools && words("retryAfterTools", tools);
  },
};

function toolsThatActed(messages: readonly TranscriptMessage[]): { count: number; tools: Phrase } | undefined {
  const results = messages.filter((message) => message.role === "toolResult" && !isHeldForApproval(message));
  const names = [...new Set(results.map(({ toolName = "?" }) => excerpt(toolName)))];
  return names.length > 0 ? { count: names.length, tools: list(names) } : undefined;
}
