// What a model is sent. `/context` and `/status` describe the same parts.
import type { Model } from "../agent/agent.ts";
import type { PromptPart } from "../agent/prompt.ts";
import { type Part, textPart } from "../base/parts.ts";
import { bounded, fenced, withFileNames } from "../context/quotes.ts";
import { borrowsSession, isFromChat } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { quoteLookalikes, speakerLabel, SYSTEM_EVENT_PREFIX } from "../sessions/labels.ts";
import type { TranscriptMessage } from "../sessions/transcript.ts";
import type { Run } from "./run.ts";

export function promptPartsOf({ caller, promptParts }: Run, { workspace }: Needs<"workspace">): PromptPart[] {
  return workspace.parts({ inRoom: caller.inRoom, forOwner: caller.isPrivateToOwner }).concat(promptParts);
}

/** The message as the model reads it and the transcript keeps it. */
export function questionOf(run: Run, model: Model, files: readonly Part[] = []): TranscriptMessage {
  const timestamp = run.job.envelope.sentAt ?? run.job.receivedAt;
  return { role: "user", content: [textPart(questionText(run, model)), ...files], timestamp };
}

function questionText({ text: written, job, caller }: Run, model: Model): string {
  if (job.decision || job.task?.kind === "ask") return SYSTEM_EVENT_PREFIX + quoteLookalikes(written);
  const { senderName = "Someone", senderKind, attachments, quotes } = job.envelope;
  let text = withFileNames(quoteLookalikes(written), attachments);
  if (caller.inRoom && isFromChat(job))
    text = `${speakerLabel(senderName, senderKind ? "anonymous" : caller.account)} ${text}`;
  // A quarter of the window even if every character is a token.
  return quotes ? `${text}${text && "\n"}${fenced(bounded(quotes, model.contextWindow / 4))}` : text;
}

/** The queued system events as one message, to go before the new one. */
export function eventsText({ session }: Run): string | undefined {
  return session.row.systemEvents?.map((event) => SYSTEM_EVENT_PREFIX + quoteLookalikes(event)).join("\n") || undefined;
}

/** A heartbeat or a wake runs in the owner's session. If others will read its answer, it gets nothing from that session. */
export function reportsToOthers(
  { job: { task }, replies }: Run,
  { config, directory }: Needs<"config" | "directory">,
): boolean {
  if (!borrowsSession(task) || task.to === undefined || directory.isOwner(task.to)) return false;
  return config.session.dmScope !== "main" || replies.homeRoute?.to.chatType !== "direct";
}
