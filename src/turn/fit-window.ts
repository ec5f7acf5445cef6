// Makes a request fit its model's window: old results give way first, and then old turns are summarised.
import type { Model } from "../agent/agent.ts";
import { ModelError } from "../agent/model-error.ts";
import { prepareTools } from "../agent/tools.ts";
import {
  estimateTokens,
  historyTokens,
  inputBudget,
  latestTurns,
  lineTokens,
  TOKENS_PER_MESSAGE,
  tokensIn,
  trimmed,
} from "../agent/window.ts";
import { messageOf } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { borrowsSession } from "../inbox/job.ts";
import { ChatError } from "../language/chat-error.ts";
import type { Needs } from "../services.ts";
import {
  followedBy,
  type History,
  historyOf,
  type Line,
  lineCount,
  lineOf,
  linesOf,
  MAX_HISTORY_LENGTH,
  NO_HISTORY,
  withoutFailedTurns,
} from "../sessions/history.ts";
import { SYSTEM_EVENT_PREFIX } from "../sessions/labels.ts";
import { said, textOf } from "../sessions/transcript.ts";
import type { AgentTurn } from "./agent-turn.ts";
import { compact, type CompactionNeeds, KEPT_WHOLE } from "./compaction.ts";
import { words } from "./messages/index.ts";
import type { Run } from "./run.ts";

/** The message does not fit even with no history beside it. */
export class TooLongError extends ChatError {
  constructor({ ref, contextWindow }: Model, isWindowKnown = true) {
    super(
      isWindowKnown
        ? words("tooLongForWindow", { model: ref, window: contextWindow })
        : words("tooLongForModel", { model: ref }),
      `That is too long for ${ref}${isWindowKnown ? `, whose window is ${count(contextWindow)} tokens` : ""}.`,
    );
  }
}

// This turn's own results may take this much of the room before they are trimmed, so that some history is left.
const SHARE_FOR_STEPS = 0.75;
const SHRINK_AFTER_OVERFLOW = 0.65;

export function modelOf({ job, session }: Run, { models }: Needs<"models">): Model {
  return (job.task?.model ? models.find(job.task.model) : undefined) ?? models.of(session.row);
}

/** The tokens that a request from this session may take. */
export function budgetOf({ session }: Run, model: Model): number {
  const limit = session.row.requestLimit;
  return Math.min(inputBudget(model), limit?.model === model.ref ? limit.tokens : Infinity);
}

/** The history, the events, the question and this turn's steps, as far as they fit. */
export async function fitWindow(run: Run, services: CompactionNeeds, turn: AgentTurn): Promise<History> {
  const { model } = turn;
  const { steps, session } = run;
  turn.request = undefined;
  const fixedText = turn.system + (await prepareTools(run.tools)).text;
  const events = turn.events ? [lineOf(said("user", turn.events))] : [];
  const question = lineOf(steps.question!);
  const history = await historyFor(run, turn);
  const budget = budgetOf(run, model);
  // The provider's own count catches text that our estimate takes too lightly.
  const { totalTokens = 0, totalTokensFresh, model: countedBy } = session.row;
  const counted =
    totalTokensFresh === true && countedBy === model.id && totalTokens > inputBudget(model) ? totalTokens : 0;

  let request = followedBy(history, [...events, question, ...steps.lines]);
  // Text seldom has more tokens than characters, so most turns need no estimate.
  const plainlyFits = request.length + lineCount(request) * TOKENS_PER_MESSAGE + fixedText.length <= budget;
  if (counted || !plainlyFits) {
    const fixed = estimateTokens(fixedText) + lineTokens(question);
    if (fixed > inputBudget(model)) throw new TooLongError(model);
    const news = latestEvents(events, (budget - fixed) / 2);
    const own = trimmed(steps.lines, (budget - fixed - tokensIn(news)) * (history.length > 0 ? SHARE_FOR_STEPS : 1));
    const rest = fixed + tokensIn(news) + tokensIn(own);
    request = followedBy(await fitHistory(run, services, turn, rest, counted), [...news, question, ...own]);
  }
  turn.request = { history: request, fixedText };
  if (!request.hasFiles) return request;
  if (model.takesImages) await services.histories.storeInlinePictures(session.row, linesOf(request));
  await turn.files.load(linesOf(request), model);
  return request;
}

/** Twenty long events can pass a small window by themselves, and must not make every message too long. */
function latestEvents(events: Line[], tokens: number): Line[] {
  return events.map((line) => {
    if (lineTokens(line) <= tokens) return line;
    const text = textOf(line.message);
    const kept = text
      .slice(text.length - Math.floor((text.length * Math.max(0, tokens)) / lineTokens(line)))
      .replace(/^[\uDC00-\uDFFF]/, "");
    return lineOf(said("user", `${SYSTEM_EVENT_PREFIX}Earlier events were left out to save room. …${kept}`));
  });
}

async function historyFor({ session }: Run, turn: AgentTurn): Promise<History> {
  if (turn.isIsolated) return NO_HISTORY;
  const history = await session.history();
  return turn.leavesOutFailedTurns ? historyOf(withoutFailedTurns(linesOf(history)), history.summary) : history;
}

/** `rest` is what the request holds besides the history, and `counted` the provider's own count if that was too high. */
async function fitHistory(
  run: Run,
  services: CompactionNeeds,
  turn: AgentTurn,
  rest: number,
  counted: number,
): Promise<History> {
  const { model } = turn;
  const budget = budgetOf(run, model);
  let history = await historyFor(run, turn);
  const tokens = await historyTokens(history);
  const underestimate = Math.max(1, counted / Math.min(budget, rest + tokens));
  // Whole tokens: with a fraction, lines that were trimmed to fit exactly could miss by a rounding error.
  const safeRoom = Math.floor(budget / underestimate) - rest;
  if (history.length <= MAX_HISTORY_LENGTH) {
    if (tokens <= safeRoom) return history;
    const roomForLines = safeRoom - estimateTokens(history.summary ?? "");
    const lines = trimmed(linesOf(history), roomForLines);
    if (tokensIn(lines) <= roomForLines) return historyOf(lines, history.summary);
  }

  const kept = latestTurns(linesOf(history), (budget * KEPT_WHOLE) / underestimate);
  if (kept.length < lineCount(history) && mayCompact(run, services, turn)) {
    await compact(run, services, model, budget, kept).catch((error: unknown) => {
      if (run.cancellation.reason || (error instanceof ModelError && error.fault === "too-long")) throw error;
      services.log.warn(
        `Could not summarise ${run.session.key}, so its oldest turns are left out this time: ${messageOf(error)}`,
      );
    });
    history = await historyFor(run, turn);
  }
  const room = budget - rest;
  const summaryTokens = estimateTokens(history.summary ?? "");
  const summary = summaryTokens <= room ? history.summary : undefined;
  const left = room - (summary ? summaryTokens : 0);
  return historyOf(latestTurns(trimmed(linesOf(history), left), left), summary);
}

/** A fallback's or a heartbeat's small window must not cost the session its history. */
function mayCompact(run: Run, services: Needs<"models">, { model, leavesOutFailedTurns }: AgentTurn): boolean {
  const { models } = services;
  const ownModel = borrowsSession(run.job.task) ? models.of(run.session.row) : modelOf(run, services);
  return model === ownModel && !models.isCli(model) && !leavesOutFailedTurns;
}

/**
 * Makes the next request smaller than the one that the provider refused. A window that the provider names holds for
 * every session. A guess holds only for this one, so that one person's odd text cannot shrink anyone else's history.
 */
export function learnFromOverflow(run: Run, { models }: Needs<"models">, turn: AgentTurn, error: ModelError): void {
  const { model, request } = turn;
  if (error.window && models.shrinkWindow(model, error.window)) return;
  const budget = budgetOf(run, model);
  // Without a request of the turn's own, it was a request for a summary that was refused.
  let refusedTokens = budget / 2;
  if (request) {
    const { summary = "" } = request.history;
    const lines = linesOf(request.history);
    if (lines.length === 1 && !summary) throw new TooLongError(model, error.window !== undefined);
    refusedTokens = estimateTokens(request.fixedText + summary) + tokensIn(lines);
  }
  const tokens = Math.floor(Math.min(budget, refusedTokens) * SHRINK_AFTER_OVERFLOW);
  run.session.update({ requestLimit: { model: model.ref, tokens } });
}
