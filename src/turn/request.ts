// What a model is sent. `/context` and `/status` describe the same parts.
import type { PromptPart } from "../agent/prompt.ts";
import { excerpt } from "../base/text.ts";
import { SYSTEM_EVENT_PREFIX } from "../sessions/history.ts";
import type { Exchange } from "./exchange.ts";
import { isFromChat } from "../inbox/job.ts";

export function promptPartsOf(exchange: Exchange): PromptPart[] {
  const own = exchange.services.workspace.parts({ inRoom: exchange.inRoom, forOwner: exchange.isPrivateToOwner });
  return own.concat(exchange.promptParts);
}

/** The message as the model reads it and the transcript keeps it. */
export function spokenText({ text, envelope, inRoom, job, account }: Exchange): string {
  const { senderName, senderKind, attachments = [] } = envelope;
  for (const { name, mimeType } of attachments)
    text += `${text && "\n"}[Attached: ${excerpt(name)} (${excerpt(mimeType)})]`;
  if (!inRoom || !isFromChat(job)) return text;
  const name = excerpt(senderName ?? "Someone").replace(/[():[\]]/g, "");
  return `${name} (${senderKind ? "anonymous" : account}): ${text}`;
}

/** The queued system events as one message, to go before the new one. */
export function eventsText({ session }: Exchange): string | undefined {
  return session.row.systemEvents?.map((event) => SYSTEM_EVENT_PREFIX + event).join("\n") || undefined;
}
