import type { ComponentChildren, VNode } from "preact";
import type { Button } from "../../../base/parts.ts";
import type { Message, ShownPart } from "../../../operator/messages.ts";
import { press } from "../state/say.ts";
import type { SessionRef } from "../state/use-conversation.ts";
import { clockTime, count, fullTime } from "../wording.ts";
import { attempt } from "./feedback.tsx";
import { Icon } from "./icon.tsx";
import { Markdown } from "./markdown.tsx";
import type { Row } from "./rows.ts";
import { StoredFile } from "./stored-file.tsx";
import { ToolCall } from "./tool-call.tsx";

interface MessageProps {
  row: Row;
  session: SessionRef;
  /** Buttons work only in the web chat. Elsewhere they belong to someone else. */
  isChat: boolean;
  /** The next message goes on from this one, and shows the time for both. */
  isContinued: boolean;
}

const SPEAKERS: Partial<Record<Message["role"], string>> = { user: "Message", assistant: "Answer", notice: "Notice" };
const HEADINGS: Partial<Record<Message["role"], string>> = {
  event: "Event",
  failure: "Failed",
  result: "A tool's result",
};

export function MessageView({
  row: { message, results, state, isUndone },
  session,
  isChat,
  isContinued,
}: MessageProps): VNode {
  const { role, parts, author, ending } = message;

  const content = (part: ShownPart): ComponentChildren => {
    if (part.type === "file") return <StoredFile file={part} session={session} />;
    if (part.type === "buttons") return <Buttons buttons={part.buttons} canPress={isChat} />;
    if (part.type === "call")
      return <ToolCall call={part} result={results.get(part.id)} isRunning={state === "running"} session={session} />;
    if (role === "assistant" || role === "summary") return <Markdown text={part.text} />;
    return (
      part.text && (
        <p class="text" dir="auto">
          {part.text}
        </p>
      )
    );
  };

  if (role === "summary")
    return (
      <details class="fold">
        <summary>
          <Icon name="fold" />
          The conversation up to here was summarised
        </summary>
        <div class="unfolded">{parts.map(content)}</div>
      </details>
    );
  const heading = author ?? HEADINGS[role];
  const isMidTurn = parts.some(({ type }) => type === "call") || (state && role === "assistant");
  return (
    <article
      class={`message ${role}${isUndone ? " undone" : ""}`}
      aria-label={SPEAKERS[role] ?? heading}
      aria-busy={state === "running" && role === "assistant"}
    >
      {heading && <bdi class="author">{heading}</bdi>}
      <div class="content">{parts.map(content)}</div>
      {!isMidTurn && (
        <footer>
          {state === "waiting" && <span class="badge">Waiting</span>}
          {isUndone && <span class="badge">Taken back</span>}
          {ending === "failed" && <span class="badge bad">This turn failed</span>}
          {ending === "stopped" && <span class="badge warn">Stopped</span>}
          {message.at > 0 && !isContinued && <time title={fullTime(message.at)}>{clockTime(message.at)}</time>}
          {!isChat && message.usage?.input ? (
            <span>
              {count(message.usage.input)} tokens in, {count(message.usage.output)} out
            </span>
          ) : null}
        </footer>
      )}
    </article>
  );
}

export function Buttons({ buttons, canPress }: { buttons: Button[]; canPress: boolean }): VNode {
  return (
    <div class="buttons">
      {buttons.map((button) =>
        "url" in button ? (
          <a
            class="button"
            href={/^https?:/i.test(button.url) ? button.url : undefined}
            title={button.url}
            target="_blank"
            rel="noreferrer"
          >
            {button.label}
            <Icon name="link" />
          </a>
        ) : (
          <button
            disabled={!canPress}
            title={button.send}
            onClick={() => void attempt(`“${button.label}” was not sent.`, () => press(button.send))}
          >
            {button.label}
          </button>
        ),
      )}
    </div>
  );
}
