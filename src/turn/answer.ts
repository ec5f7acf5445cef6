// The last handler of the chain: the agent's turn, on each model in turn until one answers.
import { type Model, ResumeExpiredError } from "../agent/agent.ts";
import { ModelError } from "../agent/model-error.ts";
import { systemPrompt } from "../agent/prompt.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { words as commandWords } from "../commands/messages/index.ts";
import { attachmentsOf } from "../context/quotes.ts";
import { Slots } from "../inbox/slots.ts";
import { ChatError } from "../language/chat-error.ts";
import type { Needs } from "../services.ts";
import { hasFailed, linesOf, turnsOf } from "../sessions/history.ts";
import { thinkingOf } from "../sessions/row.ts";
import { FAILED_TURNS_LEFT_OUT } from "../sessions/transcript.ts";
import { AgentTurn, type Outcome } from "./agent-turn.ts";
import { askAgent, type AskNeeds, bindProvider } from "./ask-agent.ts";
import { isOpenToAnyone, mayRunOn } from "./cli-access.ts";
import { learnFromOverflow, modelOf, TooLongError } from "./fit-window.ts";
import { words } from "./messages/index.ts";
import { Progress } from "./progress.ts";
import { isLastAttempt, wasCutShort } from "./recovery.ts";
import { eventsText, promptPartsOf, questionOf, reportsToOthers } from "./request.ts";
import type { Handler, Run } from "./run.ts";
import { takeBackRetried } from "./take-back.ts";
import { TurnFiles } from "./turn-files.ts";

type AnswerNeeds = AskNeeds & Needs<"workspace" | "replyHooks" | "channels" | "store" | "languages">;

// A request with files can take a hundred megabytes to write, so one sender may not have many under way.
const TURNS_WITH_FILES_PER_SENDER = 2;
// Each overflow shrinks the request by a third or more.
const MAX_OVERFLOWS = 8;

export function answer(): Handler<keyof AnswerNeeds> {
  const slotsForFiles = new Slots(Infinity, TURNS_WITH_FILES_PER_SENDER);

  return (run, _next, services) =>
    run.timeLimit.pausedFor(async () => {
      const hasFiles = attachmentsOf(run.job.envelope).length > 0 || (await run.session.history()).hasFiles;
      if (!hasFiles) return takeTurn(run, services);
      return slotsForFiles.hold(run.caller.account, run.cancellation, () => takeTurn(run, services));
    });
}

async function takeTurn(run: Run, services: AnswerNeeds): Promise<void> {
  const { job, steps, caller } = run;
  const { models, directory, store } = services;
  const chosen = modelOf(run, services);
  if (!mayRunOn(services, caller, chosen))
    throw new ChatError(
      commandWords("cliOwnerOnly", { model: chosen.ref }),
      `${chosen.ref} can act on this machine, so it answers only the owner.`,
    );

  const files = new TurnFiles(run, services);
  const isIsolated = reportsToOthers(run, services);
  const system = systemPrompt(promptPartsOf(run, services));
  run.cancellation.throwIfCancelled();
  const events = isIsolated ? undefined : eventsText(run);
  const turn = new AgentTurn(chosen, system, events, isIsolated, files, steps, store);
  run.agentTurn = turn;
  for (const change of steps.stateChanges) run.state?.redo(change);
  if (!job.task) turn.progress = new Progress(run, services, () => turn.textEndingWith(turn.unstoredText()));
  try {
    const attached =
      attachmentsOf(job.envelope).length > 0 && !models.isCli(chosen) ? await files.takeAttachments(chosen) : [];
    if (job.retry) {
      // The stored question has been through the middleware once already.
      run.text = job.envelope.text;
      // With recovered steps, it has been taken back by now.
      if (!steps.question) await takeBackRetried(run.session, job, store);
    }
    const question = job.retry?.question ?? questionOf(run, chosen, attached);
    // A turn that is given up keeps its question only if that is stored. A /retry's is in the history already.
    if (wasCutShort(run) && !steps.question && !job.retry) await steps.saveSpare(question, directory, caller);
    steps.begin(question, directory, caller);
    if (job.retry && steps.lines.length === 0) steps.takeOver(job.retry.steps);
    turn.outcome = await askUnwedged(run, services, turn);
    run.answer = turn.outcome.text;
    if (thinkingOf(run.session.row) === "off" && turn.hasThought()) models.noteUnwantedThinking(turn.model);
  } finally {
    turn.isRunning = false;
  }
}

/**
 * A message that a model always refuses would fail every later turn too. So the third failure in a row is tried once
 * more without the failed turns, unless it is plainly an outage. Only if that works are they left out for good.
 * The same goes for the last attempt at a turn that keeps crashing.
 */
async function askUnwedged(run: Run, services: AnswerNeeds, turn: AgentTurn): Promise<Outcome> {
  if (isLastAttempt(run) && (await followsFailures(run, 1))) return askWithoutFailedTurns(run, services, turn);
  try {
    return await askEachModel(run, services, turn);
  } catch (error) {
    const mayBeTheHistory = error instanceof ModelError ? error.fault === "rejected" : !(error instanceof HawserError);
    if (run.cancellation.reason || !mayBeTheHistory || !(await followsFailures(run, 2))) throw error;
    return askWithoutFailedTurns(run, services, turn);
  }
}

/** Whether the last `count` turns failed, and may be the cause. A model that has made a call has taken the history. */
async function followsFailures({ job, steps, session }: Run, count: number): Promise<boolean> {
  if (job.task || steps.calls.length > 0) return false;
  const last = turnsOf(linesOf(await session.history())).slice(-count);
  return last.length === count && last.every(hasFailed);
}

async function askWithoutFailedTurns(run: Run, services: AnswerNeeds, turn: AgentTurn): Promise<Outcome> {
  turn.leavesOutFailedTurns = true;
  const outcome = await askEachModel(run, services, turn);
  await run.session.append(FAILED_TURNS_LEFT_OUT);
  outcome.remarks.push(await run.language.say(words("failedTurnsLeftOut")));
  return outcome;
}

async function askEachModel(run: Run, services: AnswerNeeds, turn: AgentTurn): Promise<Outcome> {
  const { models, log } = services;
  const chosen = modelOf(run, services);
  const fallbacks = models.fallbacks.filter(
    (model) => model !== chosen && (!models.isCli(model) || isOpenToAnyone(services, model)),
  );
  /** The last failure that was not just a window too small for the message. */
  let failure: { error: unknown } | undefined;
  for (let index = 0; ; index++) {
    turn.model = fallbacks[index - 1] ?? chosen;
    try {
      return await askOneModel(run, services, turn);
    } catch (error) {
      if (!(error instanceof TooLongError)) failure = { error };
      const next = fallbacks[index];
      if (next && !run.cancellation.reason) {
        log.warn(`Falling back to ${next.ref}: ${messageOf(error)}`);
        continue;
      }
      turn.isRefused = !failure && run.steps.calls.length === 0;
      throw failure ? failure.error : error;
    }
  }
}

/** Asks again after the failures that the gateway itself can mend. */
async function askOneModel(run: Run, services: AnswerNeeds, turn: AgentTurn): Promise<Outcome> {
  for (let tries = 1; ; tries++) {
    try {
      return await askAgent(run, services, turn);
    } catch (error) {
      if (run.cancellation.reason || tries > MAX_OVERFLOWS) throw error;
      if (error instanceof ResumeExpiredError && tries === 1) await restartOnProvider(run, turn.model);
      else if (error instanceof ModelError && error.fault === "too-long") learnFromOverflow(run, services, turn, error);
      else throw error;
    }
  }
}

async function restartOnProvider(run: Run, model: Model): Promise<void> {
  bindProvider(run, model, undefined);
  run.replies.sendNotice(await run.language.say(words("startsFromTranscript", { program: model.provider })));
}
