// What a turn leaves behind: history, figures and deliveries.
import { HawserError, messageOf } from "../base/errors.ts";
import { cut } from "../base/text.ts";
import { accountOf } from "../config/account.ts";
import type { Exchange } from "./exchange.ts";
import { type BackgroundTask, borrowsSession } from "../inbox/job.ts";
import { eventsText, spokenText } from "./request.ts";
import { said } from "./session.ts";
import { inboxItem, originAt } from "../inbox/submit.ts";

export const HEARTBEAT_OK = "HEARTBEAT_OK";

const ALL_IS_WELL = new RegExp(`^[\\s*\`]*${HEARTBEAT_OK}[\\s*\`.!]*$`);
const CHARACTERS_PER_TOKEN = 4;
const MAX_UNANSWERED = 3;
const MAX_UNANSWERED_LENGTH = 8000;

export async function concludeTurn(exchange: Exchange, answer: string): Promise<void> {
  const { session, answeredBy, usage } = exchange;
  const { task } = exchange.job;
  const events = answeredBy && eventsText(exchange);
  const isSilent = borrowsSession(task) && (ALL_IS_WELL.test(answer) || !answer.trim());
  const input = usage.reduce((sum, { inputTokens = 0 }) => sum + inputTokens, 0);
  const output = usage.reduce((sum, { outputTokens = 0 }) => sum + outputTokens, 0);

  // The events go into the history even from a silent turn, or they would be lost.
  const entries = events ? [said("user", events)] : [];
  if (!isSilent) {
    const about = {
      provider: answeredBy?.model.provider,
      model: answeredBy?.model.id,
      usage: input ? { input, output } : undefined,
    };
    entries.push(said("user", spokenText(exchange)), said("assistant", answer, about));
  }
  if (entries.length > 0) await session.append(...entries);
  session.update({ spentTokens: (session.row.spentTokens ?? 0) + input + output });
  if (events) session.update({ systemEvents: null });
  if (!task && session.row.unanswered) session.update({ unanswered: null });

  // A heartbeat borrows the session, perhaps on another model, so its figures are not the session's.
  if (answeredBy && !borrowsSession(task)) {
    const { model, requestLength } = answeredBy;
    const counted = usage.at(-1)?.inputTokens;
    session.update({
      modelProvider: model.provider,
      model: model.id,
      contextTokens: model.contextWindow,
      totalTokens: counted || Math.ceil(requestLength / CHARACTERS_PER_TOKEN),
      totalTokensFresh: Boolean(counted),
      inputTokens: input,
      outputTokens: output,
    });
  }

  if (task) return isSilent ? undefined : reportBack(exchange, task, answer);
  if (!answer.trim()) return;
  const figures = input ? `${input} tokens in, ${output} out` : "usage not reported";
  const footer =
    answeredBy && (session.row.responseUsage ?? "off") !== "off" ? `\n\n(${answeredBy.model.ref}: ${figures})` : "";
  exchange.sendAnswer({ text: answer + footer });
}

function reportBack(exchange: Exchange, { kind, parent }: BackgroundTask, text: string): void {
  const { services, session, homeRoute } = exchange;
  if (parent) return tellParent(exchange, parent, `finished: ${text}`);
  if (!homeRoute || !text.trim()) return;
  exchange.sendAnswer({ text });
  // So that a reply of "yes, do it" makes sense. A hook's output is untrusted, and stays out.
  const origin = originAt(homeRoute.to);
  if (kind === "cron") {
    exchange.staged.enqueue.push(inboxItem(services, { origin, text, chore: { kind: "note" } }));
  } else if (kind === "heartbeat" && services.directory.isOwner(accountOf(origin))) {
    session.update({ unanswered: withUnanswered(session.row.unanswered, text) });
  }
}

export function withUnanswered(earlier: readonly string[] = [], text: string): string[] {
  return [...earlier, cut(text, MAX_UNANSWERED_LENGTH)].slice(-MAX_UNANSWERED);
}

function tellParent(
  { services, staged, key }: Exchange,
  parent: NonNullable<BackgroundTask["parent"]>,
  news: string,
): void {
  const chore = { kind: "event", sessionId: parent.sessionId } as const;
  staged.enqueue.push(
    inboxItem(services, { origin: parent.origin, key: parent.key, text: `Sub-agent ${key} ${news}`, chore }),
  );
}

export async function concludeFailure(exchange: Exchange, error: unknown): Promise<void> {
  const { services, session, job, key } = exchange;
  const cause = services.secrets.redact(messageOf(error));
  exchange.staged.records.push(...services.failures.record("turn", key, cause));
  // A host's own errors may hold anything, so only the owner sees them.
  const shown = error instanceof HawserError || exchange.isPrivateToOwner ? cause : "The bot's log has the cause.";
  if (job.command) return exchange.sendHome({ text: `/${job.command.name} failed. ${shown}`, literal: true });
  if (job.chore || borrowsSession(job.task)) return;
  await session.append(said("user", spokenText(exchange)), said("assistant", "", { stopReason: "error" }));
  if (job.task?.parent) tellParent(exchange, job.task.parent, `failed. ${shown}`);
  if (!job.task) exchange.sendAnswer({ text: `Sorry, I could not answer that. ${shown}`, literal: true });
}
