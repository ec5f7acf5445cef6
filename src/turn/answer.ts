// The last step of the chain: the agent's turn.
import { type Model, ResumeExpiredError } from "../agent/agent.ts";
import { systemPrompt } from "../agent/prompt.ts";
import { estimateTokens, historyTokens, inputBudget, latestTurns, messagesOf, plainlyFits } from "../agent/window.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { type History, NO_HISTORY } from "../sessions/history.ts";
import { callAgent } from "./call-agent.ts";
import { cliRefusal, isOpenToAnyone } from "./cli-access.ts";
import { compact, KEPT_WHOLE } from "./compaction.ts";
import type { Exchange } from "./exchange.ts";
import { borrowsSession } from "../inbox/job.ts";
import { Progress } from "./progress.ts";
import { eventsText, promptPartsOf, spokenText } from "./request.ts";

export async function answer(exchange: Exchange): Promise<void> {
  const { models, log } = exchange.services;
  if (exchange.cancellation.reason) throw exchange.cancellation.reason;
  const chosen = modelOf(exchange);
  const refusal = cliRefusal(exchange, chosen);
  if (refusal) throw new HawserError("model-failed", refusal);
  const fallbacks = models.fallbacks.filter(
    (model) => model !== chosen && (!models.isCli(model) || isOpenToAnyone(exchange.services, model)),
  );
  const progress = exchange.kind === "chat" ? new Progress(exchange) : undefined;
  exchange.progress = progress;
  for (const [index, model] of [chosen, ...fallbacks].entries()) {
    try {
      return await ask(exchange, model, progress);
    } catch (error) {
      const next = fallbacks[index];
      if (!next || exchange.cancellation.reason) throw error;
      log.warn(`Falling back to ${next.ref}: ${messageOf(error)}`);
    }
  }
}

export function modelOf({ services: { models }, job, session }: Exchange): Model {
  return (job.task?.model ? models.find(job.task.model) : undefined) ?? models.of(session.row);
}

async function ask(exchange: Exchange, model: Model, progress: Progress | undefined): Promise<void> {
  const { session } = exchange;
  const system = systemPrompt(promptPartsOf(exchange));
  const events = eventsText(exchange);
  const fresh = events ? [events, spokenText(exchange)] : [spokenText(exchange)];
  const rest = system + fresh.join("");
  const history = reportsToAnother(exchange) ? NO_HISTORY : await fittingHistory(exchange, model, rest);
  const messages = messagesOf(history);
  const lastOwn = history.lines.findLastIndex(({ provider }) => provider === model.provider);
  const answeredUpTo = lastOwn < 0 ? 0 : messages.length - history.lines.length + lastOwn + 1;
  for (const content of fresh) messages.push({ role: "user", content });
  const call = { model, system, messages, answeredUpTo, onText: progress?.streams ? progress.show : undefined };

  const { text, resumeId } = await callAgent(exchange, call).catch((error: unknown) => {
    if (!(error instanceof ResumeExpiredError)) throw error;
    bindProvider(exchange, model, undefined);
    exchange.sendNotice(`${model.provider} no longer has this conversation, so it starts again from the transcript.`);
    return callAgent(exchange, call);
  });
  if (resumeId && resumeId !== session.row.cliSessionIds?.[model.provider]) bindProvider(exchange, model, resumeId);
  exchange.answer = text;
  exchange.answeredBy = { model, requestLength: history.length + rest.length };
}

/** Such a turn runs in the owner's session, but must not pass on what was said there. */
function reportsToAnother({ job: { task }, services: { config, directory } }: Exchange): boolean {
  return (
    borrowsSession(task) && task.to !== undefined && !directory.isOwner(task.to) && config.session.dmScope !== "main"
  );
}

function bindProvider({ session }: Exchange, { provider }: Model, resumeId: string | undefined): void {
  const { [provider]: _replaced, ...others } = session.row.cliSessionIds ?? {};
  session.update({ cliSessionIds: resumeId ? { ...others, [provider]: resumeId } : others, cliSessionBindings: null });
}

/** The history, summarised first if it would not leave room for the `rest` of the request. */
async function fittingHistory(exchange: Exchange, model: Model, rest: string): Promise<History> {
  const { session, services } = exchange;
  const budget = inputBudget(model);
  let history = await session.history();
  // The provider's own count catches text that our estimate takes too lightly.
  const { totalTokens = 0, totalTokensFresh, model: countedBy } = session.row;
  const isOverByCount = totalTokensFresh === true && countedBy === model.id && totalTokens > budget;
  if (!isOverByCount && plainlyFits(history, rest, budget)) return history;

  const room = budget - estimateTokens(rest);
  const past = await historyTokens(history);
  if (!isOverByCount && past <= room) return history;
  if (room < 0)
    throw new HawserError(
      "model-failed",
      `That is too long for ${model.ref}, whose window is ${model.contextWindow} tokens.`,
    );
  const underestimate = isOverByCount ? Math.max(1, totalTokens / (past + budget - room)) : 1;
  const kept = latestTurns(history.lines, (budget * KEPT_WHOLE) / underestimate);
  // A fallback's or a heartbeat's small window must not cost the session its history.
  const ownModel = borrowsSession(exchange.job.task) ? services.models.of(session.row) : modelOf(exchange);
  if (kept.length < history.lines.length && model === ownModel && !services.models.isCli(model)) {
    await compact(exchange, model, kept).catch((error: unknown) => {
      if (exchange.cancellation.reason) throw error;
      services.log.warn(
        `Could not summarise ${session.key}, so its oldest turns are left out this time: ${messageOf(error)}`,
      );
    });
    history = await session.history();
  }
  const summaryTokens = estimateTokens(history.summary ?? "");
  const summary = summaryTokens <= room ? history.summary : undefined;
  const lines = latestTurns(history.lines, room - (summary ? summaryTokens : 0));
  return { summary, lines, length: lines.reduce((sum, line) => sum + line.text.length, summary?.length ?? 0) };
}
