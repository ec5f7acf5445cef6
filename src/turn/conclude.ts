// What a turn leaves behind: history, figures and deliveries.
import { ModelError } from "../agent/model-error.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { type Part, textPart } from "../base/parts.ts";
import { type Content, notice } from "../delivery/delivery.ts";
import { borrowsSession } from "../inbox/job.ts";
import { ChatError } from "../language/chat-error.ts";
import { type Phrase, sentences, verbatim } from "../language/phrase.ts";
import { checkReply } from "../replies/reply.ts";
import type { Needs } from "../services.ts";
import { messageEntry, partsOf, said, type TranscriptMessage, transcriptName } from "../sessions/transcript.ts";
import type { AgentTurn } from "./agent-turn.ts";
import { reportBack, saysAllIsWell, tellParent } from "./background-report.ts";
import { modelOf } from "./fit-window.ts";
import { words } from "./messages/index.ts";
import { questionOf } from "./request.ts";
import type { Run } from "./run.ts";

const CHARACTERS_PER_TOKEN = 4;

/** For a chain that ended without an error. The agent may have answered, or middleware may have done so in its place. */
export async function concludeTurn(run: Run, services: Needs<"models" | "clock" | "directory">): Promise<void> {
  const { session, agentTurn, job, answer } = run;
  if (run.isRecorded && !agentTurn) await keepWithoutAgent(run, services);
  if (answer === undefined || answer === null) return keepUnfinished(run);
  if (typeof answer !== "string") throw new HawserError("bad-input", "ctx.answer must be a string.");
  checkReply(answer, "ctx.answer");
  // Middleware that empties the answer wants nothing sent.
  const isWithheld = !answer.trim() && answer !== agentTurn?.outcome?.text;
  const extras = isWithheld ? undefined : takeExtras(run);
  const isSilent = borrowsSession(job.task) && !extras && saysAllIsWell(answer);

  // The events go into the history even from a silent turn, or they would be lost.
  const messages = agentTurn?.outcome && agentTurn.events ? [said("user", agentTurn.events)] : [];
  if (messages.length > 0) session.update({ systemEvents: null });
  if (!isSilent) messages.push(...answeredTurn(run, answer, extras?.parts));
  if (messages.length > 0) await session.append(...messages.map(messageEntry));
  if (!job.task && agentTurn && session.row.unanswered) session.update({ unanswered: null });
  // A heartbeat borrows the session, perhaps on another model, so its figures are not the session's.
  if (agentTurn?.outcome && !borrowsSession(job.task)) keepFigures(run, agentTurn);
  if (isSilent) return;

  const remarks = isWithheld ? [] : [...(agentTurn?.outcome?.remarks ?? [])];
  const usage = !isWithheld && usageLine(run, answer);
  if (usage) remarks.push(await run.language.say(usage));
  const text = [answer, ...remarks.map((remark) => `(${remark})`)].filter((piece) => piece.trim()).join("\n\n");
  const content = extras ? { ...extras, parts: [textPart(text), ...extras.parts] } : { parts: [textPart(text)] };
  if (job.task) return reportBack(run, services, content);
  const isRecorded = messages.length > 0 || run.isRecorded;
  if (text || extras) run.replies.sendAnswer(isRecorded ? content : { ...content, isUnrecorded: true });
}

/** The files and buttons of the agent's answer. The files are stored once, for the history and the chat alike. */
function takeExtras({ agentTurn, replies, session }: Run): Content | undefined {
  const extras = agentTurn?.outcome?.extras;
  const parts = extras?.parts.filter(({ type }) => type !== "text");
  return parts?.length ? replies.take({ ...extras, parts }, transcriptName(session.row)) : undefined;
}

/** The question, the steps and the answer. Nothing for a message that middleware never passed on. */
function answeredTurn({ steps, agentTurn }: Run, answer: string, extras?: Part[]): TranscriptMessage[] {
  if (!steps.question || agentTurn?.isRefused) return [];
  steps.markOpenCallsUnknown();
  const outcome = agentTurn?.outcome;
  const done = steps.lines.map(({ message }) => message);
  const withExtras = (last: TranscriptMessage): TranscriptMessage =>
    extras ? { ...last, content: [...partsOf(last), ...extras] } : last;
  if (outcome?.text === answer) return [steps.question, ...done, withExtras(outcome.lastMessage)];
  // The history holds what was delivered, so the agent's own words give way to the middleware's.
  const calls = done.flatMap((message) => {
    if (message.role !== "assistant") return message;
    const content = partsOf(message).filter(({ type }) => type !== "text");
    return content.some(({ type }) => type === "toolCall") ? { ...message, content } : [];
  });
  return [steps.question, ...calls, withExtras({ ...outcome?.lastMessage, ...said("assistant", answer) })];
}

/** `ctx.record()`. What an earlier attempt's agent did is kept by the usual way, with the question. */
async function keepWithoutAgent(run: Run, services: Needs<"models">): Promise<void> {
  const { session, steps, answer, job } = run;
  // A command that was pressed in private runs in the room's session.
  if (steps.question || (job.command && job.envelope.private)) return;
  const messages = [questionOf(run, modelOf(run, services))];
  if (typeof answer === "string" && answer.trim()) messages.push(said("assistant", answer));
  await session.append(...messages.map(messageEntry));
}

async function keepUnfinished({ steps, agentTurn, job, session }: Run): Promise<void> {
  // A message that was refused changes nothing, so any summary that was made to find room for it goes too.
  if (agentTurn?.isRefused) return session.detach();
  if (borrowsSession(job.task)) return;
  const messages = steps.asUnfinishedTurn("error", agentTurn && !agentTurn.outcome ? agentTurn.unstoredText() : "");
  if (messages.length > 0) await session.append(...messages.map(messageEntry));
}

function keepFigures({ session, spending }: Run, { model, request }: AgentTurn): void {
  const requestLength = request!.history.length + request!.fixedText.length;
  const counted = spending.lastRequestTokens;
  session.update({
    modelProvider: model.provider,
    model: model.id,
    contextTokens: model.contextWindow,
    totalTokens: counted || Math.ceil(requestLength / CHARACTERS_PER_TOKEN),
    totalTokensFresh: Boolean(counted),
    inputTokens: spending.inputTokens,
    outputTokens: spending.outputTokens,
  });
}

function usageLine({ job, session, agentTurn, spending }: Run, answer: string): Phrase | undefined {
  if (job.task || !agentTurn?.outcome || !answer.trim() || (session.row.responseUsage ?? "off") === "off")
    return undefined;
  const { inputTokens: input, outputTokens: output } = spending;
  const model = agentTurn.model.ref;
  return input ? words("usage", { model, input, output }) : words("usageUnknown", { model });
}

export async function concludeFailure(
  run: Run,
  services: Needs<"clock" | "directory" | "failures" | "secrets">,
  error: unknown,
): Promise<void> {
  const { job, draft, caller, replies } = run;
  if (job.command || job.edit) {
    // This also undoes an interruption: the turns stay in the inbox, and go on from their steps.
    draft.discard();
    run.interrupted = undefined;
  }
  draft.changes.records.push(...services.failures.record(job.command ? "command" : "turn", caller.key, error));
  const cause = causeFor(run, error, services);
  const heading = job.command ? words("commandFailed", { name: job.command.name }) : words("sorry");
  const apology = notice(await run.language.say(sentences(heading, cause)));
  if (job.command) return replies.sendHome(apology);
  await keepUnfinished(run);
  if (!job.task) return replies.sendAnswer(apology);
  const isShown = caller.isPrivateToOwner || isForAnyone(error);
  tellParent(
    run,
    services,
    `failed. ${isShown ? services.secrets.redact(messageOf(error)) : "The bot's log has the cause."}`,
  );
}

/** An error's own message is in English, so apart from the owner, only readers of English are shown it. */
function causeFor({ caller, language }: Run, error: unknown, { secrets }: Needs<"secrets">): Phrase {
  if (error instanceof ChatError) return error.phrase;
  const isShown = caller.isPrivateToOwner || (isForAnyone(error) && language.tag === "en");
  return isShown ? verbatim(secrets.redact(messageOf(error))) : words("causeInLog");
}

/** A provider's, a store's or a host's own error may name an account, a balance or a path, so only the owner sees it. */
function isForAnyone(error: unknown): boolean {
  if (!(error instanceof HawserError) || error instanceof ModelError) return false;
  return error.code === "model-failed" || error.code === "bad-input";
}
